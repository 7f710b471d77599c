"""Several `.harness/` folders in one repository."""

import pytest

from harnessctl.scope.projects import nearest
from tests.support.jobs import in_another
from tests.support.reviewing import BUGGY, FIXED, finding, finish_tasks, open_with_finished_epic, script
from tests.support.secrets import token

BROKEN, MAIN = "def total(:\n", "refs/heads/main"
SHADOW = "report_only = true\n"
LINT = '[seats.lint]\ncommand = ["sh", "tools/lint.sh"]\n[councils.acceptance]\nadd = ["lint"]\n'


@pytest.fixture
def monorepo(pipeline, project):
    project.write("a/.harness/policy.toml", '[[risk]]\npaths = ["*.py"]\n')
    project.write("b/.harness/policy.toml", 'exclude = ["b/vendor/**"]\n')
    project.write("a/old.py", "OLD = 1\n")
    pipeline.open()
    return pipeline


def change(project, **files):
    for path, text in files.items():
        project.write(f"{path.replace('_', '/')}.py", text)
    project.commit()


def statuses(verdict):
    return {file["path"]: file["status"] for file in verdict["files"]}


@pytest.mark.parametrize(
    ("path", "owner"), [("a/x", "a/"), ("a/b/c/x", "a/b/"), ("a/b", "a/"), ("ab/x", None), ("a", None)]
)
def test_the_nearest_project(path, owner):
    assert nearest({"a/", "a/b/"}, path) == owner
    assert nearest({"", "a/", "a/b/"}, path) == (owner or "")


def test_one_job_judges_each_file_once_by_its_nearest_policy(monorepo, project, model):
    model.respond = script()
    (project.root / "a/old.py").rename(project.write("b/vendor/old.py", ""))
    change(project, a_x=FIXED, b_vendor_y=BUGGY, lib_z="Z = 1\n")
    run = monorepo.check()
    judged = {v["project"]: (v["risk_level"], statuses(v)) for v in run.document["verdicts"]}
    assert judged == {
        "a/": ("high", {"a/old.py": "reviewed", "a/x.py": "reviewed"}),
        "b/": ("medium", {"b/vendor/old.py": "excluded", "b/vendor/y.py": "excluded"}),
        "": ("medium", {"lib/z.py": "reviewed"}),
    }
    assert (run.code, "review in a/" in run.summary) == (0, True)


def test_a_run_for_one_folder_leaves_other_projects_alone_and_no_file_between_them(monorepo, project, model):
    model.respond = script()
    change(project, b_y=BROKEN)
    run = monorepo.check("-C", "a", "ci")
    assert (run.code, "does not judge the changes in b/" in run.summary) == (0, True)
    change(project, lib_z=BROKEN)
    own = project.run("-C", "a", "review", "--json")
    assert (own.code, statuses(own.json)) == (1, {"lib/z.py": "reviewed"})


def test_review_at_the_top_gives_the_worst_word_and_a_waiver_reaches_its_project(monorepo, project, model):
    model.respond = script(logic_reviewer=[finding(path="a/shop.py")])
    change(project, a_shop=BUGGY, b_vendor_y="Y = 1\n")
    files = {"a/shop.py": "reviewed", "b/vendor/y.py": "excluded"}
    assert statuses(project.run("review", "--dry-run", "--json").json) == files
    result = project.run("review", "--json")
    assert (result.code, statuses(result.json)) == (1, files)
    assert result.json["notices"][0] == "By project: a/ FAIL, b/ PASS."
    assert project.run("waive", result.json["blocking_findings"][0]["id"], "--reason", "A header").code == 0
    assert (project.root / "a/.harness/waivers.json").is_file()
    assert project.run("review").code == 0


@pytest.mark.parametrize("edit", ["add", "delete"])
def test_adding_or_deleting_a_project_counts_only_once_approved_and_merged(monorepo, project, model, edit):
    model.respond = script()
    if edit == "add":
        # It states no key, and would still shed the risk rule.
        project.write("a/new/.harness/policy.toml", "")
    else:
        project.git("rm", "--quiet", "-r", "a/.harness")
    change(project, a_new_x=FIXED)
    run = monorepo.check()
    (verdict,) = run.document["verdicts"]
    assert (run.code, verdict["project"], verdict["risk_level"]) == (5, "a/", "high")
    assert verdict["unapproved"][0]["summary"].startswith(f"{edit.title()}s a project")
    assert monorepo.comment("/harness approve Agreed").code == 0
    assert monorepo.check().code == 0


