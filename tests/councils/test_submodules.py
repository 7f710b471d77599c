"""No seat reads a submodule, but it counts for linters, receipts and overrides."""

import json

import pytest

from tests.support.project import Project
from tests.support.reviewing import finish_tasks

# It is silent if the library is missing, as mypy can be told to be.
LINT = 'grep -qs RENAMED lib/api.py && verdict=FAIL; printf \'{"verdict": "%s"}\' ${verdict:-PASS}'


@pytest.fixture
def library(project, tmp_path):
    source = Project.create(tmp_path / "library")
    source.write("api.py", "VERSION = 1\n")
    source.commit()
    project.git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", str(source.root), "lib")
    project.write(
        ".harness/policy.toml",
        f'engine = "rules"\nexclude = ["/lib"]\n[seats.lint]\ncommand = {json.dumps(["sh", "-c", LINT])}\n'
        '[councils.acceptance]\nadd = ["lint"]\n',
    )
    project.commit()
    project.git("switch", "--quiet", "--create", "upgrade")
    return Project(project.root / "lib")


def bump(project, library, text):
    library.write("api.py", text)
    library.git(
        "-c", "user.name=maintainer", "-c", "user.email=maintainer@example.com", "commit", "-qam", "Bump"
    )
    return project.commit()


def test_a_linter_sees_a_submodule_as_the_judged_commit_has_it(project, library):
    commits = [bump(project, library, text) for text in ("RENAMED = 2\n", "VERSION = 3\n")]
    assert [project.run("review", "--head", commit).code for commit in commits] == [1, 0]


def test_a_second_bump_outdates_a_receipt(project, library):
    epic = project.sound_epic()
    bump(project, library, "VERSION = 2\n")
    finish_tasks(project, epic)
    assert project.run("council", "acceptance", epic).code == 0
    bump(project, library, "VERSION = 3\n")
    verdict = project.run("council", "acceptance", epic, "--json").json
    assert [finding["check"] for finding in verdict["blocking_findings"]] == ["outdated-receipt"]


def test_an_override_does_not_cover_a_later_edit_in_a_submodule(project, library):
    epic = project.sound_epic()
    project.write(".harness/policy.toml", "")
    project.git("branch", "--force", "main", project.commit())
    library.write("api.py", "VERSION = 2\n")
    assert project.run("override", "acceptance", epic, "--reason", "The shop is down").code == 0
    assert project.run("gate", "acceptance", epic).code == 0
    library.write("api.py", "VERSION = 3\n")
    assert project.run("gate", "acceptance", epic).code == 4


def test_a_base_whose_submodule_commit_is_lost_still_forgives_an_old_complaint(project, library):
    old = {"severity": "high", "title": "Too short", "path": "README.md", "line": 1}
    command = json.dumps(["echo", json.dumps({"verdict": "FAIL", "findings": [old]})])
    policy = project.root / ".harness/policy.toml"
    policy.write_text(policy.read_text().replace(json.dumps(["sh", "-c", LINT]), command))
    project.git("update-index", "--cacheinfo", f"160000,{'1' * 40},lib")
    project.git("commit", "--quiet", "--message=Seat a linter", "--include", str(policy))
    project.git("branch", "--force", "main")
    bump(project, library, "VERSION = 2\n")
    assert project.run("review").code == 0
