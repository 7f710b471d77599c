"""`ci` on services that have no comments: a fresh clone of a bare remote for each job."""

from itertools import count

import pytest

from harnessctl.forges.interface import Event
from harnessctl.forges.services import current_service
from tests.support.project import Project
from tests.support.reviewing import BUGGY, FIX, FIXED, finding, ruling, script, start_change

JENKINS, AZURE, BITBUCKET = {"JENKINS_URL": "x"}, {"TF_BUILD": "True"}, {"BITBUCKET_BUILD_NUMBER": "3"}
CIRCLE, BUILDKITE = {"CIRCLECI": "true"}, {"BUILDKITE": "true", "BUILDKITE_PULL_REQUEST": "false"}
PULLS = {
    "jenkins": JENKINS | {"CHANGE_TARGET": "main", "CHANGE_ID": "7", "BRANCH_NAME": "PR-7"},
    "azure": AZURE
    | {
        "SYSTEM_PULLREQUEST_TARGETBRANCH": "refs/heads/main",
        "SYSTEM_PULLREQUEST_PULLREQUESTNUMBER": "7",
        "SYSTEM_PULLREQUEST_PULLREQUESTID": "3100000007",
        "BUILD_SOURCEBRANCH": "refs/pull/7/merge",
    },
    "bitbucket": BITBUCKET | {"BITBUCKET_PR_DESTINATION_BRANCH": "main", "BITBUCKET_PR_ID": "7"},
    "buildkite": BUILDKITE | {"BUILDKITE_PULL_REQUEST_BASE_BRANCH": "main", "BUILDKITE_PULL_REQUEST": "7"},
}
PUSHES = [
    (JENKINS, "BRANCH_NAME", "TAG_NAME"),
    (BITBUCKET, "BITBUCKET_BRANCH", "BITBUCKET_TAG"),
    (CIRCLE, "CIRCLE_BRANCH", "CIRCLE_TAG"),
    (BUILDKITE, "BUILDKITE_BRANCH", "BUILDKITE_TAG"),
]


@pytest.fixture
def clone(project, tmp_path):
    """Pushes the project, and checks one branch out as a runner does: shallow, alone and detached."""
    remote, numbers = tmp_path / "remote.git", count()
    project.git("init", "--quiet", "--bare", "--template=", "--initial-branch=main", str(remote))

    def clone(branch, merging=None):
        project.git("push", "--quiet", "--all", str(remote))
        job = Project(tmp_path / f"job-{next(numbers)}")
        options = ("--quiet", "--template=", f"--depth={50 if merging else 1}", f"--branch={branch}")
        project.git("clone", *options, remote.as_uri(), str(job.root))
        job.git("switch", "--quiet", "--detach")
        if merging:
            job.git("fetch", "--quiet", "origin", merging)
            job.git(
                "-c", "user.name=ci", "-c", "user.email=ci@example.com", "merge", "-m", "Merge", "FETCH_HEAD"
            )
        return job

    return clone


def test_each_service_names_its_events(clone, monkeypatch):
    workspace = clone("main").workspace
    push, landed = Event(kind="push", branch="fix/totals"), Event(kind="push", branch="main")
    cases = [(env, Event(kind="pull", target="main", number=7)) for env in PULLS.values()]
    for env, branch, tag in PUSHES:
        cases += [(env | {branch: "fix/totals"}, push), (env | {branch: "main"}, landed)]
        cases += [(env | {branch: "v1", tag: "v1"}, Event(kind="tag"))]
    refs = {"heads/fix/totals": push, "heads/main": landed, "tags/v1": Event(kind="tag")}
    cases += [(AZURE | {"BUILD_SOURCEBRANCH": f"refs/{ref}"}, event) for ref, event in refs.items()]
    fork = {"CIRCLE_PR_REPONAME": "shop", "CIRCLE_PR_NUMBER": "7"}
    cases += [(CIRCLE | fork, Event(kind="pull", number=7, outside=True, privileged=True))]
    for env, event in cases:
        with monkeypatch.context() as patch:
            for name, value in env.items():
                patch.setenv(name, value)
            assert current_service().event(workspace) == event, env


