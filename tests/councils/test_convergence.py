"""The loop ends: blockers stay until fixed or waived, and nits cannot move the goal."""

from datetime import date, timedelta

import pytest

from tests.support.model_server import FAULTS
from tests.support.reviewing import BUG, BUGGY, FIX, FIXED, finding, revise_spec, ruling, script, start_change

SPEC_LINE = "Customers see what an order costs before they pay."
CRITERION = "An order with no lines has a total of 0."


@pytest.fixture
def blocker(project, model):
    start_change(project)
    model.respond = script(logic_reviewer=[finding()])
    return project.run("review", "--json").json["blocking_findings"][0]["id"]


def push(project, model, text, examiner=None, **seats):
    project.write("shop.py", text)
    project.commit()
    model.reset()
    model.respond = script(examiner, **seats)
    return project.run("review", "--json").json


@pytest.mark.parametrize("word", ["stands", "fixed", "refuted"])
def test_a_no_op_cannot_reroll_the_verdict(project, model, blocker, word):
    verdict = push(project, model, "# Totals.\n" + BUGGY, ruling(word, "return total(prices) == 0"))
    (still,) = verdict["blocking_findings"]
    assert (still["id"], still["status"], still["line"], verdict["round"]) == (blocker, "open", 4, 2)


def test_fresh_cannot_reroll_it_either(project, model, blocker):
    model.respond = script(ruling("refuted", "return total(prices) == 0"))
    assert project.run("review", "--fresh").code == 1
    assert project.run("review", "--engine", "rules").code == 1


def test_a_reworded_finding_keeps_its_id(project, model, blocker):
    reworded = finding(quote="sum(prices[1:])", title="Skips an element")
    verdict = push(project, model, "\n\n" + BUGGY, logic_reviewer=[reworded])
    assert [found["id"] for found in verdict["blocking_findings"]] == [blocker]


@pytest.mark.parametrize(
    ("text", "quote"),
    [
        (FIXED, ""),
        (FIXED, FIX),
        (
            BUGGY.replace("    return sum", "    prices = [0, *prices]\n    return sum"),
            "prices = [0, *prices]",
        ),
    ],
)
def test_a_fix_is_shown_by_new_text_or_by_the_fault_being_gone(project, model, blocker, text, quote):
    verdict = push(project, model, text, ruling("fixed", quote))
    assert (verdict["verdict"], [found["id"] for found in verdict["fixed_findings"]]) == ("PASS", [blocker])
    assert "1 fixed, 0 still open, 0 new" in project.run("review").out


def test_a_fault_that_is_only_reworded_stands(project, model, blocker):
    text = BUGGY.replace("prices[1:]", "list(prices)[1:]")
    (still,) = push(project, model, text, ruling("stands", "sum(list(prices)[1:])"))["blocking_findings"]
    assert (still["id"], still["line"]) == (blocker, 3)


def test_without_an_examiner_a_blocker_stays_and_no_round_is_spent(project, model, blocker):
    verdict = push(project, model, FIXED, FAULTS["500"])
    assert (verdict["verdict"], verdict["round"]) == ("FAIL", 1)


def test_review_never_escalates_and_each_branch_has_its_own_memory(project, model, blocker):
    for attempt in range(4):
        assert not push(project, model, f"{BUGGY}# {attempt}\n")["escalated"]
    project.git("switch", "--create", "other", "main")
    assert push(project, model, FIXED)["verdict"] == "PASS"


def test_a_waiver_survives_shifted_lines_and_rewording_until_it_expires(project, model, blocker):
    assert (
        project.run("waive", blocker, "--reason", "The first is a header", "--until", date.today()).code == 0
    )
    reworded = finding(quote="sum(prices[1:])", title="Skips an element")
    verdict = push(project, model, "\n\n" + BUGGY, code_reviewer=[reworded])
    assert verdict["verdict"] == "PASS"
    assert "Waived by maintainer" in verdict["advisory_findings"][0]["demoted"]

    (waiver,) = project.read_json(".harness/waivers.json")["waivers"]
    project.edit_json(".harness/waivers.json", waivers=[waiver | {"until": str(date.today() - timedelta(1))}])
    assert project.run("review").code == 1


def test_a_waiver_does_not_cover_something_worse(project, model, blocker):
    project.run("waive", blocker, "--reason", "Known")
    assert push(project, model, "\n" + BUGGY, security_reviewer=[finding("critical")])["verdict"] == "FAIL"


def test_an_expired_waiver_reopens_its_blocker_even_if_no_seat_repeats_it(project, model, blocker):
    project.run("waive", blocker, "--reason", "For now")
    assert push(project, model, "\n" + BUGGY)["verdict"] == "PASS"
    (project.root / ".harness/waivers.json").unlink()
    assert push(project, model, "\n\n" + BUGGY)["verdict"] == "FAIL"


@pytest.mark.parametrize("arguments", [("F-00000000", "--reason", "x"), ("{}", "--reason", " ")])
def test_a_waiver_needs_a_real_finding_and_a_reason(project, blocker, arguments):
    assert project.run("waive", arguments[0].format(blocker), *arguments[1:]).code == 2


@pytest.mark.parametrize(
    ("severity", "quote", "flags", "word"),
    [
        ("medium", CRITERION, [], "READY"),
        ("medium", "Tax is included.", [], "REVISE"),
        ("high", CRITERION, [], "BLOCK"),
        ("medium", CRITERION, ["--model", "claude-opus-5-6"], "REVISE"),
    ],
)
def test_new_findings_below_high_are_advisory_on_reviewed_text(project, model, severity, quote, flags, word):
    epic = project.sound_epic()
    assert project.run("council", "plan", epic).code == 0
    revise_spec(project, epic, "Tax is included.")
    model.respond = script(plan_reviewer=[finding(severity, quote, f".harness/specs/{epic}.md")])
    assert project.run("council", "plan", epic, "--json", *flags).json["verdict"] == word


