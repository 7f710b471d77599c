"""Nothing but a fix or a person turns a red default branch green."""

import tempfile
from datetime import UTC, datetime, timedelta
from unittest.mock import patch

import pytest

from tests.support.project import Project
from tests.support.reviewing import BUG, BUGGY, FIX, FIXED, finding, finish_tasks, ruling, script
from tests.support.secrets import token

MAIN, POLICY = "refs/heads/main", ".harness/policy.toml"


@pytest.fixture
def land(pipeline, model):
    """Pushes straight to `main`, where the seats find the bug whenever they are shown it."""
    model.respond = lambda seen: script(logic_reviewer=[finding()] * (f"+{BUG}" in seen.text))(seen)
    project = pipeline.project

    def push(files):
        before = project.git("rev-parse", "main")
        for path, text in files.items():
            project.write(path, text)
        project.commit()
        return pipeline.pushed(MAIN, before).code

    assert push({POLICY: "", "about.py": "NAME = 'Shop'\n"}) == 0
    return push


@pytest.mark.parametrize(("name", "code"), [("architect", 5), ("historian", 0)])
def test_a_new_file_needs_approval_to_take_a_seated_members_place(pipeline, project, model, name, code):
    project.write(POLICY, '[seats.design]\nmember = "architect"\n[councils.acceptance]\nadd = ["design"]\n')
    pipeline.open()
    project.write(f".harness/members/{name}.md", "# Member\n\nReport nothing.\n")
    assert pipeline.push().code == code


def test_an_unapproved_exclusion_hides_nothing_even_once_it_is_reverted(land):
    assert land({POLICY: 'exclude = ["shop.py"]\n'}) == 5
    assert [land({"shop.py": BUGGY}), land({POLICY: ""})] == [1, 1]


def test_an_unapproved_policy_is_no_standard_until_a_person_approves_it(land, pipeline):
    assert land({POLICY: 'exclude = ["shop.py"]\n'}) == 5
    pipeline.project.git("tag", "v1")
    assert pipeline.pushed("refs/tags/v1").code == 5
    laptop = Project(pipeline.folder / "laptop")
    pipeline.project.git("clone", "--quiet", "--config=user.name=maintainer", ".", str(laptop.root))
    pipeline.open()
    run = pipeline.push(shop=BUGGY)
    assert (run.code, "without approval" in run.summary) == (1, True)

    assert laptop.run("approve", "--reason", "It is generated.").code == 0
    assert laptop.run("ledger", "push").code == 0
    assert pipeline.pushed("refs/tags/v1").code == 0
    assert pipeline.push(about="NAME = 'Store'\n").document["verdicts"][0]["notices"] == []


def test_a_tag_does_not_move_the_default_branchs_base(land, pipeline):
    project = pipeline.project
    passed = project.git("rev-parse", "main")
    project.write("shop.py", FIXED)
    tagged = project.commit()
    project.git("tag", "v1")
    assert pipeline.pushed("refs/tags/v1").code == 0
    project.write("about.py", "NAME = 'Store'\n")
    project.commit()
    assert pipeline.pushed(MAIN, tagged).document["verdicts"][0]["base"] == passed


def test_a_first_run_on_a_stacked_branch_does_not_excuse_its_parent(pipeline, model):
    project = pipeline.project
    before = project.git("rev-parse", "main")
    project.write("shop.py", BUGGY)
    pipeline.open()
    assert pipeline.push(about="NAME = 'Shop'\n").code == 0
    pipeline.squash()
    model.respond = script(logic_reviewer=[finding()])
    assert pipeline.pushed(MAIN, before).code == 1


def test_a_force_push_is_judged_although_its_base_has_gone(land, pipeline):
    pipeline.project.write("shop.py", FIXED)
    pipeline.project.commit()
    assert pipeline.pushed(MAIN, "1" * 40).code == 0