@pytest.mark.parametrize(
    ("env", "flags", "merging"),
    [
        (PULLS["jenkins"], [], "main"),
        (PULLS["azure"], [], None),
        (PULLS["bitbucket"], [], "main"),
        (CIRCLE | {"CIRCLE_BRANCH": "develop"}, [], None),
        (PULLS["buildkite"], [], None),
        ({}, ["--target", "main", "--pull-request", "7"], None),
    ],
    ids=["jenkins", "azure", "bitbucket", "circleci", "buildkite", "flags"],
)
def test_a_blocker_outlasts_its_job_and_a_fix_clears_it(project, clone, model, env, flags, merging):
    project.git("branch", "develop")
    project.write("other.py", "OTHER = 1\n")
    project.commit()
    project.git("switch", "--quiet", "develop")
    steps = [
        (BUGGY, script(logic_reviewer=[finding()])),
        # Reworded, with reviewers who now see nothing: only the ledger knows that this work had a blocker.
        (BUGGY.replace("[1:]", "[1::]"), script()),
        (FIXED, script(examiner=ruling("fixed", FIX))),
    ]
    codes = []
    for text, model.respond in steps:
        project.write("shop.py", text)
        project.commit()
        job = clone("develop", merging)
        result = job.run("ci", "--json", "--report-dir", job.root / "reports", *flags, env=env)
        codes.append(result.code)
    (verdict,) = result.json["verdicts"]
    assert (codes, [file["path"] for file in verdict["files"]]) == ([1, 1, 0], ["shop.py"])
    assert len(verdict["fixed_findings"]) == 1
    assert {"report.md", "junit.xml", "report.sarif"} <= {path.name for path in job.root.glob("reports/*")}


def test_a_tag_answers_for_what_failed_on_the_default_branch(project, clone, model):
    model.respond = script(logic_reviewer=[finding()])
    project.write("shop.py", BUGGY)
    project.commit()
    assert clone("main").run("ci", env=JENKINS | {"BRANCH_NAME": "main"}).code == 1
    model.respond = script()
    project.write("other.py", "OTHER = 1\n")
    project.commit()
    assert clone("main").run("ci", "--tag").code == 1
    # A script that passes the same flags on every build.
    assert clone("main").run("ci", "--target", "main").code == 1
    assert clone("main").run("ci").code == 2


@pytest.mark.parametrize("loosening", ["report_only = true", 'exclude = ["*.py"]'])
def test_a_loosening_on_a_branch_that_never_passed_is_no_standard(project, clone, model, loosening):
    model.respond = script(logic_reviewer=[finding()])
    env = CIRCLE | {"CIRCLE_BRANCH": "main"}
    project.write("shop.py", BUGGY)
    project.write(".harness/policy.toml", "")
    project.commit()
    assert clone("main").run("ci", env=env).code == 1
    project.write(".harness/policy.toml", f"{loosening}\n")
    project.commit()
    assert clone("main").run("ci", env=env).code == 1

    start_change(project, f"{BUGGY}RATE = 20\n")
    result = clone("totals").run("ci", "--target", "main", "--pull-request", "9", "--json", env=CIRCLE)
    assert (result.code, "without approval" in result.out) == (1, True)


def test_an_override_from_a_laptop_passes_that_content_alone(project, clone, model, tmp_path):
    model.respond = script(logic_reviewer=[finding()])
    project.git("switch", "--quiet", "--create", "totals")
    project.write("shop.py", BUGGY)
    project.commit()
    ci = ("ci", "--target", "main", "--pull-request", "9", "--json")
    assert clone("totals").run(*ci).code == 1
    project.git("remote", "add", "origin", str(tmp_path / "remote.git"))
    project.git("fetch", "--quiet")
    assert project.run("override", "plan", "--reason", "It cannot wait").code == 2
    overridden = project.run("override", "--reason", "It cannot wait")
    assert overridden.code == 0 and "`harnessctl ledger push`" in overridden.out
    assert project.run("ledger", "push").code == 0
    result = clone("totals").run(*ci)
    assert (result.code, result.json["verdicts"][0]["verdict"]) == (0, "OVERRIDDEN")
    project.write("other.py", "OTHER = 1\n")
    project.commit()
    assert clone("totals").run(*ci).code == 1


def test_a_branch_that_is_alone_in_its_clone_is_not_taken_for_the_default(project, clone, model):
    project.git("switch", "--quiet", "--create", "develop")
    project.write(".harness/policy.toml", 'exclude = ["*.py"]\n')
    project.commit()
    project.write("shop.py", FIXED)
    project.commit()
    assert clone("develop").run("ci", env=JENKINS | {"BRANCH_NAME": "develop"}).code == 5


