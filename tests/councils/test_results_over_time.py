"""What a later run may and may not make of an earlier one."""

import json

import pytest

from tests.support.model_server import FAULTS
from tests.support.reviewing import BUG, BUGGY, FIXED, finding, finish_tasks, ruling, script, start_change
from tests.support.secrets import token

FAILS, SKIPS = '<failure message="250 is not 350"/>', "<skipped/>"


@pytest.fixture
def with_result(project, model, tmp_path):
    start_change(project, FIXED)

    def review(result):
        report = tmp_path / "junit.xml"
        report.write_text(
            f'<testsuite><testcase name="other"/><testcase name="total">{result}</testcase></testsuite>'
        )
        return project.run("review", "--junit", report).code

    return review


def reported(project, folder, cases):
    report = folder / "junit.xml"
    report.write_text(f'<testsuite><testcase name="other"/>{cases}</testsuite>')
    project.commit()
    return project.run("review", "--engine", "rules", "--junit", report).code


@pytest.fixture
def accepted(project, model):
    epic = project.sound_epic("high")
    project.commit()
    assert project.run("council", "plan", epic).code == 0
    start_change(project, FIXED)
    finish_tasks(project, epic)
    assert project.run("council", "acceptance", epic).code == 0
    return epic


def test_a_test_that_passes_again_clears_its_failure(with_result):
    assert list(map(with_result, ("", FAILS, ""))) == [0, 1, 0]


@pytest.mark.parametrize("branch", ["totals", "another"])
def test_skipping_a_test_does_not_clear_its_failure(with_result, project, branch):
    assert with_result(FAILS) == 1
    project.git("switch", "--quiet", "--force-create", branch)
    project.write("README.md", "# The shop\n")
    assert list(map(with_result, (SKIPS, ""))) == [1, 0]


def test_a_replay_does_not_overturn_a_later_vote_from_elsewhere(project, accepted):
    vote = {"verdict": "FAIL", "findings": [{"severity": "critical", "title": "It overflows"}]}
    project.write(
        f".harness/features/{accepted}/councils/votes-acceptance_council/outside.json", json.dumps(vote)
    )
    codes = [
        project.run(command, "acceptance", accepted).code for command in ("aggregate", "council", "gate")
    ]
    assert codes == [1, 1, 1]


def test_a_task_added_after_acceptance_holds_the_next_move(project, accepted):
    project.edit_json(f".harness/features/{accepted}/state.json", current_stage="E2E")
    assert project.run("task", "create", accepted, "Handle refunds").code == 0
    assert project.run("state", "transition", accepted, "DONE").code == 4


def test_lowering_the_risk_after_the_plan_has_passed_needs_a_person(project, accepted):
    assert project.run("state", "set-risk", accepted, "low").code == 0
    assert project.run("council", "acceptance", accepted).code == 5


def test_a_blocker_survives_a_comment_on_its_line(project, model):
    start_change(project)
    model.respond = script(logic_reviewer=[finding()])
    assert project.run("review").code == 1
    model.respond = script()
    project.git("switch", "--quiet", "--create", "again")
    project.write("shop.py", BUGGY.replace(BUG, f"{BUG}  # noqa"))
    assert project.run("review").code == 1


def test_a_blocker_on_an_untouched_caller_follows_the_edit_that_broke_it(project, model):
    call, rest = "print(total(prices_of_the_order))", "".join(f"RATE_{n} = {n}\n" for n in range(12))
    project.write("till.py", f"{call}\n")
    project.write("shop.py", f"def total(prices):\n    return sum(prices)\n{rest}")
    project.commit()
    taxed = f"def total(prices, tax):\n    return sum(prices) + tax\n{rest}"
    start_change(project, taxed)
    model.respond = script(logic_reviewer=[finding(quote=call, path="till.py")])
    assert project.run("review").code == 1

    model.respond = script()
    project.git("switch", "--quiet", "--create", "again")
    project.write("shop.py", f"{taxed}# Rates are in per cent.\n")
    assert project.run("review").code == 1
    project.git("switch", "--quiet", "--discard-changes", "--create", "unrelated", "main")
    project.write("about.py", "NAME = 'Shop'\n")
    project.commit()
    assert project.run("review").code == 0


