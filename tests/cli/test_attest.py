import hashlib
import json

import pytest

from tests.support.model_server import EMPTY_REVIEW, FAULTS
from tests.support.project import Project
from tests.support.reviewing import (
    BUGGY,
    FIX,
    FIXED,
    finding,
    finish_tasks,
    open_with_finished_epic,
    script,
    start_change,
)

POLICY = ".harness/policy.toml"


def test_a_statement_names_the_commit_the_models_and_each_exception(project, model):
    policy = project.write(POLICY, 'fallback_models = ["claude-opus-5-6"]\n')
    project.commit()
    start_change(project)
    policy.write_text(f'{policy.read_text()}exclude = ["vendor/"]\n')
    project.commit()
    archive = project.write("shop.tar", "built")
    attest = ("attest", "--head", "HEAD", "--artifact", archive, "-o", "statement.json")
    assert project.run(*attest).code == 4

    objecting = script(logic_reviewer=[finding()])
    model.respond = lambda seen: objecting(seen) if "opus" in seen.model else FAULTS["refusal"]
    name = project.run("review", "--head", "HEAD", "--json").json["blocking_findings"][0]["id"]
    stale = project.write("statement.json", "{}")
    assert (project.run(*attest).code, stale.exists()) == (1, False)

    assert project.run("waive", name, "--reason", "A header").code == 0
    assert project.run("approve", "--reason", "Not ours").code == 0
    project.git("add", ".harness")
    project.git("commit", "--quiet", "--message", "Waive it")
    head = project.git("rev-parse", "HEAD")
    assert project.run("review", "--head", "HEAD").code == 0
    assert project.run(*attest).code == 0
    statement = project.read_json("statement.json")
    (project.root / "statement.json").unlink()
    assert project.run(*attest[:-1], "-").json["subject"] == statement["subject"]
    source, built = (subject["digest"] for subject in statement["subject"])
    assert (source["gitCommit"], built["sha256"]) == (head, hashlib.sha256(b"built").hexdigest())
    predicate = statement["predicate"]
    assert predicate["policy"]["sha256"] == hashlib.sha256(policy.read_bytes()).hexdigest()
    assert {seat["model"] for seat in predicate["review"]["reviewers"]} == {"claude-opus-5-6"}
    assert ("shop.py", "reviewed") in [
        (file["path"], file["status"]) for file in predicate["review"]["files"]
    ]
    assert [waiver["finding"]["id"] for waiver in predicate["waivers"]] == [name]
    assert "Not ours" in [approval["reason"] for approval in predicate["approvals"]]
    assert "prices[1:]" not in json.dumps(statement)


def test_a_report_only_pass_satisfies_nothing_until_it_is_replayed(project, model):
    epic = project.sound_epic()
    state = f".harness/features/{epic}/state.json"
    project.edit_json(state, current_stage="VERIFY", base_commit=project.commit())
    start_change(project, FIXED)
    finish_tasks(project, epic)
    shadow = project.run("council", "acceptance", epic, "--report-only", "--json").json
    assert (shadow["verdict"], shadow["report_only"]) == ("PASS", True)
    for command in (
        ("gate", "acceptance", epic),
        ("state", "transition", epic, "DONE"),
        ("attest", epic, "--council", "acceptance"),
    ):
        refused = project.run(*command)
        assert (refused.code, "report-only run" in refused.err) == (4, True)

    assert project.run("council", "release", epic).code == 1
    model.reset()
    assert (project.run("council", "acceptance", epic).code, model.requests) == (0, [])
    assert project.run("gate", "acceptance", epic).code == 0

    # A later edit needs a review of its own before the next move.
    assert project.run("state", "transition", epic, "BUILD").code == 0
    project.commit()
    project.git("branch", "--force", "main")
    project.write("tax.py", "RATE = 20\n")
    project.commit()
    for flags, code in ((["--report-only"], 4), ([], 0)):
        assert project.run("review", *flags).code == 0
        assert project.run("state", "transition", epic, "DONE").code == code

    # The new file outdates the receipts, so this fails.
    project.write(POLICY, "report_only = true\n")
    assert [project.run(command, "acceptance", epic).code for command in ("council", "gate")] == [0, 1]