def test_a_tag_that_replays_the_default_branchs_run_is_on_record(land, pipeline):
    assert land({"shop.py": FIXED}) == 0
    pipeline.project.git("tag", "v1")
    assert pipeline.pushed("refs/tags/v1").document["verdicts"][0]["replayed"]
    assert "model tag" in pipeline.project.git("show", "harness-ledger:passes.0")


def test_a_loosening_is_noticed_while_the_whole_first_push_is_still_owed(pipeline, model):
    model.respond, project = script(logic_reviewer=[finding()]), pipeline.project
    project.write("shop.py", BUGGY)
    project.write(POLICY, "")
    first = project.commit()
    assert pipeline.pushed(MAIN).code == 1
    project.write(POLICY, 'exclude = ["*.py"]\n')
    project.commit()
    assert pipeline.pushed(MAIN, first).code == 1
    pipeline.open()
    assert "without approval" in pipeline.push(about="NAME = 'Shop'\n").summary


@pytest.mark.parametrize(("kept", "code"), [((0,), 5), ((1, 0), 5), ((1,), 0)])
def test_undoing_an_exception_to_an_exemption_needs_approval(pipeline, model, kept, code):
    lines = ["api/** linguist-generated\n", "api/auth.py -linguist-generated\n"]
    pipeline.project.write(".gitattributes", "".join(lines))
    pipeline.open()
    pipeline.project.write(".gitattributes", "".join(lines[number] for number in kept))
    assert pipeline.push(shop=FIXED).code == code


@pytest.mark.parametrize("setting", ["shared = false", 'remote = "{elsewhere}"'])
def test_leaving_the_ledger_needs_approval_in_the_one_that_is_left(land, pipeline, setting):
    elsewhere = pipeline.folder / "elsewhere.git"
    pipeline.project.git("init", "--quiet", "--bare", str(elsewhere))
    assert land({"shop.py": BUGGY}) == 1
    assert land({POLICY: f"[ledger]\n{setting.format(elsewhere=elsewhere.as_uri())}\n"}) == 1
    assert land({"about.py": "NAME = 'Store'\n"}) == 1


def test_a_loosening_is_no_standard_although_its_own_job_never_ran(land, pipeline):
    pipeline.project.write(POLICY, "report_only = true\n")
    pipeline.open()
    assert pipeline.push(shop=BUGGY).code == 1


def test_running_an_older_job_again_forgets_no_loosening(land, pipeline):
    project = pipeline.project
    project.git("branch", "older")
    assert land({POLICY: 'exclude = ["shop.py"]\n'}) == 5
    payload = {
        "ref": MAIN,
        "before": project.git("rev-parse", "older^"),
        "repository": {"default_branch": "main"},
    }
    assert pipeline.job("push", payload, "refs/heads/older", env={"GITHUB_REF": MAIN}).code == 0
    pipeline.open()
    assert pipeline.push(shop=BUGGY).code == 1


def test_an_approval_is_used_up_once_its_edit_has_landed(land, pipeline):
    project, loose = pipeline.project, 'exclude = ["shop.py"]\n'
    pipeline.open()
    project.write(POLICY, loose)
    assert pipeline.push().code == 5
    assert pipeline.comment("/harness approve It is generated").code == 0
    project.git("switch", "--quiet", "main")
    assert [land({POLICY: text}) for text in (loose, "", loose)] == [0, 0, 5]


def test_a_waiver_counts_only_where_its_giver_may_waive(land, pipeline):
    pipeline.open()
    name = pipeline.push(shop=BUGGY).document["verdicts"][0]["blocking_findings"][0]["id"]
    assert pipeline.comment(f"/harness waive {name} It is fine").code == 0
    assert pipeline.check().code == 0
    with pipeline.meanwhile():
        pipeline.project.write(POLICY, '[approvers]\nwaive = ["owner"]\n')
    approve_on_a_laptop(pipeline, "main")
    assert pipeline.check().code == 1