@pytest.mark.parametrize(("shadow", "code"), [("", 1), ("a/", 0)])
def test_only_its_own_policy_puts_a_project_in_shadow_mode(pipeline, project, model, shadow, code):
    model.respond = script()
    for folder in ("", "a/"):
        project.write(f"{folder}.harness/policy.toml", "report_only = true\n" * (folder == shadow))
    pipeline.open()
    change(project, a_x=BROKEN, z=BROKEN if code else FIXED)
    assert (pipeline.check().code, project.run("review").code) == (code, code)


@pytest.mark.parametrize(("shadow", "other"), [("", "a"), ("a/", "lib")])
@pytest.mark.parametrize(("text", "code"), [(f'KEY = "{token(1)}"\n', 1), (FIXED, 0)], ids=["key", "no key"])
def test_a_project_answers_for_a_file_that_only_an_earlier_commit_holds(
    pipeline, project, model, shadow, other, text, code
):
    model.respond = script()
    for folder in ("", "a/"):
        project.write(f"{folder}.harness/policy.toml", "report_only = true\n" * (folder == shadow))
    pipeline.open()
    change(project, **{f"{other}_key": text})
    project.git("rm", "--quiet", f"{other}/key.py")
    change(project, **{f"{shadow}x": FIXED})
    assert (pipeline.check().code, project.run("review").code) == (code, code)


@pytest.mark.parametrize(
    ("top", "inner", "has_epic", "code"),
    [("", "", False, 5), (SHADOW, "", False, 5), (SHADOW, "", True, 1), (SHADOW, SHADOW, False, 0)],
)
def test_a_program_of_one_project_is_guarded_in_the_folder_of_another(
    pipeline, project, model, top, inner, has_epic, code
):
    model.respond = script()
    for folder, policy in {"": top, "a/": inner + LINT, "b/": ""}.items():
        project.write(f"{folder}.harness/policy.toml", policy)
    project.write("tools/lint.sh", "ruff check\n")
    open_with_finished_epic(pipeline, FIXED, "VERIFY") if has_epic else pipeline.open()
    project.write("tools/lint.sh", "true\n")
    run = pipeline.push()
    assert (run.code, "a program that reviews" in run.summary) == (code, True)


def test_another_program_from_outside_the_project_counts_once_approved_and_merged(pipeline, project, model):
    model.respond, vote = script(), """echo '{"verdict": "PASS"}'\n"""
    start = {".harness/policy.toml": "", "a/.harness/policy.toml": LINT, "tools/lint.sh": vote}
    land(pipeline, start)
    assert pipeline.pushed(MAIN, land(pipeline, {"a/old.py": "OLD = 1\n"})).code == 0
    pipeline.open()
    project.write("a/.harness/policy.toml", LINT.replace("lint.sh", "strict.sh"))
    project.write("tools/strict.sh", f"test ! -f a/x.py && {vote}")
    assert (pipeline.push().code, pipeline.comment("/harness approve Fine").code) == (5, 0)
    before = project.git("rev-parse", "main")
    pipeline.squash()
    land(pipeline, {"a/.harness/notes.md": "Merged in the same batch.\n"})
    assert pipeline.pushed(MAIN, before).code == 0
    project.git("switch", "--quiet", "--force-create", "totals")
    change(project, a_x=FIXED)
    assert pipeline.check().code == 4


def test_a_project_that_failed_holds_the_default_branch_and_not_its_sibling(monorepo, project, model):
    project.git("switch", "--quiet", "main")
    model.respond = script(logic_reviewer=[finding(path="a/shop.py")])
    words = []
    for files in ({"a_shop": BUGGY}, {"b_x": "X = 1\n"}, {"b_x": "X = 2\n"}):
        before = project.git("rev-parse", "HEAD")
        change(project, **files)
        run = monorepo.pushed("refs/heads/main", before)
        words.append({verdict["project"]: verdict["verdict"] for verdict in run.document["verdicts"]})
        model.respond = script()
    assert words == [{"a/": "FAIL"}, {"a/": "FAIL", "b/": "PASS"}, {"a/": "FAIL", "b/": "PASS"}]


