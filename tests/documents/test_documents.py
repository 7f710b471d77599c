import subprocess
import sys

import pytest

from harnessctl.records.errors import HarnessError
from tests.support.checked import SoundEpic


@pytest.fixture
def epic(project):
    return SoundEpic(project)


def test_each_council_sees_more_than_the_one_before(epic):
    epic.feature("coverage-matrix.json", {"mappings": [{"unknown_id": "UNK-1", "task_id": "sh-1.1"}]})
    epic.receipt(1)
    kinds = {
        name: {document.kind for document in epic.documents(name)} for name in ("light", "plan", "release")
    }
    assert kinds["light"] == {"spec"}
    assert kinds["plan"] == {"spec", "plan", "task", "coverage"}
    assert kinds["release"] == kinds["plan"] | {"receipt"}


def test_building_the_plan_changes_only_what_acceptance_sees(epic, project):
    unknown = {"id": "UNK-1", "description": "Which currency?", "status": "open", "resolution": None}
    epic.feature("unknowns-ledger.json", {"entries": [unknown], "summary": {"open": 1}})
    before = {name: epic.documents(name) for name in ("light", "plan", "acceptance")}

    project.write(epic.spec, (project.root / epic.spec).read_text().replace("[ ]", "[X]"))
    epic.task(1, status="done", evidence={"log": "ok"}, completed_at="2030-01-01T00:00:00Z")
    epic.receipt(1)
    unknown |= {"status": "resolved_in_verify", "resolution": "Euros", "resolved_at": "2030-01-01"}
    epic.feature("unknowns-ledger.json", {"entries": [unknown], "summary": {"open": 0}})
    project.edit_json(f".harness/epics/{epic.id}.json", state="VERIFY")

    assert epic.documents("light") == before["light"]
    assert epic.documents("plan") == before["plan"]
    assert epic.documents("acceptance") != before["acceptance"]


def test_changing_the_plan_changes_its_documents_but_not_the_specs(epic):
    light, plan = epic.documents("light"), epic.documents("plan")
    epic.task(2, dependencies=[])
    assert epic.documents("light") == light
    assert epic.documents("plan") != plan


def test_a_receipt_counts_by_its_result_not_its_time_or_commits(epic):
    epic.receipt(1, timestamp="2030-01-01T00:00:00Z", implementation={"head_commit": "a" * 40})
    first = epic.documents("acceptance")
    epic.receipt(1, timestamp="2031-01-01T00:00:00Z", implementation={"head_commit": "b" * 40})
    assert epic.documents("acceptance") == first
    epic.receipt(1, passed=False)
    assert epic.documents("acceptance") != first


@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_line_endings_and_a_bom_change_nothing(epic, project, ending):
    before = epic.documents("acceptance")
    for path in (epic.spec, epic.task_path(1)):
        project.write(path, "\ufeff" + (project.root / path).read_text().replace("\n", ending))
    assert epic.documents("acceptance") == before


def test_json_strings_stay_quotable(epic):
    epic.task(1, title="导出 café")
    (task,) = [document for document in epic.documents("plan") if document.path == epic.task_path(1)]
    assert '"title": "导出 café"' in task.text


def test_an_empty_or_missing_spec_is_named(epic, project):
    project.write(epic.spec, "\ufeff \r\n")
    with pytest.raises(HarnessError, match=f"{epic.spec}: The spec is empty"):
        epic.documents("light")
    (project.root / epic.spec).unlink()
    with pytest.raises(HarnessError, match=f"{epic.spec}: The spec is missing"):
        epic.documents("plan")


def test_documents_need_no_markdown_parser():
    program = "import sys, harnessctl.documents.epic; sys.exit('markdown_it' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
