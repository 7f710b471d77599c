import pytest

from tests.support.dossiers import PASSWORD, blocks
from tests.support.model_server import FAULTS
from tests.support.reviewing import BUG, BUGGY, FIX, FIXED, finding, ruling, script, start_change

TAX = "RATE = 20\n"


@pytest.fixture
def second_round(project, model):
    """After a first round on three files, which found a blocker in one and a lesser flaw in another."""
    project.write("tax.py", TAX)
    project.write("till.py", "OPEN = True\n")
    start_change(project, f'{BUGGY}\npassword = "{PASSWORD}"\n')
    lesser = finding("medium", TAX, "tax.py", "The rate is fixed")
    model.respond = script(logic_reviewer=[finding(), lesser])
    assert project.run("review").code == 1
    project.write("shop.py", FIXED)

    def run(*flags, **seats):
        model.reset()
        model.respond = script(ruling("fixed", FIX), **seats)
        verdict = project.run("review", "--json", *flags).json
        return verdict, {path for seen in model.requests for path, _ in blocks(seen.shared, "patch")}

    return run


def test_only_the_edited_file_is_read_again(project, model, second_round):
    verdict, shown = second_round()
    assert (verdict["verdict"], shown) == ("PASS", {"shop.py"})
    assert [file["status"] for file in verdict["files"]] == ["reviewed"] * 3
    assert "The rate is fixed" in [found["title"] for found in verdict["advisory_findings"]]
    ((_, edit),) = blocks(model.requests[0].shared, "edit")
    assert f"-{BUG}\n+{FIX}" in edit and "password" in edit and PASSWORD not in edit

    project.write("till.py", "OPEN = False\n")
    assert second_round()[1] == {"till.py"}


def test_a_round_that_a_seat_missed_is_not_built_on(project, second_round):
    assert second_round(code_reviewer=FAULTS["400"])[0]["verdict"] == "INCOMPLETE"
    project.write("till.py", "OPEN = False\n")
    assert second_round()[1] == {"shop.py", "till.py"}


@pytest.mark.parametrize(
    ("policy", "new_lines", "requests"),
    [
        ("", 0, [5]),
        ("", 50, [1] * 5),
        ('[seats.test-reviewer]\neffort = "low"\n', 0, [1, 4]),
        ("[councils.acceptance]\njoint = false\n", 0, [1] * 5),
        ('[[risk]]\nlevel = "high"\npaths = ["tax.py"]\n', 0, [1] * 7),
    ],
)
def test_the_seats_share_a_request_for_a_small_revision(project, model, policy, new_lines, requests):
    project.write(".harness/policy.toml", policy)
    project.commit()
    project.write("tax.py", TAX)
    start_change(project, FIXED)
    model.respond = script(logic_reviewer=[finding(quote=TAX, path="tax.py")])
    assert project.run("review").code == 1
    model.reset()
    project.write("shop.py", BUGGY + "tries = 1\n" * new_lines)
    model.respond = script(code_reviewer=[finding()])
    verdict = project.run("review", "--json").json
    assert {found["path"] for found in verdict["blocking_findings"]} == {"shop.py", "tax.py"}
    assert sorted(filter(None, (seen.task.count("Your seat: ") for seen in model.requests))) == requests
    model.reset()
    assert project.run("review").code == 1 and not model.requests


def drop_a_file(project):
    project.git("rm", "--quiet", "till.py")


def change_the_standard(project):
    project.write(".harness/policy.toml", "block_likelihood = 0.3\n")


def rebase(project):
    project.commit()
    project.git("switch", "--quiet", "main")
    project.write("other.py", "X = 1\n")
    project.commit()
    project.git("rebase", "--quiet", "main", "totals")


def lose_the_old_version(project):
    project.git("commit", "--quiet", "--all", "--amend", "--no-edit")
    project.git("reflog", "expire", "--expire=now", "--all")
    project.git("prune")


@pytest.mark.parametrize("event", [drop_a_file, change_the_standard, rebase, lose_the_old_version])
def test_everything_is_read_again(project, second_round, event):
    event(project)
    verdict, shown = second_round()
    assert verdict["verdict"] == "PASS" and {"shop.py", "tax.py"} <= shown


@pytest.mark.parametrize("rounds_between", [0, 2])
def test_everything_is_read_again_once_a_refutations_evidence_is_edited(project, model, rounds_between):
    guard = "assert has_a_header(prices)"
    project.write("tax.py", TAX)
    project.write("rows.py", f"{guard}\n")
    start_change(project)
    project.write("rows.py", f"import shop\n{guard}\n")
    model.respond = script(ruling("refuted", guard, "rows.py"), logic_reviewer=[finding()])
    assert project.run("review").code == 0
    model.respond = script()
    for rate in range(rounds_between):
        project.write("tax.py", f"RATE = {rate}\n")
        assert project.run("review").code == 0
    project.write("rows.py", "import shop\n")
    model.respond = lambda seen: script(logic_reviewer=[finding()] * (f"+{BUG}" in seen.text))(seen)
    assert project.run("review").code == 1