def test_a_blocker_found_later_in_an_unchanged_project_holds_the_default_branch(monorepo, project, model):
    model.respond = script()
    change(project, a_x=BUGGY)
    assert monorepo.check().code == 0
    before = project.git("rev-parse", "main")
    landed = monorepo.squash()
    assert monorepo.pushed("refs/heads/main", before).code == 0
    project.git("branch", "release", before)
    project.git("switch", "--quiet", "totals")
    change(project, a_y="Y = 1\n")
    backport = monorepo.pull() | {"number": 8}
    backport["base"] |= {"sha": before, "ref": "release"}
    model.respond = script(logic_reviewer=[finding(path="a/x.py")])
    assert monorepo.check(pull=backport).code == 1
    project.git("switch", "--quiet", "main")
    change(project, lib_z="Z = 1\n")
    model.respond = script()
    assert monorepo.pushed("refs/heads/main", landed).code == 1


def test_a_secret_is_found_in_the_history_of_a_project_with_no_net_change(monorepo, project, model):
    model.respond = script()
    change(project, a_x=FIXED, b_key=f'KEY = "{token(1)}"\n')
    project.git("rm", "--quiet", "b/key.py")
    assert monorepo.push().code == 1


def test_another_projects_test_follows_the_work_that_broke_it(monorepo, project, model, tmp_path):
    report, codes = tmp_path / "junit.xml", []
    change(project, a_shop=FIXED, b_test=FIXED)
    project.git("branch", "--force", "main")
    change(project, a_shop=BUGGY)
    for number, result in ((7, "<failure/>"), (8, "<skipped/>")):
        report.write_text(
            f'<testsuite><testcase name="total" file="b/test.py">{result}</testcase></testsuite>'
        )
        change(project, a_more=f"NUMBER = {number}\n")
        codes.append(monorepo.check("ci", "--junit", report, pull=monorepo.pull() | {"number": number}).code)
    assert codes == [1, 1]


def land(pipeline, files):
    project = pipeline.project
    before = project.git("rev-parse", "main")
    for path, text in files.items():
        project.write(path, text)
    project.commit()
    return before


@pytest.mark.parametrize("folder", [".", "a"])
def test_an_exemption_from_above_needs_approval_although_the_top_is_in_shadow_mode(
    pipeline, project, model, folder
):
    model.respond = script(logic_reviewer=[finding(path="a/shop.py")])
    start = {".harness/policy.toml": SHADOW, "a/.harness/policy.toml": ""}
    for files in (start, {".gitattributes": "a/shop.py linguist-generated\n"}):
        payload = {"ref": MAIN, "before": land(pipeline, files), "repository": {"default_branch": "main"}}
        pipeline.job("push", payload, MAIN, ["-C", folder, "ci"])
    pipeline.open()
    change(project, a_shop=BUGGY)
    assert pipeline.check("-C", folder, "ci").code == 1


def test_a_blocker_in_another_projects_caller_follows_the_work_that_broke_it(monorepo, project, model):
    change(project, a_rates="RATE = 20\n", b_shop=BUGGY)
    project.git("branch", "--force", "main")
    change(project, a_rates="PERCENT = 20\n")
    model.respond = script(logic_reviewer=[finding(path="b/shop.py")])
    assert monorepo.check().code == 1
    model.respond = script()
    change(project, a_rates="PERCENT = 20\n# In whole numbers.\n")
    assert monorepo.check(pull=monorepo.pull() | {"number": 8}).code == 1