def test_a_reused_clone_does_not_go_by_a_base_that_it_could_not_update(project, clone, model):
    project.git("switch", "--quiet", "--create", "totals")
    project.write("shop.py", FIXED)
    project.commit()
    job = clone("totals")
    job.git("fetch", "--quiet", "--unshallow", "origin", "main:refs/remotes/origin/main")
    project.git("switch", "--quiet", "main")
    project.commit("Move the base")
    clone("main")
    job.write(".git/refs/remotes/origin/main.lock", "")
    result = job.run("ci", env=PULLS["jenkins"])
    assert (result.code, "could not be brought up to date" in result.out + result.err) == (4, True)


def test_a_job_whose_remote_has_another_name_does_not_go_without_the_ledger(project, clone, model):
    project.write("shop.py", FIXED)
    project.commit()
    job = clone("main")
    job.git("remote", "rename", "origin", "upstream")
    result = job.run("ci", env=JENKINS | {"BRANCH_NAME": "main"})
    assert (result.code, "git remote rename" in result.out + result.err) == (4, True)


def test_origin_says_which_branch_is_the_default(project, clone, model, tmp_path):
    project.git("switch", "--quiet", "--create", "dev")
    project.write("shop.py", FIXED)
    project.commit()
    job = clone("dev")
    job.git("fetch", "--quiet", "origin", "main:refs/remotes/origin/main")
    project.git("--git-dir", str(tmp_path / "remote.git"), "symbolic-ref", "HEAD", "refs/heads/dev")
    assert job.run("ci", env=JENKINS | {"BRANCH_NAME": "dev"}).code == 0
    assert "the default branch" in job.run("ledger", "show", "--json", env=JENKINS).out


def test_a_branch_does_not_become_the_default_by_being_its_own_target(project, clone, model):
    project.git("switch", "--quiet", "--create", "release")
    project.write(".harness/policy.toml", 'exclude = ["*.py"]\n')
    project.commit()
    project.write("shop.py", FIXED)
    project.commit()
    assert clone("release").run("ci", "--target", "release").code == 5


def test_saying_ci_on_a_laptop_does_not_hide_its_ledger(project, clone, model):
    laptop = clone("main")
    laptop.git("switch", "--quiet", "--create", "totals")
    laptop.write("shop.py", BUGGY)
    laptop.git("add", "shop.py")
    model.respond = script(logic_reviewer=[finding()])
    assert laptop.run("review").code == 1
    model.respond = script()
    assert laptop.run("review", env={"CI": "true"}).code == 1
    assert not laptop.git("ls-remote", "origin", "harness-ledger")


def test_a_failed_test_follows_a_branch_that_the_ci_does_not_name(project, model, clone, tmp_path):
    def job(text, result):
        project.write("shop.py", text)
        project.commit()
        report = tmp_path / "junit.xml"
        report.write_text(f'<testsuite><testcase name="test_total">{result}</testcase></testsuite>')
        checkout = clone("totals")
        checkout.git("branch", "--quiet", "--delete", "--force", "totals")
        return checkout.run("ci", "--target", "main", "--junit", report, env={"CI": "true"}).code

    start_change(project)
    pushes = [(BUGGY, "<failure/>"), ("total = sum\n", "<skipped/>"), (FIXED, "")]
    assert [job(*push) for push in pushes] == [1, 1, 0]


def test_a_pull_request_owes_the_test_that_failed_the_build_of_its_branch(project, model, clone, tmp_path):
    def job(text, result, env):
        project.write("shop.py", text)
        project.commit()
        report = tmp_path / "junit.xml"
        report.write_text(f'<testsuite><testcase name="test_total">{result}</testcase></testsuite>')
        return clone("totals").run("ci", "--junit", report, env=env | {"BUILDKITE_BRANCH": "totals"}).code

    start_change(project)
    pull = PULLS["buildkite"]
    pushes = [(BUGGY, "<failure/>", BUILDKITE), ("total = sum\n", "<skipped/>", pull), (FIXED, "", BUILDKITE)]
    assert [job(*push) for push in pushes] == [1, 1, 0]
    assert clone("totals").run("ci", env=pull | {"BUILDKITE_BRANCH": "totals"}).code == 0


def test_a_new_folder_of_reports_is_no_untracked_work(pipeline, project, model):
    pipeline.open()
    project.write("tax.py", "RATE = 20\n")
    project.commit()
    checkout = pipeline.check("ci", "--report-dir", "reports").checkout
    assert (checkout.root / "reports/report.md").exists()
    assert checkout.git("status", "--short") == ""