def test_a_release_reads_what_was_overridden_unread_and_attests_to_the_override(project, model):
    epic = project.sound_epic()
    state = f".harness/features/{epic}/state.json"
    project.edit_json(state, current_stage="VERIFY", base_commit=project.commit())
    project.write("shop.py", BUGGY)
    project.commit()
    finish_tasks(project, epic)
    assert project.run("override", "acceptance", epic, "--reason", "The models are down").code == 0
    assert project.run("council", "release", epic).code == 0
    assert "prices[1:]" in model.requests[0].shared
    predicate = project.run("attest", epic).json["predicate"]
    (override,) = predicate["overrides"]
    assert (override["council_type"], override["replaces"]) == ("acceptance_council", None)
    assert [review["verdict"] for review in predicate["earlier_reviews"]] == ["OVERRIDDEN"]


def test_a_tag_can_be_attested_on_a_laptop_after_the_default_branch_has_moved_on(pipeline, project, model):
    for name, text in (("shop", FIXED), ("about", "NAME = 'Shop'\n")):
        before = project.git("rev-parse", "main")
        project.write(f"{name}.py", text)
        project.git("tag", name, project.commit())
        assert pipeline.pushed("refs/heads/main", before).code == 0
    laptop = Project(pipeline.folder / "laptop")
    project.git("clone", "--quiet", ".", str(laptop.root))
    statement = laptop.run("attest", "--head", "shop").json
    assert statement["subject"][0]["digest"]["gitCommit"] == before


def test_an_override_of_what_nobody_read_is_not_attested(project, model):
    start_change(project, FIXED)
    model.respond = lambda seen: FAULTS["refusal"]
    assert project.run("review", "--head", "HEAD").code == 4
    overridden = project.run("override", "--head", "HEAD", "--reason", "An outage", "--json").json
    assert (overridden["verdict"], overridden["files"][0]["status"]) == ("OVERRIDDEN", "unread")
    assert project.run("attest", "--head", "HEAD").code == 4


def test_a_pushed_commit_with_no_review_is_not_sent_to_review(project, tmp_path):
    project.write("shop.py", FIXED)
    project.git("tag", "v1", project.commit())
    laptop = Project(tmp_path / "laptop")
    project.git("clone", "--quiet", ".", str(laptop.root))
    assert laptop.run("review", "--head", "v1").code == 2
    refused = laptop.run("attest", "--head", "v1", "--json")
    assert refused.code == 4 and "`harnessctl attest EPIC`" in refused.err
    assert refused.json["next"]["action"] != "run"
    project.git("switch", "--quiet", "--create", "tax")
    project.write("tax.py", "RATE = 20\n")
    assert "`harnessctl review --head " in project.run("attest", "--head", project.commit()).err


@pytest.mark.parametrize(("last_text", "code"), [(FIXED, 0), (BUGGY, 4)], ids=["mended", "broken"])
def test_acceptance_counts_for_the_commit_that_was_made_of_its_work(project, model, last_text, code):
    epic = project.sound_epic()
    state = f".harness/features/{epic}/state.json"
    project.edit_json(state, current_stage="EXECUTE", base_commit=project.commit())
    start_change(project, "")
    finish_tasks(project, epic)
    project.edit_json(state, current_stage="VERIFY")
    for text in (BUGGY if last_text == FIXED else FIXED, last_text):
        project.write("shop.py", text)
        project.run("receipt", "record", "sh-1.1", "--", "grep", "-qF", "sum(prices)", "shop.py")
        project.run("receipt", "record", "sh-1.2", "--", "true")
        if text != last_text:
            project.commit()
        assert project.run("council", "acceptance", epic).code == (text == BUGGY)
    project.commit()
    project.write("tax.py", "RATE = 20\n")
    project.commit()
    assert project.run("review", "--head", "HEAD").code == 0
    assert project.run("attest", "--head", "HEAD").code == code


