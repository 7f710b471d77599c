"""Which base an epic's acceptance is measured from, when the default branch has moved since it began."""

import pytest

from tests.support.reviewing import BUGGY, FIXED


@pytest.fixture
def epic(project):
    """At EXECUTE, with `shop.py` merged since."""
    epic = project.sound_epic()
    project.write("about.py", 'VERSION = "1.0.0"\n')
    project.edit_json(state_of(epic), current_stage="EXECUTE", base_commit=project.commit())
    project.write("shop.py", BUGGY)
    project.commit()
    return epic


def state_of(epic):
    return f".harness/features/{epic}/state.json"


def branch(project, path, text):
    project.git("switch", "--quiet", "--create", "closing")
    project.write(path, text)
    project.commit()


def base_used(project, epic, *flags):
    return project.run("council", "acceptance", epic, "--engine", "rules", "--json", *flags).json["base"]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("uv.lock", "version = 2\n"),
        ("CHANGELOG.md", "Totals.\n"),
        ("tests/test_shop.py", "def test_total(): ...\n"),
        ("about.py", 'VERSION = "1.1.0"\n'),
        ("shop.py", FIXED),
    ],
)
def test_a_closing_branch_does_not_displace_the_merged_work(project, epic, path, text):
    began = project.read_json(state_of(epic))["base_commit"]
    branch(project, path, text)
    assert base_used(project, epic) == began


def test_new_code_is_only_part_of_the_work_once_a_task_was_begun(project, epic):
    began = project.read_json(state_of(epic))["base_commit"]
    assert project.run("task", "start", "sh-1.1").code == 0
    fork = project.commit()
    branch(project, "tax.py", "RATE = 20\n")
    assert base_used(project, epic, "--base", "main") == fork
    assert base_used(project, epic) == began


def test_a_branch_that_reverts_all_the_merged_work_is_judged_by_itself(project, epic):
    project.git("switch", "--quiet", "--create", "undo")
    project.git("revert", "--no-commit", "HEAD")
    project.git("restore", "--source", "main", state_of(epic))
    project.commit()
    assert base_used(project, epic) == project.git("rev-parse", "main")


def test_a_branch_with_all_the_work_leaves_out_other_peoples(project, epic):
    fork = project.git("rev-parse", "main")
    branch(project, "tax.py", "RATE = 20\n")
    assert base_used(project, epic) == project.read_json(state_of(epic))["base_commit"] == fork
