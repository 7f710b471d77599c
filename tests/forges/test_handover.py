"""Open findings when the council that raised them stops sitting."""

import pytest

from tests.support.linked_specs import FILES, SPEC_KIT
from tests.support.reviewing import BUGGY, FIX, FIXED, finding, ruling, script

INDEX = "An inverted index in memory."


def blockers(run):
    return [found["title"] for verdict in run.document["verdicts"] for found in verdict["blocking_findings"]]


def test_a_plan_blocker_follows_its_spec_when_it_is_renumbered_and_then_linked(pipeline, project, model):
    pipeline.open()
    for name in ("spec.md", "plan.md", "tasks.md"):
        path = f"{SPEC_KIT}/{name}"
        project.write(path, FILES[path].replace("Add paging", "Add paging (FR-002)"))
    model.respond = script(logic_reviewer=[finding(quote=INDEX, path=f"{SPEC_KIT}/plan.md", title="Lost")])
    assert blockers(pipeline.push()) == ["Lost"]
    model.respond = script()
    project.git("mv", SPEC_KIT, "specs/002-search")
    assert blockers(pipeline.push()) == ["Lost"]

    assert project.run("epic", "link", "specs/002-search").code == 0
    plan = project.root / "specs/002-search/plan.md"
    assert blockers(pipeline.push()) == ["Lost"]
    plan.write_text(plan.read_text().replace(INDEX, "An index on disk."))
    model.respond = script(examiner=ruling("fixed", "An index on disk.", "specs/002-search/plan.md"))
    assert pipeline.push().code == 0


@pytest.fixture
def state(pipeline, project):
    """Of an epic that the pull request moves to VERIFY with its tasks undone."""
    path = f".harness/features/{project.sound_epic()}/state.json"
    project.edit_json(path, current_stage="EXECUTE")
    pipeline.open()
    project.edit_json(path, current_stage="VERIFY")
    return path


def test_reverting_an_early_move_keeps_only_the_findings_on_code(pipeline, project, model, state):
    spec = finding(quote="Customers see what an order costs", path=".harness/specs/sh-1-order-totals.md")
    model.respond = script(logic_reviewer=[finding(), spec | {"title": "Nothing shows the total yet"}])
    assert len(blockers(pipeline.push(shop=BUGGY))) == 4
    model.respond = script()
    project.git("restore", "--source", "main", state)
    reverted = pipeline.push()
    assert (reverted.councils, blockers(reverted)) == ([(None, "acceptance")], [finding()["title"]])
    model.respond = script(examiner=ruling("fixed", FIX))
    assert pipeline.push(shop=FIXED).code == 0
