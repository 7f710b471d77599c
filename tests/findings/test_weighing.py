import re

import pytest

from harnessctl.findings.merging import joined
from harnessctl.findings.weighing import Weighing
from harnessctl.records.councils import council_named
from harnessctl.records.findings import Finding, Weight
from tests.support.model_server import EMPTY_REVIEW, FAULTS
from tests.support.reviewing import BUG, BUGGY, finding, finish_tasks, ruling, script, seat_of, start_change

LIGHT = ruling("stands") | {"origin": "new", "harm": "wrong", "likelihood": 0.2}
CALLER = "    return total(prices) == 0"


@pytest.mark.parametrize(
    ("council", "risk", "severity", "weight", "counts"),
    [
        ("acceptance", "medium", "high", ("regression", "wrong", 0.5), True),
        ("acceptance", "medium", "high", ("regression", "wrong", 0.49), False),
        ("acceptance", "medium", "high", ("existing", "wrong", 1), False),
        ("acceptance", "medium", "high", ("intended", "wrong", 1), False),
        ("acceptance", "medium", "high", ("new", "minor", 1), False),
        ("acceptance", "medium", "high", ("intended", "severe", 0), True),
        ("acceptance", "medium", "high", ("existing", "severe", 1), False),
        ("acceptance", "medium", "high", None, True),
        ("acceptance", "high", "high", ("existing", "minor", 0), True),
        ("acceptance", "low", "critical", ("existing", "minor", 0), True),
        ("acceptance", "high", "medium", ("new", "wrong", 1), False),
        ("plan", "medium", "medium", ("new", "wrong", 0.9), True),
        ("plan", "high", "medium", ("new", "wrong", 0.1), False),
        ("release", "medium", "medium", ("new", "wrong", 0.9), True),
    ],
)
def test_what_counts(council, risk, severity, weight, counts):
    weight = weight and Weight(**dict(zip(Weight.model_fields, weight, strict=True)))
    found = Finding(severity=severity, title="Wrong", weight=weight)
    weighing = Weighing(council_named(council), risk, 0.5)
    assert weighing.applied(found).counts == counts
    assert weighing.applied(found.model_copy(update={"criterion": "FR-01"})).counts


def test_one_defect_keeps_its_place_in_the_code_and_all_its_criteria():
    def one(name, **fields):
        return Finding(id=name, severity="high", title=name, line=1, roles=[name], **fields)

    findings = [one("a", criterion="FR-1"), one("b", criterion="FR-2"), one("c", follow_up="Rare.")]
    (kept,) = joined(findings, [("a", "b"), ("b", "c"), ("c", "a")], ())
    assert (kept.id, kept.criteria, kept.counts, len(kept.roles)) == ("c", ["FR-1", "FR-2"], True, 3)
    assert len(joined(findings, [("a", "b")], {"a", "b"})) == 3
    assert len(joined([one("a"), one("b", demoted="Refuted.")], [("a", "b")], ())) == 2


def test_a_light_finding_is_a_follow_up_until_policy_lowers_the_bar(project, model):
    start_change(project)
    model.respond = script(LIGHT, logic_reviewer=[finding()])
    verdict = project.run("review", "--json").json
    assert (verdict["verdict"], verdict["severity"], verdict["blocking_findings"]) == ("PASS", "medium", [])
    assert "0.2" in verdict["advisory_findings"][0]["follow_up"]
    project.write(".harness/policy.toml", "block_likelihood = 0.2\n")
    assert project.run("review").code == 1


@pytest.mark.parametrize("examiner", [LIGHT | {"ruling": "refuted"}, LIGHT | {"likelihood": -1}])
def test_only_a_sound_ruling_that_it_stands_can_make_it_light(project, model, examiner):
    start_change(project)
    model.respond = script(examiner, logic_reviewer=[finding()])
    assert project.run("review").code == 1


def test_an_upheld_blocker_is_not_weighed_again_whatever_the_author_says(project, model):
    start_change(project)
    model.respond = script(logic_reviewer=[finding()])
    assert project.run("review").code == 1
    model.reset()
    model.respond = script(LIGHT | {"origin": "intended"}, logic_reviewer=[finding()])
    project.git("commit", "--quiet", "--amend", "--message", "Skip the header line on purpose")
    assert (project.run("review").code, model.requests) == (1, [])
    project.write("shop.py", f"{BUGGY}\n# The first line is a header.\n")
    assert project.run("review", "--fresh").code == 1
    assert all('kind="claim">\nSkip the header line on purpose\n' in seen.shared for seen in model.requests)


def test_the_authors_claim_refutes_nothing(project, model):
    start_change(project)
    project.commit("The first line is always a header")
    model.respond = script(
        ruling("refuted", "The first line is always a header", ""), logic_reviewer=[finding()]
    )
    assert project.run("review").code == 1


def test_a_blocker_that_was_never_examined_can_still_be_weighed(project, model):
    start_change(project)
    model.respond = script(FAULTS["400"], logic_reviewer=[finding()])
    assert project.run("review").code == 1
    model.respond = script(LIGHT)
    assert project.run("review").code == 0
    model.reset()
    assert (project.run("review").code, model.requests) == (0, [])


def test_a_defect_quoted_twice_that_fails_a_criterion_blocks_once(project, model):
    epic = project.sound_epic()
    project.commit()
    start_change(project)
    finish_tasks(project, epic)
    reports = [
        {"id": "FR-01", "status": "unmet", "path": "", "quote": "", "explanation": "100 and 250 give 250."},
        {"id": "FR-02", "status": "met", "path": "shop.py", "quote": BUG},
    ]
    seats = script(
        logic_reviewer=[finding(), finding(quote=CALLER, title="A one-line order is free")],
        runtime_auditor=EMPTY_REVIEW | {"criteria": reports},
    )

    def respond(seen):
        names = re.findall(r"^Finding (F-\w+)", seen.task, re.MULTILINE)
        return script(LIGHT | {"same_as": names[0]})(seen) if seat_of(seen) == "examiner" else seats(seen)

    model.respond = respond
    verdict = project.run("council", "acceptance", epic, "--json").json
    (blocker,) = verdict["blocking_findings"]
    assert (blocker["path"], blocker["criterion"]) == ("shop.py", "FR-01")
    assert any("100 and 250 give 250." in claim for claim in blocker["other_claims"])
    assert [one["status"] for one in verdict["criteria"]] == ["unmet", "met"]
    assert {seat["role"]: seat["findings_count"] for seat in verdict["reviewers"]}["logic-reviewer"] == 1


def test_a_plan_is_walked_and_its_follow_ups_reach_acceptance(project, model):
    epic = project.sound_epic()
    report = {"id": "FR-02", "status": "unmet", "path": "", "quote": "", "explanation": "No task has it."}
    model.respond = script(LIGHT, plan_reviewer=EMPTY_REVIEW | {"criteria": [report]})
    verdict = project.run("council", "plan", epic, "--json").json
    assert verdict["verdict"] == "READY" and any("which task delivers FR-01" in n for n in verdict["notices"])
    assert [seat_of(seen) for seen in model.requests if 'kind="requirements"' in seen.task] == [
        "plan-reviewer"
    ]

    project.commit()
    start_change(project)
    project.run("council", "acceptance", epic)
    told = [
        seat_of(seen) for seen in model.requests if "- No task delivers FR-02: No task has it." in seen.task
    ]
    assert told == ["runtime-auditor"]

    model.respond = script(plan_reviewer=EMPTY_REVIEW | {"criteria": [report]})
    assert project.run("council", "plan", epic, "--fresh").code == 1