def test_leaving_a_test_out_clears_its_failure_only_once_it_is_deleted(with_result, project, tmp_path):
    project.write("tests/test_shop.py", "def total():\n    assert 250 == 350\n")
    project.commit()
    assert with_result(FAILS) == 1
    (report := tmp_path / "other.xml").write_text('<testsuite><testcase name="other"/></testsuite>')
    for path, code in (("README.md", 1), ("tests/test_shop.py", 0)):
        project.write(path, "# The shop\n")
        assert project.run("review", "--junit", report).code == code


def test_a_fix_that_met_an_examiners_outage_is_examined_on_the_next_run(project, model):
    start_change(project)
    model.respond = script(logic_reviewer=[finding()])
    assert project.run("review").code == 1
    padding = "prices = [0, *prices]"
    project.write("shop.py", BUGGY.replace(BUG, f"    {padding}\n{BUG}"))
    model.respond = script(FAULTS["400"])
    assert project.run("review").code == 1
    model.respond = script(ruling("fixed", padding))
    assert project.run("review").code == 0


@pytest.mark.parametrize(("second", "code"), [(["true"], 5), (["test", "-e", ".git/mended"], 0)])
def test_a_command_that_failed_acceptance_is_cleared_only_by_its_own_pass(project, accepted, second, code):
    task = project.run("task", "list", accepted, "--json").json[0]["id"]
    project.run("receipt", "record", task, "--", "test", "-e", ".git/mended")
    assert project.run("council", "acceptance", accepted).code == 1
    project.write(".git/mended", "")
    assert project.run("receipt", "record", task, "--", *second).code == 0
    assert project.run("council", "acceptance", accepted).code == code


@pytest.mark.parametrize(
    ("path", "source", "name"),
    [
        ("cart.test.js", "it('adds the lines', check)\n", "Cart adds the lines"),
        ("cart_test.go", 't.Run("empty cart", check)\n', "TestTotal/empty_cart"),
        ("src/lib.rs", "#[test]\nfn adds_lines() {}\n", "tests::adds_lines"),
    ],
)
def test_a_failed_test_that_a_report_leaves_out_blocks_until_it_is_deleted(
    project, tmp_path, path, source, name
):
    start_change(project, FIXED)
    project.write(path, source)
    assert reported(project, tmp_path, f'<testcase name="{name}">{FAILS}</testcase>') == 1
    project.write("README.md", "# The shop\n")
    assert reported(project, tmp_path, "") == 1
    project.write(path, "// Nothing is left.\n")
    assert reported(project, tmp_path, "") == 0


@pytest.mark.parametrize(
    ("then", "now", "edited", "code"),
    [
        ("test_adds[1-3]", "test_adds[1-2]", "tests/test_shop.py", 0),
        ("test_adds[1-3]", "test_adds[1-2]", "tests/data/sums.json", 0),
        ("test_adds[1-3]", "test_adds[1-2]", "tests/conftest.py", 1),
        ("Old.test_adds", "New.test_adds", "tests/test_shop.py", 0),
        ("Old.test_adds", "New.test_adds", "README.md", 1),
        ("old.TestMain.test_adds", "new.test_adds", "README.md", 1),
        ("Test suite failed to run", "test_adds", "README.md", 0),
        ("Shop.setUpClass", "Shop.test_adds", "README.md", 0),
        ("old.tests.Shop.setUpClass", "new.tests.Shop.test_adds", "README.md", 1),
        ("setUpModule (tests.test_shop)", "tests.test_till.test_adds", "README.md", 1),
        ("Renamed.setUpClass", "Shop.test_adds", "tests/test_shop.py", 0),
        ("test_adds", "test_another", "tests/test_shop.py", 1),
        ("test_adds", "test_adds_nothing", "tests/test_shop.py", 1),
        ("pytest.tests.test_shop", "tests.test_shop.test_adds", "README.md", 0),
        ("pytest.tests.test_shop", "test_another", "tests/test_shop.py", 1),
        ("the sum of 1 and 2", "the sum of 1 and 3", "tests/shop.test.js", 0),
        ("the sum of 1 and 2", "test_another", "README.md", 1),
    ],
)
def test_a_failed_test_may_pass_under_another_name(project, tmp_path, then, now, edited, code):
    sources = {
        "tests/test_shop.py": "class Shop(Base): ...\ndef test_adds():\n    pass\n",
        "tests/shop.test.js": "test.each(rows)('the sum of %i and %i', check)\n",
    }
    for path, text in sources.items():
        project.write(path, text)
    start_change(project, FIXED)
    assert reported(project, tmp_path, f'<testcase name="{then}">{FAILS}</testcase>') == 1
    project.write(edited, sources.get(edited, "1") + "\n")
    assert reported(project, tmp_path, f'<testcase name="{now}"/>') == code