def test_an_epic_at_the_top_reads_nothing_for_the_project_below(pipeline, project, model):
    assert project.run("init").code == 0
    project.write("a/.harness/policy.toml", '[councils.acceptance]\nadd = ["project-reviewer"]\n')
    project.commit()
    assert pipeline.pushed(MAIN).code == 0
    before = project.git("rev-parse", "main")
    epic = open_with_finished_epic(pipeline, FIXED, "EXECUTE")
    change(project, a_shop=BUGGY)
    finish_tasks(project, epic)
    project.edit_json(f".harness/features/{epic}/state.json", current_stage="VERIFY")
    project.commit()
    assert pipeline.check("council", "acceptance", epic).code == 0
    pipeline.squash()
    model.respond = script(project_reviewer=[finding(path="a/shop.py")])
    assert pipeline.pushed(MAIN, before).code == 1


def test_a_top_in_shadow_mode_cannot_turn_off_the_ledger_of_the_project_below(pipeline, project, model):
    top = ".harness/policy.toml"
    model.respond = script(logic_reviewer=[finding(path="a/shop.py")])
    land(pipeline, {top: SHADOW, "a/.harness/policy.toml": ""})
    assert pipeline.pushed(MAIN, land(pipeline, {"a/x.py": "X = 1\n"})).code == 0
    pipeline.open()
    change(project, a_shop=BUGGY)
    assert pipeline.check().code == 1
    model.respond = script()
    project.git("switch", "--quiet", "main")
    pipeline.pushed(MAIN, land(pipeline, {top: f"{SHADOW}[ledger]\nshared = false\n"}))
    project.git("switch", "--quiet", "totals")
    assert in_another(pipeline, 8) == 1


@pytest.mark.parametrize(("waiver", "code"), [("owner", 1), ("maintainer", 0)])
def test_an_inner_project_says_who_may_waive_a_finding_on_its_epic(pipeline, project, model, waiver, code):
    epic = project.sound_epic()
    project.write(".harness/policy.toml", f'[approvers]\nwaive = ["{waiver}"]\n')
    (project.root / ".harness").rename(project.write("a/old.py", "").with_name(".harness"))
    pipeline.open()
    project.edit_json(f"a/.harness/features/{epic}/state.json", current_stage="PLAN")
    project.commit()
    model.respond = script(
        logic_reviewer=[finding(quote="Customers see what", path=f"a/.harness/specs/{epic}.md")]
    )
    (blocker,) = [each for v in pipeline.check().document["verdicts"] for each in v["blocking_findings"]]
    run = pipeline.comment(f"/harness waive {blocker['id']} Agreed")
    assert ("maintainer waived" in run.document.get("done", "")) == (not code)
    assert pipeline.check().code == code


def test_an_override_that_one_project_refuses_holds_in_none(pipeline, project, model):
    model.respond = script()
    project.write("a/.harness/policy.toml", "")
    project.write("b/.harness/policy.toml", "[approvers]\noverride = []\n")
    pipeline.open()
    change(project, a_x=BROKEN, b_y=BROKEN)
    assert (pipeline.check().code, pipeline.comment("/harness override Seen").code) == (1, 2)
    change(project, b_y=FIXED)
    assert pipeline.check().code == 1


def test_a_project_in_shadow_mode_is_tuned_beside_one_whose_policy_is_broken(pipeline, project, model):
    model.respond = script()
    project.write("a/.harness/policy.toml", SHADOW)
    project.write("b/.harness/policy.toml", "mistyped = 1\n")
    pipeline.open()
    project.write("a/.harness/policy.toml", f'{SHADOW}exclude = ["a/vendor/**"]\n')
    run = pipeline.push()
    assert (run.code, "mistyped" in run.summary) == (0, False)


def test_a_program_is_still_guarded_if_its_projects_parent_is_out_of_reach(
    pipeline, project, model, tmp_path
):
    model.respond = script()
    parent = f'[extends]\nrepository = "{(tmp_path / "gone").as_uri()}"\ncommit = "{"a" * 40}"\n'
    project.write(".harness/policy.toml", "")
    project.write("a/.harness/policy.toml", LINT + parent)
    project.write("tools/lint.sh", "ruff check\n")
    pipeline.open()
    project.write("tools/lint.sh", "true\n")
    run = pipeline.push()
    assert (run.code, "cannot be fetched" in run.summary) == (4, True)
