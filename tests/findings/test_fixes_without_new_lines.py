"""Fixes that the change's own lines do not show, and fixes that are undone."""

import pytest

from tests.support.reviewing import BUGGY, finding, revise_spec, ruling, script, start_change

GUARD = "    prices = [0, *prices]"
GUARDED = BUGGY.replace("    return sum", f"{GUARD}\n    return sum")
TWIN = f"\n\ndef dearest(prices):\n{GUARD}\n    return max(prices)\n"
CALLER = "from money import cents\n\n\ndef total(price):\n    return cents(price)\n"
TRUNCATING, ROUNDING = "    return int(price * 100)", "    return round(price * 100)"


def review(project, model, examiner=None, **seats):
    project.commit()
    model.reset()
    model.respond = script(examiner, **seats)
    return project.run("review").code


def rebase_onto(project, path, text):
    project.git("switch", "--quiet", "main")
    project.write(path, text)
    project.commit()
    project.git("rebase", "--quiet", "main", "totals")


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (f"# Totals.\n{GUARDED}{TWIN}", 0),
        (BUGGY + TWIN, 1),
        (GUARDED.replace("prices = ", "# prices = ") + TWIN, 1),
    ],
)
def test_a_finding_is_examined_again_only_if_its_fix_goes(project, model, text, code):
    start_change(project)
    assert review(project, model, logic_reviewer=[finding()]) == 1
    project.write("shop.py", GUARDED + TWIN)
    assert review(project, model, ruling("fixed", GUARD)) == 0
    project.write("shop.py", text)
    assert (review(project, model), len(model.requests)) == (code, 5 + code)


@pytest.mark.parametrize("flags", [("--fresh",), ("--engine", "rules")])
def test_content_that_failed_fails_again_when_it_comes_back(project, model, flags):
    start_change(project)
    assert review(project, model, logic_reviewer=[finding()]) == 1
    project.write("shop.py", GUARDED)
    assert review(project, model, ruling("fixed", GUARD)) == 0
    project.git("revert", "--no-edit", "HEAD")
    model.respond = script(ruling("refuted", "def total(prices):"))
    assert project.run("review", *flags).code == 1
    project.write("shop.py", GUARDED)
    assert review(project, model, ruling("fixed", GUARD)) == 0


@pytest.mark.parametrize("first_ruling", ["fixed", "stands"])
def test_a_reopened_finding_on_a_spec_can_be_cleared(project, model, first_ruling):
    epic = project.sound_epic()
    spec = f".harness/specs/{epic}.md"

    def light(remark, word=None, **seats):
        revise_spec(project, epic, remark)
        model.respond = script(word and ruling(word, remark, spec), **seats)
        return project.run("council", "light", epic).code

    assert light("For shops.", challenger=[finding(quote="An order with no lines", path=spec)]) == 3
    assert light("Totals are in euros.", "fixed") == light("For markets too.") == 0
    project.write(spec, (project.root / spec).read_text().replace("Totals are in euros.", ""))
    assert light("The currency is the euro.", first_ruling) == 3 * (first_ruling == "stands")
    assert light("Amounts are euro cents.", "fixed") == 0


def test_a_fix_by_deletion_holds_once_the_deletion_is_in_the_base(project, model):
    project.write("shop.py", "def total(prices):\n    prices = None\n    return 0\n")
    project.commit()
    start_change(project, "def total(prices):\n    prices = None\n    return sum(prices)\n")
    assert review(project, model, logic_reviewer=[finding(quote="    return sum(prices)")]) == 1
    project.write("shop.py", "def total(prices):\n    return sum(prices)\n")
    assert review(project, model, ruling("fixed", "-    prices = None")) == 0
    project.git("branch", "--force", "main")
    project.write("tax.py", "RATE = 20\n")
    assert review(project, model) == 0


def test_a_blocker_is_compared_with_the_base_that_it_was_raised_on(project, model):
    project.write("money.py", f"def cents(price):\n{ROUNDING}\n")
    project.commit()
    start_change(project, CALLER)
    assert review(project, model) == 0
    rebase_onto(project, "money.py", f"def cents(price):\n{TRUNCATING}\n")
    assert review(project, model, logic_reviewer=[finding(quote="    return cents(price)")]) == 1
    model.respond = script(ruling("fixed", TRUNCATING, "money.py"))
    assert project.run("review", "--fresh").code == 1
    rebase_onto(project, "money.py", f"def cents(price):\n{ROUNDING}\n")
    model.respond = script(ruling("fixed", ROUNDING, "money.py"))
    assert project.run("review", "--fresh").code == 0


def test_a_rebase_can_bring_the_fix(project, model):
    project.write("money.py", f"def cents(price):\n{TRUNCATING}\n")
    project.commit()
    start_change(project, CALLER)
    assert review(project, model, logic_reviewer=[finding(quote="    return cents(price)")]) == 1

    rebase_onto(project, "NOTES.md", "Unrelated.\n")
    assert (review(project, model, ruling("fixed", "Unrelated.", "NOTES.md")), model.requests) == (1, [])
    rebase_onto(project, "money.py", f"def cents(price):\n{ROUNDING}\n")
    assert review(project, model, ruling("fixed", "def cents(price):", "money.py")) == 1
    rebase_onto(project, "NOTES.md", "Rounded.\n")
    model.respond = script(ruling("fixed", ROUNDING, "money.py"))
    assert project.run("review", "--fresh").code == 0


def test_a_new_mode_is_a_fix_and_reviewers_see_it(project, model):
    program = project.write("deploy.sh", "#!/bin/sh\necho deploy\n")
    start_change(project)
    assert review(project, model, logic_reviewer=[finding()]) == 1
    project.write("README.md", "# Shop, edited\n")
    assert review(project, model, ruling("fixed", "", "deploy.sh")) == 1
    program.chmod(0o755)
    assert review(project, model, ruling("fixed", "", "deploy.sh")) == 0
    assert "\\ An executable file" in model.requests[-1].shared
    program.chmod(0o644)
    project.write("README.md", "# Shop, edited again\n")
    assert review(project, model) == 1


@pytest.mark.parametrize(
    ("text", "quote", "code"),
    [("cents = round\n", "cents = round", 0), ("", "", 0), ("cents = round\n", "x", 1)],
)
def test_giving_another_file_its_right_name_is_a_fix(project, model, text, quote, code):
    project.write("monies.py", text)
    start_change(project, CALLER)
    assert review(project, model, logic_reviewer=[finding(quote="from money import cents")]) == 1
    project.git("mv", "monies.py", "money.py")
    assert review(project, model, ruling("fixed", quote, "money.py")) == code
