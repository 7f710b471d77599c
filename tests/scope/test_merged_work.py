"""Which base an epic's acceptance is measured from, when the default branch has moved since it began."""

import pytest

from tests.support.dossiers import blocks
from tests.support.reviewing import BUGGY, finish_tasks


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


@pytest.mark.parametrize(("path", "text"), [("uv.lock", "version = 2\n"), ("tax.py", "RATE = 20\n")])
def test_an_epic_is_measured_from_its_recorded_base(project, epic, path, text):
    branch(project, path, text)
    assert base_used(project, epic) == project.read_json(state_of(epic))["base_commit"]


def test_editing_the_recorded_base_hides_nothing(project, epic):
    began = base_used(project, epic)
    project.edit_json(state_of(epic), base_commit=project.git("rev-parse", "HEAD"))
    branch(project, "tax.py", "RATE = 20\n")
    assert base_used(project, epic) == began


def test_a_narrow_run_never_satisfies_a_gate_and_fixes_nothing_unread(project, model, epic):
    branch(project, "broken.py", "def (:\n")
    middle = project.git("rev-parse", "HEAD")
    project.write("tax.py", "RATE = 20\n")
    project.commit()
    finish_tasks(project, epic)
    assert project.run("council", "acceptance", epic, "--base", middle).code == 0
    assert "only part" in project.run("gate", "acceptance", epic).err
    assert project.run("council", "acceptance", epic).code == 1
    verdict = project.run("council", "acceptance", epic, "--base", middle, "--json").json
    assert (verdict["verdict"], verdict["fixed_findings"]) == ("FAIL", [])


def test_merged_work_that_has_passed_is_not_read_again(project, model, epic):
    assert project.run("review", "--base", "HEAD~1").code == 0
    branch(project, "tax.py", "RATE = 20\n")
    finish_tasks(project, epic)
    assert project.run("council", "acceptance", epic).code == 0
    assert [path for path, _ in blocks(model.requests[-1].shared, "patch")] == ["tax.py"]
    assert project.run("council", "release", epic).code == 0
    assert not blocks(model.requests[-1].shared, "patch")