def test_a_failed_test_that_is_nowhere_in_the_source_needs_another_pass(project, tmp_path):
    start_change(project, FIXED)
    assert reported(project, tmp_path, f'<testcase name="adds 1 and 2">{FAILS}</testcase>') == 1
    project.write("README.md", "# The shop\n")
    assert reported(project, tmp_path, "") == 1
    assert (
        reported(project, tmp_path, f'<testcase name="later">{SKIPS}</testcase><testcase name="more"/>') == 0
    )


def test_a_failed_test_is_not_deleted_by_renaming_its_file(project, tmp_path):
    project.write("test_shop.py", "def test_adds():\n    pass\n")
    start_change(project, FIXED)
    assert reported(project, tmp_path, f'<testcase name="test_adds">{FAILS}</testcase>') == 1
    project.git("mv", "test_shop.py", "test_shop.py.disabled")
    assert reported(project, tmp_path, "") == 1


def test_a_mended_test_need_not_be_in_every_later_report(with_result, project, tmp_path):
    project.write("tests/test_shop.py", "def total():\n    pass\n")
    project.commit()
    assert with_result(FAILS) == 1
    project.write("README.md", "# The shop\n")
    project.commit()
    assert [with_result(""), reported(project, tmp_path, "")] == [0, 0]


def test_other_work_with_a_line_in_common_does_not_answer_for_a_failed_test(project, tmp_path):
    for branch, result, code in (("first", FAILS, 1), ("second", SKIPS, 0)):
        project.git("switch", "--quiet", "--create", branch, "main")
        own = "".join(f"LIMIT_OF_{branch.upper()}_{n} = 1\n" for n in range(3))
        project.write(f"{branch}.py", f"from pathlib import Path\n{own}")
        assert reported(project, tmp_path, f'<testcase name="total">{result}</testcase>') == code


def test_a_deleted_guard_is_not_restored_by_a_comment(project, model):
    guard = "    check_owner(user, order)\n"
    guarded = f"def read(user, order):\n{guard}    return order.text\n"
    project.write("shop.py", guarded)
    project.commit()
    start_change(project, guarded.replace(guard, ""))
    model.respond = script(logic_reviewer=[finding(quote=guard.strip())])
    assert project.run("review").code == 1
    model.respond = script(ruling("stands", guard.strip()))
    project.git("switch", "--quiet", "--create", "again")
    project.write("shop.py", guarded.replace("check_owner", "# check_owner"))
    assert project.run("review").code == 1


def test_a_test_that_failed_an_epic_is_owed_by_a_review_of_the_same_work(project, tmp_path):
    epic, report = project.sound_epic(), tmp_path / "failed.xml"
    project.edit_json(f".harness/features/{epic}/state.json", base_commit=project.commit())
    project.write("others.py", "".join(f"LIMIT_OF_ORDER_{number} = 1\n" for number in range(50)))
    project.commit()
    start_change(project, FIXED)
    report.write_text(f'<testsuite><testcase name="total">{FAILS}</testcase></testsuite>')
    assert project.run("council", "acceptance", epic, "--engine", "rules", "--junit", report).code == 1
    project.write("README.md", "# The shop\n")
    assert reported(project, tmp_path, f'<testcase name="total">{SKIPS}</testcase>') == 1