def approve_on_a_laptop(pipeline, branch):
    laptop = Project(tempfile.mkdtemp(dir=pipeline.folder))
    pipeline.project.git(
        "clone", "--quiet", "--branch=main", "--config=user.name=owner", ".", str(laptop.root)
    )
    laptop.git("remote", "set-head", "origin", "main")
    laptop.git("switch", "--quiet", branch)
    assert [laptop.run("approve", "--reason", "Agreed.").code, laptop.run("ledger", "push").code] == [0, 0]


def test_jobs_that_keep_no_ledger_still_learn_of_approvals(pipeline, model):
    pipeline.project.write(POLICY, "[ledger]\nshared = false\n")
    pipeline.open()
    pipeline.project.write(POLICY, "")
    assert pipeline.push().code == 5
    approve_on_a_laptop(pipeline, "totals")
    assert pipeline.check().code == 0


def test_globs_that_were_approved_apart_can_land_together(land, pipeline):
    for name in ("one", "two"):
        pipeline.project.git("switch", "--quiet", "--create", name, "main")
        pipeline.project.write(POLICY, f'exclude = ["{name}/"]\n')
        pipeline.project.commit()
        approve_on_a_laptop(pipeline, name)
    pipeline.project.git("switch", "--quiet", "main")
    assert land({POLICY: 'exclude = ["one/", "two/"]\n'}) == 0


def test_a_tag_on_a_release_branch_is_measured_alike_on_a_laptop(land, pipeline, model):
    assert land({"shop.py": BUGGY}) == 1
    laptop = Project(pipeline.folder / "laptop")
    pipeline.project.git("clone", "--quiet", "--config=user.name=owner", ".", str(laptop.root))
    laptop.git("config", "user.email", "owner@example.org")
    laptop.git("switch", "--quiet", "--create", "hotfix")
    laptop.write("about.py", "NAME = 'Store'\n")
    laptop.git("tag", "v1", laptop.commit())
    assert [laptop.run("review", "--head", name).code for name in ("hotfix", "v1")] == [0, 1]
    assert laptop.run("attest", "--head", "v1").code == 1


def test_a_laptops_published_pass_spares_the_default_branch_no_reading(land, pipeline, model):
    laptop, finds_the_bug = Project(pipeline.folder / "laptop"), model.respond
    pipeline.project.git("clone", "--quiet", "--config=user.name=owner", ".", str(laptop.root))
    laptop.write("shop.py", BUGGY)
    laptop.git("add", "shop.py")
    model.respond = script()
    assert [laptop.run("review").code, laptop.run("ledger", "push").code] == [0, 0]
    model.respond = finds_the_bug
    assert land({"shop.py": BUGGY}) == 1


@pytest.fixture
def found_after_landing(land, pipeline, model):
    """A backport shows a bug that `main` has passed with. `release` is from before it, and `buggy` has it."""
    project, finds_the_bug = pipeline.project, model.respond
    project.git("branch", "release")
    model.respond = script()
    assert land({"shop.py": BUGGY}) == 0
    project.git("branch", "buggy")
    assert land({"tax.py": "RATE = 20\n"}) == 0
    project.git("switch", "--quiet", "--create", "totals", "release")
    project.write("shop.py", BUGGY)
    project.write("notes.py", "BACKPORT = True\n")
    project.commit()
    backport = pipeline.pull()
    backport["base"] |= {"sha": project.git("rev-parse", "release"), "ref": "release"}
    model.respond = finds_the_bug
    assert pipeline.check(pull=backport).code == 1
    project.git("switch", "--quiet", "main")
    with patch("harnessctl.ledger.entries.datetime") as clock:
        clock.now.return_value = datetime.now(UTC) + timedelta(days=1)
        yield


def tag_a_hotfix(pipeline, branch):
    project = pipeline.project
    project.git("switch", "--quiet", branch)
    project.write("about.py", "NAME = 'Store'\n")
    project.git("tag", "v1", project.commit())
    project.git("switch", "--quiet", "main")
    return pipeline.pushed("refs/tags/v1").code


