from dataclasses import replace

import pytest

from harnessctl.records.verdicts import Verdict
from harnessctl.specs.plan import PlanTask
from harnessctl.workspace.snapshot import work_tree_content_id
from tests.support.checked import SoundEpic, dossier_of, findings_in


@pytest.fixture
def epic(project):
    """Built, with both tasks done and receipts that carry no digest."""
    epic = SoundEpic(project)
    project.commit()
    project.write("shop/totals.py", "total = sum\n")
    for number in (1, 2):
        epic.task(number, status="done")
        epic.receipt(number)
    return epic


def test_finished_work_is_quiet(epic):
    assert epic.found("acceptance") == []


def test_unfinished_tasks(epic):
    epic.task(3, status="in_progress")
    epic.task(4, status="cancelled")
    epic.receipt(4, passed=False)
    assert epic.found("acceptance") == [("unfinished-task", "high")]


def test_a_missing_receipt(epic):
    epic.task(3, status="done")
    assert epic.found("acceptance") == [("missing-receipt", "high")]
    epic.receipt(3, passed=None)
    assert epic.found("acceptance") == [("missing-receipt", "low")]


def test_a_plan_with_sub_tasks_and_no_receipts(epic, project):
    rows = [("1", None, "pending"), ("1.1", "1", "done"), ("2", None, "pending"), ("2.1", "2", "pending")]
    tasks = tuple(
        PlanTask(id=name, title=name, path="tasks.md", parent=parent, status=status, optional=name == "2")
        for name, parent, status in rows
    )
    dossier = dossier_of(project, "acceptance", epic.id)
    plan = replace(dossier.plan, tasks=tasks, task_links=(), receipts=(), keeps_receipts=False)
    assert findings_in(replace(dossier, plan=plan)) == []


def test_a_failed_receipt(epic):
    epic.receipt(2, passed=False)
    assert epic.found("acceptance") == [("failed-receipt", "high")]


def test_one_receipt_must_be_for_this_content(epic, project):
    project.git("add", "--all")
    epic.receipt(1, content_digest="earlier work")
    epic.receipt(2, content_digest=work_tree_content_id(project.workspace))
    assert epic.found("acceptance") == []
    project.write("shop/totals.py", "total = max\n")
    assert epic.found("acceptance") == [("outdated-receipt", "high")]


@pytest.mark.parametrize(("word", "count"), [(None, 1), ("FAIL", 1), ("INCOMPLETE", 1), ("PASS", 0)])
def test_release_needs_acceptance(epic, word, count):
    fields = {"epic_id": epic.id, "stage": "VERIFY", "risk_level": "low", "engine": "rules", "digest": ""}
    earlier = {}
    if word:
        earlier["acceptance_council"] = Verdict(council_type="acceptance_council", verdict=word, **fields)
    assert epic.found("release", earlier_verdicts=earlier) == [("release-needs-acceptance", "high")] * count


def test_changes_outside_the_scope(epic, project):
    routing = {"surfaces": [{"path": "./shop/"}, {"path": "web/**/*.css"}], "excluded": ["shop/legacy"]}
    epic.feature("surface-routing.json", routing)
    epic.task(1, files=["tools/run.sh"])
    for path in ("shopping/a.txt", "shopping/b.txt", "shop/legacy/c.txt", "web/site.css", "tools/run.sh"):
        project.write(path, "text\n")
    assert [(finding.check, finding.severity, finding.path) for finding in epic.findings("acceptance")] == [
        ("outside-scope", "medium", "shop/legacy/c.txt"),
        ("outside-scope", "medium", "shopping/a.txt"),
    ]