def test_a_blocker_is_examined_again_when_its_file_and_line_are_both_changed(project, model):
    start_change(project)
    model.respond = script(logic_reviewer=[finding()])
    assert project.run("review").code == 1
    project.git("mv", "shop.py", "sums.py")
    project.write("sums.py", BUGGY.replace("prices", "lines"))
    model.respond = script(ruling("stands", "return sum(lines[1:])", "sums.py"))
    assert project.run("review").code == 1


def test_cancelling_a_task_does_not_shed_its_failed_receipt(project, accepted):
    task = project.run("task", "create", accepted, "Round it", "--criterion", "FR-01: A test.", "--json").json
    project.run("receipt", "record", task["id"], "--", "false")
    project.edit_json(f".harness/tasks/{accepted}.3.json", status="done")
    assert project.run("council", "acceptance", accepted).code == 1
    project.edit_json(f".harness/tasks/{accepted}.3.json", status="cancelled")
    assert project.run("council", "acceptance", accepted).code == 5


def test_a_failure_past_those_that_are_listed_cannot_be_left_out(project, tmp_path):
    def cases(count, result=""):
        return "".join(f'<testcase name="test_{n:03}">{result}</testcase>' for n in range(count))

    def write_tests(count):
        project.write("tests/test_shop.py", "".join(f"def test_{n:03}(): ...\n" for n in range(count)))

    start_change(project, FIXED)
    write_tests(102)
    assert reported(project, tmp_path, cases(102, FAILS)) == 1
    project.write("README.md", "# The shop\n")
    assert reported(project, tmp_path, cases(101)) == 1
    write_tests(101)
    assert reported(project, tmp_path, cases(101)) == 0


def test_a_namesake_that_already_passed_does_not_stand_in_for_a_failed_test(project, tmp_path):
    for name in ("old", "new"):
        project.write(f"tests/test_{name}.py", "def test_adds():\n    pass\n")
    start_change(project, FIXED)
    namesake = '<testcase name="old.test_adds"/>'
    assert reported(project, tmp_path, f'{namesake}<testcase name="new.test_adds">{FAILS}</testcase>') == 1
    project.write("README.md", "# The shop\n")
    assert reported(project, tmp_path, f'{namesake}<testcase name="test_another"/>') == 1


def test_a_test_that_was_mended_cannot_be_skipped_later(with_result, project):
    codes = []
    for result in (FAILS, "", SKIPS, ""):
        project.write("README.md", f"# The shop\n{len(codes)}\n")
        project.commit()
        codes += [with_result(result), project.run("review").code]
    assert codes == [1, 1, 0, 0, 1, 1, 0, 0]


@pytest.mark.parametrize("breaking", ["a lock file", "a rename", "one file of many"])
def test_a_failed_test_follows_what_broke_it_to_another_branch(project, tmp_path, breaking):
    project.write("rates.py", "STANDARD_RATE_OF_TAX = 20\n")
    project.commit()
    for branch, result in (("first", FAILS), ("again", SKIPS)):
        project.git("switch", "--quiet", "--create", branch, "main")
        if breaking == "a rename":
            project.git("mv", "rates.py", "tax.py")
        else:
            project.write("uv.lock" if breaking == "a lock file" else "tax.py", "REDUCED_RATE_OF_TAX = 5\n")
        if breaking == "one file of many":
            project.write("rest.py", "".join(f"LIMIT_OF_{branch.upper()}_{n} = 1\n" for n in range(9)))
        project.write(f"{branch}.md", "#\n" * len(branch))
        assert reported(project, tmp_path, f'<testcase name="total">{result}</testcase>') == 1


@pytest.mark.parametrize("command", [("council", "release"), ("gate", "acceptance")])
def test_a_test_that_any_command_saw_fail_is_owed_by_a_review(project, accepted, tmp_path, command):
    report = tmp_path / "failed.xml"
    report.write_text(f'<testsuite><testcase name="total">{FAILS}</testcase></testsuite>')
    assert project.run(*command, accepted, "--junit", report).code
    project.write("README.md", "# The shop\n")
    assert reported(project, tmp_path, f'<testcase name="total">{SKIPS}</testcase>') == 1