def test_a_tag_with_no_review_is_sent_to_the_review_that_attests_it(project, model):
    start_change(project)
    project.git("tag", "v1", project.commit())
    project.git("switch", "--quiet", "main")
    assert "`harnessctl review --head v1`" in project.run("attest", "--head", "v1").err
    assert project.run("review", "--head", "v1").code == 0
    assert project.run("attest", "--head", "v1").code == 0


def test_a_tag_owes_its_review_and_under_strict_every_epics_conditions(pipeline, project, model):
    criteria = [{"id": "FR-01", "status": "met", "path": "shop.py", "quote": FIX}]
    criteria.append({"id": "FR-02", "status": "unverifiable", "path": "", "quote": ""})
    model.respond = script(runtime_auditor=EMPTY_REVIEW | {"criteria": criteria})
    epic = open_with_finished_epic(pipeline, FIXED, "DONE")
    project.git("tag", "v1", project.commit())
    for council in ("acceptance", "release"):
        assert project.run("council", council, epic, "--head", "v1").code == 0
    assert "`harnessctl review --head v1`" in project.run("attest", epic, "--head", "v1").err
    assert project.run("review", "--head", "v1").code == 0
    for named in ([epic], []):
        assert [
            project.run("attest", *named, "--head", "v1", *flags).code for flags in ([], ["--strict"])
        ] == [0, 3]


@pytest.mark.parametrize("head", ["v1", "HEAD"])
@pytest.mark.parametrize(
    ("text", "policy", "code"),
    [("A = 1\n", "", 0), ("A = (\n", "", 1), ("A = (\n", "report_only = true\n", 0)],
)
def test_every_enforcing_project_of_a_monorepo_must_have_passed(project, model, head, text, policy, code):
    project.write(POLICY, "")
    project.write(f"a/{POLICY}", policy)
    project.commit()
    start_change(project, FIXED)
    project.write("a/tax.py", text)
    project.git("tag", "v1", project.commit())
    assert [project.run(command, "--head", head).code for command in ("review", "attest")] == [code, code]


def test_a_change_to_inner_projects_alone_is_attested_from_the_top(project, model):
    for folder, policy in {"": "", "a/": "", "b/": "report_only = true\n"}.items():
        project.write(f"{folder}{POLICY}", policy)
    project.commit()
    project.git("switch", "--quiet", "--create", "tax")
    for folder in "ab":
        project.write(f"{folder}/tax.py", "RATE = 20\n")
    project.commit()
    assert [project.run(command, "--head", "HEAD").code for command in ("review", "attest")] == [0, 0]


def test_acceptance_is_attested_with_no_release_council(pipeline, project, model):
    epic = open_with_finished_epic(pipeline, FIXED, "VERIFY")
    project.git("tag", "v1", project.commit())
    for command in (
        ("council", "acceptance", epic),
        ("review",),
        ("attest", epic, "--council", "acceptance"),
    ):
        assert project.run(*command, "--head", "v1").code == 0


def test_the_tags_own_review_does_not_outdate_its_release_verdict(pipeline, project, model):
    seat = """[seats.lint]\ncommand = ["echo", '{"verdict": "PASS"}']\n"""
    project.write(POLICY, f'{seat}[councils.acceptance]\nadd = ["lint"]\n')
    epic = open_with_finished_epic(pipeline, FIXED, "DONE")
    assert pipeline.push().code == 0
    pipeline.squash()
    project.write("tax.py", "RATE = 20\n")
    finish_tasks(project, epic)
    project.git("tag", "v1", project.commit())
    for command in (("council", "release", epic), ("review",), ("attest", epic)):
        assert project.run(*command, "--head", "v1").code == 0


def test_a_waiver_given_at_release_holds_in_the_tags_review(pipeline, project, model):
    epic = open_with_finished_epic(pipeline, BUGGY, "DONE")
    project.commit()
    assert project.run("council", "acceptance", epic).code == 0
    model.respond = script(logic_reviewer=[finding()])
    name = project.run("council", "release", epic, "--json").json["blocking_findings"][0]["id"]
    assert project.run("waive", name, "--reason", "A header").code == 0
    assert [project.run(*command).code for command in (("council", "release", epic), ("review",))] == [0, 0]