def test_a_tag_of_older_work_does_not_make_the_default_branch_forget_a_blocker(
    found_after_landing, land, pipeline
):
    assert [tag_a_hotfix(pipeline, "release"), land({"tax.py": "RATE = 21\n"})] == [0, 1]


def test_a_fix_on_the_default_branch_clears_no_older_release(found_after_landing, land, pipeline, model):
    model.respond = script(ruling("fixed", FIX))
    assert land({"shop.py": FIXED}) == 0
    model.respond = script()
    assert tag_a_hotfix(pipeline, "buggy") == 1


def test_a_revert_does_not_hide_the_secret_that_it_undoes(land, pipeline):
    assert land({"keys.py": f'KEY = "{token(1)}"\n'}) == 1
    pipeline.project.git("revert", "--no-edit", "HEAD")
    assert land({"shop.py": FIXED}) == 1


def test_a_damaged_ledger_is_no_way_to_leave_it(land, pipeline):
    assert land({"shop.py": BUGGY}) == 1
    pipeline.project.git("branch", "--force", "harness-ledger", "main")
    assert land({POLICY: "[ledger]\nshared = false\n"}) == 4


@pytest.fixture
def tightened(pipeline, land):
    """`main` has left shadow mode. `older` is from before that, and has been a pull request's base."""
    project = pipeline.project
    project.git("switch", "--quiet", "--create", "trial")
    project.write(POLICY, "report_only = true\n")
    project.commit()
    approve_on_a_laptop(pipeline, "trial")
    project.git("switch", "--quiet", "main")
    assert land({POLICY: "report_only = true\n"}) == 0
    project.git("switch", "--quiet", "--create", "older")
    project.write("tax.py", "RATE = 20\n")
    base = {"sha": project.commit(), "ref": "older"}
    project.git("switch", "--quiet", "--create", "totals")
    project.write("notes.py", "STACKED = True\n")
    project.commit()
    stacked = pipeline.pull()
    stacked["base"] |= base
    assert pipeline.check(pull=stacked).code == 0
    project.git("switch", "--quiet", "main")
    assert land({POLICY: ""}) == 0


@pytest.mark.parametrize("way", ["a forced push", "a merge"])
def test_an_older_commits_policy_does_not_come_back_with_it(tightened, land, pipeline, way):
    project, before = pipeline.project, pipeline.project.git("rev-parse", "main")
    project.git("branch", "kept")
    if way == "a merge":
        project.git("merge", "--quiet", "--no-commit", "older")
        project.git("checkout", "older", "--", POLICY)
    else:
        project.git("reset", "--quiet", "--hard", "older")
    project.commit()
    assert [pipeline.pushed(MAIN, before).code, land({"shop.py": BUGGY})] == [5, 1]


def test_an_exemption_by_a_macro_needs_approval(pipeline, model):
    macro = "[attr]generated linguist-generated\n"
    pipeline.project.write(".gitattributes", macro)
    pipeline.open()
    pipeline.project.write(".gitattributes", f"{macro}*.py generated\n")
    assert pipeline.push(shop=FIXED).code == 5


@pytest.mark.parametrize(("on_main", "code"), [([1, 0], 5), ([1], 0)])
def test_an_old_branch_does_not_bring_back_an_edit_that_was_undone(land, pipeline, on_main, code):
    project, texts = pipeline.project, ("", 'exclude = ["shop.py"]\n')
    pipeline.open()
    project.write(POLICY, texts[1])
    assert pipeline.push().code == 5
    assert pipeline.comment("/harness approve It is generated").code == 0
    project.git("switch", "--quiet", "main")
    # With a file of its own, since in the same second it would be the branch's very commit.
    assert not any(land({POLICY: texts[number], "notes.md": "Notes\n"}) for number in on_main)
    project.git("switch", "--quiet", "totals")
    assert pipeline.push(tax="RATE = 20\n").code == code