@pytest.mark.parametrize("council", ["acceptance", "release"])
def test_another_tasks_earlier_pass_does_not_answer_for_a_failed_command(project, accepted, council):
    first, second = (task["id"] for task in project.run("task", "list", accepted, "--json").json)
    check = ("test", "!", "-e", ".git/broken")
    project.run("receipt", "record", first, "--", *check)
    project.write(".git/broken", "")
    project.run("receipt", "record", second, "--", *check)
    assert project.run("council", council, accepted).code == 1
    project.run("receipt", "record", second, "--", "true")
    assert project.run("council", council, accepted).code == 5


@pytest.mark.parametrize(
    ("failed", "later"),
    [
        ("adds", f'<testcase name="adds"/><testcase name="adds">{SKIPS}</testcase>'),
        ("tests.test_shop.test_adds[1]", f'<testcase name="pytest.tests.test_shop">{SKIPS}</testcase>'),
        ("Shop.test_adds(a: 1)", f'<testcase name="Shop.test_adds">{SKIPS}</testcase>'),
    ],
    ids=["beside a twin", "with its module", "with its other cases"],
)
def test_a_skip_is_seen_however_it_is_reported(project, tmp_path, failed, later):
    project.write("tests/test_shop.py", "def test_adds():\n    pass\n")
    start_change(project, FIXED)
    assert reported(project, tmp_path, f'<testcase name="{failed}">{FAILS}</testcase>') == 1
    project.write("tests/test_shop.py", "# Skipped.\ndef test_adds():\n    pass\n")
    assert reported(project, tmp_path, later) == 1


def test_a_pass_does_not_cover_a_secret_that_later_commits_add_and_delete(project, accepted):
    project.commit()
    assert project.run("gate", "acceptance", accepted).code == 0
    keys = project.write("keys.py", f'KEY = "{token(1)}"\n')
    project.commit()
    keys.unlink()
    project.commit()
    assert project.run("gate", "acceptance", accepted).code == 4


def test_a_failed_tear_down_clears_although_no_more_tests_pass(project, tmp_path):
    project.write("tests/test_shop.py", "def tearDownModule():\n    pass\n")
    start_change(project, FIXED)
    assert reported(project, tmp_path, f'<testcase name="tearDownModule">{FAILS}</testcase>') == 1
    project.write("README.md", "# The shop\n")
    assert reported(project, tmp_path, "") == 0


def test_a_number_with_a_point_is_not_a_test_inside_another(project, tmp_path):
    start_change(project, FIXED)
    assert reported(project, tmp_path, f'<testcase name="rounds 1">{FAILS}</testcase>') == 1
    assert reported(project, tmp_path, '<testcase name="rounds 1.5"/>') == 1


def test_a_failed_set_up_goes_with_its_class(project, tmp_path):
    project.write("tests/ShopTest.java", "class ShopTest {}\n")
    start_change(project, FIXED)
    assert (
        reported(project, tmp_path, f'<testcase name="ShopTest.initializationError">{FAILS}</testcase>') == 1
    )
    project.git("rm", "--quiet", "tests/ShopTest.java")
    assert reported(project, tmp_path, "") == 0


def test_the_seats_are_told_of_a_failed_test_that_left_no_trace(with_result, project, model, tmp_path):
    test = project.write("tests/test_shop.py", "def total():\n    assert 250 == 350\n")
    project.commit()
    assert with_result(FAILS) == 1
    test.unlink()
    project.commit()
    (report := tmp_path / "other.xml").write_text('<testsuite><testcase name="other"/></testsuite>')
    verdict = project.run("review", "--junit", report, "--json").json
    assert "FAILED total: 250 is not 350" in model.requests[-1].shared
    assert "Failed earlier, and now taken as deleted or renamed: total." in verdict["notices"]