def test_a_nit_that_is_rated_higher_later_cannot_move_the_goal(project, model):
    epic = project.sound_epic()
    for severity in ("low", "medium", "medium"):
        revise_spec(project, epic, "Tax is included.")
        model.respond = script(plan_reviewer=[finding(severity, CRITERION, f".harness/specs/{epic}.md")])
        assert project.run("council", "plan", epic).code == 0


def test_a_finding_from_an_incomplete_run_is_not_mistaken_for_a_late_one(project, model):
    epic = project.sound_epic()
    model.respond = script(plan_reviewer=[finding("medium", SPEC_LINE)], code_reviewer=FAULTS["refusal"])
    assert project.run("council", "plan", epic).code == 4
    model.respond = script()
    assert project.run("council", "plan", epic).code == 3


@pytest.mark.parametrize(
    ("text", "quote"),
    [
        (BUGGY.replace(BUG, f"{BUG} + eval(input())"), "eval(input())"),
        (BUGGY.replace(BUG, f"    eval(input())\n{BUG}"), f"eval(input())\n{BUG}"),
    ],
)
def test_a_waiver_does_not_cover_new_code_at_the_same_place(project, model, blocker, text, quote):
    project.run("waive", blocker, "--reason", "Known")
    verdict = push(project, model, text, security_reviewer=[finding(quote=quote, title="Runs input")])
    assert verdict["verdict"] == "FAIL"


@pytest.mark.parametrize("name", ["refs/heads/totals", "totals", "HEAD", "{commit}"])
def test_another_name_for_the_branch_has_the_same_memory(project, model, blocker, name):
    push(project, model, "# Totals.\n" + BUGGY)
    assert project.run("review", "--head", name.format(commit=project.git("rev-parse", "HEAD"))).code == 1


def test_a_blocker_that_one_seat_finds_alone_is_not_buried_by_an_older_pass(project, model):
    epic = project.sound_epic()
    assert project.run("council", "plan", epic).code == 0
    model.respond = script(code_reviewer=[finding("critical", SPEC_LINE)])
    assert project.run("council", "plan", epic, "--only", "code-reviewer", "--fresh").code == 1
    assert project.run("gate", "plan", epic).code == 1
    model.respond = script()
    revise_spec(project, epic, "Nothing that matters.")
    assert project.run("council", "plan", epic).code == 1


@pytest.mark.parametrize("quote", [BUG, "return total(prices) == 0"])
def test_a_rename_on_a_newer_base_is_no_fix(project, model, blocker, quote):
    project.git("switch", "main")
    project.write("notes.txt", "Other work.\n")
    project.commit()
    project.git("rebase", "main", "totals")
    project.git("mv", "shop.py", "store.py")
    model.respond = script(ruling("fixed", quote, "store.py"))
    (still,) = project.run("review", "--json").json["blocking_findings"]
    assert (still["id"], still["path"]) == (blocker, "store.py")


@pytest.mark.parametrize("examiner", [ruling("refuted"), ruling("fixed", BUG, "totals.py")])
def test_moving_the_fault_to_another_file_is_no_fix(project, model, blocker, examiner):
    project.write("totals.py", BUGGY)
    assert push(project, model, "from totals import total\n", examiner)["verdict"] == "FAIL"


def test_an_unrelated_file_cannot_refute_a_proven_blocker(project, model, blocker):
    project.write("notes.md", "Nothing to see here.\n")
    assert (
        push(project, model, BUGGY, ruling("refuted", "Nothing to see here.", "notes.md"))["verdict"]
        == "FAIL"
    )


def test_a_deletion_that_blocks_is_fixed_only_by_putting_it_right(project, model):
    guard = "    require_owner(prices)\n"
    guarded = FIXED.replace(FIX, guard + FIX)
    project.write("shop.py", guarded)
    project.commit()
    project.git("switch", "--create", "totals")
    assert push(project, model, FIXED, security_reviewer=[finding(quote=guard)])["verdict"] == "FAIL"
    assert push(project, model, FIXED + "# note\n", ruling("fixed", guard))["verdict"] == "FAIL"
    assert push(project, model, guarded + "# note\n", ruling("fixed", guard))["verdict"] == "PASS"


def test_reverting_a_fix_reopens_the_blocker(project, model, blocker):
    assert push(project, model, FIXED, ruling("fixed"))["verdict"] == "PASS"
    (again,) = push(project, model, "# Totals.\n" + BUGGY)["blocking_findings"]
    assert again["id"] == blocker


def test_a_waiver_does_not_cover_a_copy_of_the_line(project, model, blocker):
    project.run("waive", blocker, "--reason", "Known")
    copied = f"{BUGGY}\n\ndef refund(prices):\n{BUG}\n"
    assert (
        push(project, model, copied, code_reviewer=[finding(title="Refunds too little")])["verdict"] == "FAIL"
    )


def test_waiving_one_of_two_defects_on_a_line_leaves_the_other(project, model):
    start_change(project)
    model.respond = script(logic_reviewer=[finding(), finding(title="Adds floats")])
    first, second = project.run("review", "--json").json["blocking_findings"]
    project.run("waive", first["id"], "--reason", "Known")
    assert [found["id"] for found in project.run("review", "--json").json["blocking_findings"]] == [
        second["id"]
    ]