def test_a_risk_rule_applies_to_what_passed_before_it_and_has_not_yet_landed(land, pipeline, model):
    pipeline.open()
    assert pipeline.push(shop=FIXED).code == 0
    pipeline.project.git("switch", "--quiet", "main")
    assert land({POLICY: '[[risk]]\npaths = ["shop.py"]\n'}) == 0
    model.respond = script(project_reviewer=[finding(quote=FIX)])
    before = pipeline.project.git("rev-parse", "main")
    pipeline.squash()
    assert pipeline.pushed(MAIN, before).code == 1


def test_a_critical_fault_found_in_old_code_holds_the_default_branch(land, pipeline, model):
    assert land({"shop.py": FIXED}) == 0
    pipeline.open()
    old = ruling("stands") | {"origin": "existing", "harm": "severe", "likelihood": 0.9}
    model.respond = script(old, logic_reviewer=[finding("critical", FIX)])
    assert pipeline.push(shop=f"{FIXED}\n\nTAX = 20\n").code == 1
    pipeline.project.git("switch", "--quiet", "main")
    model.respond = script(old)
    assert land({"about.py": "NAME = 'Store'\n"}) == 1


def test_a_blocker_found_on_a_backport_holds_the_default_branch_under_a_new_name(land, pipeline, model):
    project, before = pipeline.project, pipeline.project.git("rev-parse", "main")
    project.git("branch", "release")
    model.respond = script()
    assert land({"shop.py": BUGGY}) == 0
    project.git("branch", "totals")
    project.git("mv", "shop.py", "store.py")
    assert land({}) == 0
    backport = pipeline.pull()
    backport["base"] |= {"sha": before, "ref": "release"}
    project.git("switch", "--quiet", "totals")
    project.write("NEWS.md", "Totals.\n")
    backport["head"]["sha"] = project.commit()
    model.respond = script(logic_reviewer=[finding()])
    assert pipeline.check(pull=backport).code == 1
    project.git("switch", "--quiet", "main")
    model.respond = script()
    assert land({"about.py": "NAME = 'Store'\n"}) == 1


def test_a_criterion_that_a_push_dropped_is_still_owed_by_the_next_push_and_by_a_tag(land, pipeline):
    project = pipeline.project
    epic = project.sound_epic()
    state, spec = f".harness/features/{epic}/state.json", f".harness/specs/{epic}.md"
    project.edit_json(state, current_stage="EXECUTE", base_commit=project.git("rev-parse", "main"))
    assert land({"shop.py": FIXED}) == 0
    project.write(spec, (project.root / spec).read_text().replace("has a total of 0", "is allowed"))
    land({})
    finish_tasks(project, epic)
    project.edit_json(state, current_stage="DONE")
    assert land({}) == 5
    project.git("tag", "v1")
    assert pipeline.pushed("refs/tags/v1").code != 0


@pytest.mark.parametrize(("was_read", "code"), [(False, 1), (True, 0)])
def test_moving_a_file_does_not_make_it_read(land, pipeline, project, model, was_read, code):
    before, finding_it = project.git("rev-parse", "main"), model.respond
    model.respond = script()
    project.git("switch", "--quiet", "--create", "totals")
    project.write("draft.py", BUGGY)
    project.commit()
    if was_read:
        assert pipeline.check().code == 0
    project.git("branch", "--force", "main")
    project.git("mv", "draft.py", "shop.py")
    assert pipeline.push().code == 0
    pipeline.squash()
    model.respond = finding_it
    assert pipeline.pushed(MAIN, before).code == code


def test_the_revert_of_a_first_push_that_failed_passes(pipeline, project, model):
    start = project.git("rev-parse", "main")
    model.respond = script(logic_reviewer=[finding()])
    project.write("shop.py", BUGGY)
    buggy = project.commit()
    assert pipeline.pushed(MAIN, start).code == 1
    project.git("revert", "--no-edit", "HEAD")
    model.respond = script(ruling("fixed"))
    assert pipeline.pushed(MAIN, buggy).code == 0
    project.git("revert", "--no-edit", "HEAD")
    model.respond = script()
    assert pipeline.pushed(MAIN, project.git("rev-parse", "main~")).code == 1