def test_a_vote_from_elsewhere_is_taken_back_only_by_its_voter(project, accepted, tmp_path):
    path = f".harness/features/{accepted}/councils/votes-acceptance_council/outside.json"
    project.write(path, json.dumps({"verdict": "FAIL", "summary": "It overflows"}))
    assert project.run("aggregate", "acceptance", accepted).code == 1
    (project.root / path).unlink()
    assert project.run("aggregate", "acceptance", accepted).code == 1
    (report := tmp_path / "junit.xml").write_text('<testsuite><testcase name="other"/></testsuite>')
    assert project.run("council", "acceptance", accepted, "--junit", report).code == 1
    assert project.run("council", "acceptance", accepted, "--fresh").code == 0


@pytest.mark.parametrize("commands", [("false", "false"), ()], ids=["failed", "outdated"])
def test_a_waiver_of_a_receipt_ends_with_the_next_edit(project, accepted, commands):
    def edit(remark):
        project.write("shop.py", f"{FIXED}# {remark}\n")
        for task in project.run("task", "list", accepted, "--json").json if commands else ():
            project.run("receipt", "record", task["id"], "--", *commands)
        return project.run("council", "acceptance", accepted, "--json").json["blocking_findings"]

    for found in edit("One"):
        assert project.run("waive", found["id"], "--reason", "The test server is down").code == 0
    assert project.run("council", "acceptance", accepted).code == 0
    assert edit("Two")


def test_an_override_does_not_carry_over_to_later_edits(project, accepted):
    project.edit_json(f".harness/features/{accepted}/state.json", current_stage="E2E")
    assert project.run("override", "acceptance", accepted, "--reason", "Seen").code == 0
    project.write("shop.py", f"{FIXED}# Later\n")
    assert project.run("review", "--risk-level", "high").code == 0
    assert project.run("state", "transition", accepted, "DONE").code == 4


def test_a_clone_that_never_ran_a_council_cannot_drop_a_merged_criterion(project, model):
    epic = project.sound_epic()
    project.edit_json(f".harness/features/{epic}/state.json", current_stage="EXECUTE")
    project.commit()
    start_change(project, FIXED)
    spec = project.root / f".harness/specs/{epic}.md"
    spec.write_text("".join(line for line in spec.read_text().splitlines(True) if "FR-02" not in line))
    finish_tasks(project, epic)
    assert project.run("council", "acceptance", epic).code == 5
    assert project.run("approve", "--reason", "Out of scope").code == 0
    assert project.run("council", "acceptance", epic).code == 0


@pytest.mark.parametrize("command", [("review",), ("gate", "acceptance", "sh-1")])
def test_a_failed_test_holds_every_council_on_its_branch(project, accepted, tmp_path, command):
    (report := tmp_path / "junit.xml").write_text(
        f'<testsuite><testcase name="a">{FAILS}</testcase></testsuite>'
    )
    assert project.run(*command, "--junit", report).code
    project.write("shop.py", "def amount(lines):\n    return max(lines)\n")
    finish_tasks(project, accepted)
    assert project.run("council", "acceptance", accepted).code == 1


def test_conflict_markers_in_a_lock_file_hold_the_next_move(project, accepted):
    project.edit_json(f".harness/features/{accepted}/state.json", current_stage="E2E")
    project.write("uv.lock", f"{'<' * 7} ours\na = 1\n{'=' * 7}\na = 2\n{'>' * 7} theirs\n")
    project.commit()
    assert project.run("state", "transition", accepted, "DONE").code == 4


def test_a_failure_with_a_detached_head_is_that_work_trees(project, model, tmp_path):
    project.git("switch", "--quiet", "--detach")
    project.write("shop.py", BUGGY)
    project.git("add", "shop.py")
    (report := tmp_path / "junit.xml").write_text(
        f'<testsuite><testcase name="a">{FAILS}</testcase></testsuite>'
    )
    assert project.run("review", "--junit", report).code == 1
    project.write("shop.py", "def amount(lines):\n    return max(lines)\n")
    project.commit()
    assert project.run("review").code == 1
    project.git("switch", "--quiet", "main")
    project.write("README.md", "# The shop\n")
    assert project.run("review").code == 0


