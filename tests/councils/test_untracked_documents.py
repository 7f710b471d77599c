import pytest

FOLDER = "specs/001-totals"
SPEC = """\
# Feature Specification: Totals

## Requirements

- **FR-001**: The total MUST be the sum of the lines.

## Success Criteria

- **SC-001**: Lines of 100 and 250 total 350.
"""


@pytest.fixture
def epic(project):
    project.write(".harness/policy.toml", 'engine = "rules"\n')
    project.commit()
    project.git("switch", "--quiet", "--create", "work")
    project.write("total.py", "TOTAL = 1\n")
    project.commit()
    project.write(f"{FOLDER}/spec.md", SPEC)
    project.write(f"{FOLDER}/tasks.md", "# Tasks\n\n- [x] T001 Add up the lines in total.py (FR-001)\n")
    return project.run("epic", "link", FOLDER, "--json").json["id"]


def test_an_uncommitted_spec_is_read_and_committing_it_stales_nothing(project, epic):
    run = project.run("council", "acceptance", epic, "--json")
    assert run.code == 0
    assert {file["path"]: file["status"] for file in run.json["files"]}[f"{FOLDER}/spec.md"] == "reviewed"
    assert project.run("council", "release", epic).code == 0
    assert "?? specs/" in project.git("status", "--short")
    project.commit()
    assert [project.run("gate", council, epic).code for council in ("acceptance", "release")] == [0, 0]
    project.write(f"{FOLDER}/spec.md", SPEC.replace("350", "351"))
    assert project.run("gate", "acceptance", epic).code == 4


def test_other_files_in_its_folder_still_go_unread(project, epic):
    project.write(f"{FOLDER}/migrate.py", "DROP = True\n")
    run = project.run("council", "acceptance", epic, "--json")
    assert run.code == 4
    assert [file["path"] for file in run.json["files"] if file["status"] == "unread"] == [
        f"{FOLDER}/migrate.py"
    ]