def test_a_pass_without_the_failing_edits_does_not_mend_them(with_result, project):
    project.write("shop.py", BUGGY)
    assert with_result(FAILS) == 1
    project.git("stash", "--quiet")
    assert with_result("") == 0
    project.git("stash", "pop", "--quiet")
    project.write("README.md", "# The shop\n")
    assert project.run("review").code == 1


def test_a_failure_in_edits_that_moved_to_a_branch_is_mended_there(project, model, tmp_path):
    project.write("shop.py", BUGGY)
    project.git("add", "shop.py")
    for result, code in ((FAILS, 1), ("", 0)):
        (report := tmp_path / "junit.xml").write_text(
            f'<testsuite><testcase name="a">{result}</testcase></testsuite>'
        )
        assert project.run("review", "--junit", report).code == code
        if code:
            start_change(project, FIXED)
    project.git("switch", "--quiet", "--force-create", "main")
    project.write("README.md", "# The shop\n")
    assert project.run("review").code == 0


def test_many_narrow_runs_do_not_push_a_blocker_out_of_sight(project, model, monkeypatch):
    monkeypatch.setattr("harnessctl.councils.opening._BRANCH_ENTRIES", 2)
    model.respond = script(logic_reviewer=[finding()])
    start_change(project)
    assert project.run("review").code == 1
    for number in range(3):
        project.write("notes.py", f"NUMBER = {number}\n")
        project.git("add", "notes.py")
        assert project.run("review", "--staged", "--engine", "rules").code == 0
        project.commit()
    project.write("shop.py", BUGGY.replace("prices", "amounts"))
    model.respond = script(ruling("stands", BUG.replace("prices", "amounts")))
    assert project.run("review").code == 1


def test_a_failed_test_that_retry_is_shown_stays_owed(project, accepted, tmp_path):
    (report := tmp_path / "junit.xml").write_text(
        f'<testsuite><testcase name="total">{FAILS}</testcase></testsuite>'
    )
    project.run("retry", "acceptance", accepted, "--reason", "Once more", "--junit", report)
    assert project.run("council", "acceptance", accepted).code == 1


@pytest.mark.parametrize(
    ("then", "now", "code"),
    [
        ([FAILS, ""], [SKIPS, ""], 1),
        ([FAILS], [SKIPS, ""], 1),
        ([FAILS, ""], ["", SKIPS], 0),
    ],
)
def test_a_skip_in_the_leg_where_a_test_failed_is_no_pass(project, model, tmp_path, then, now, code):
    def review(legs):
        for number, result in enumerate(legs):
            report = (
                f'<testsuite><testcase name="other"/><testcase name="total">{result}</testcase></testsuite>'
            )
            (tmp_path / "legs" / f"{number}.xml").write_text(report)
        return project.run("review", "--junit", tmp_path / "legs").code

    (tmp_path / "legs").mkdir()
    start_change(project, FIXED)
    assert review(then) == 1
    project.write("shop.py", f"{FIXED}\nRATE = 20\n")
    assert (review(now), project.run("review").code) == (code, code)


@pytest.mark.parametrize("out", ["out", "../out"])
def test_each_leg_that_failed_is_owed_and_is_known_by_its_folder(project, model, out):
    def review(**legs):
        for name, result in legs.items():
            project.write(
                f"{out}/{name}/junit.xml",
                f'<testsuite><testcase name="total">{result}</testcase></testsuite>',
            )
        project.write("shop.py", f"{FIXED}\nLEGS = {legs!r}\n")
        return project.run(
            "review", *(f"--junit={(project.root / out / name).resolve()}" for name in legs)
        ).code

    start_change(project, FIXED)
    assert [review(a=FAILS, b="", c=SKIPS), review(a=SKIPS, b=FAILS, c=SKIPS)] == [1, 1]
    assert [review(a=SKIPS, b="", c=SKIPS), review(a="", b="", c=SKIPS)] == [1, 0]
