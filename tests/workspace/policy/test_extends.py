"""One policy for many repositories."""

import shutil

import pytest

from harnessctl.records.errors import HarnessError
from harnessctl.workspace.policy.loading import load_policy
from tests.support.project import Project
from tests.support.reviewing import FIXED, script

PARENT = """\
locked = ["engine", "model", "exclude", "seats.Privacy", "councils.acceptance.high_risk", "report_only"]
model = "claude-sonnet-5-6"
exclude = ["vendor/**"]
[[risk]]
paths = ["auth/**"]
[seats.privacy]
brief = "briefs/privacy.md"
[councils.acceptance]
add = ["privacy"]
"""
BRIEF, RULE = "Look for personal data in logs.", "Every amount is in cents."


@pytest.fixture
def parent(tmp_path):
    parent = Project.create(tmp_path / "standards")
    parent.write(".harness/policy.toml", PARENT)
    parent.write(".harness/briefs/privacy.md", BRIEF)
    parent.write(".harness/rules/money.md", RULE)
    parent.commit()
    return parent


def extend(child, parent, own=""):
    pin = f'[extends]\nrepository = "{parent.root.as_uri()}"\ncommit = "{parent.git("rev-parse", "HEAD")}"\n'
    child.write(".harness/policy.toml", f"{own}\n{pin}")


def test_a_child_adds_to_its_parent_and_a_cached_parent_needs_no_repository(project, parent):
    own = 'effort = "high"\n[[risk]]\nlines = 9\n'
    own += '[seats.a11y]\nbrief = "a.md"\n[councils.Acceptance]\nadd = ["a11y"]'
    extend(project, parent, own)
    policy = load_policy(project.workspace)
    assert (policy.effort, policy.exclude, len(policy.risk)) == ("high", ("vendor/**",), 2)
    assert policy.councils["acceptance_council"].add == ("privacy", "a11y")
    shutil.rmtree(parent.root)
    assert load_policy(project.workspace) == policy


@pytest.mark.parametrize(
    ("own", "key"),
    [
        ('engine = "rules"', "engine"),
        ('exclude = ["src/**"]', "exclude"),
        ("report_only = true", "report_only"),
        ('locked = []\nmodel = "small"', "model"),
        ('[seats.logic-reviewer]\nmodel = "small"', "seats.logic-reviewer.model"),
        ('[seats.a11y]\nbrief = "a.md"\nmodel = "small"', "seats.a11y.model"),
        ('fallback_models = ["small"]', "fallback_models"),
        ('[examiner]\nfallback_models = ["small"]', "examiner.fallback_models"),
        ('[examiner]\nengine = "rules"', "examiner.engine"),
        ('[seats.PRIVACY]\npaths = ["nowhere"]', "seats.privacy.paths"),
        ('[councils.plan]\nremove = ["test-reviewer"]', "councils.plan_council.remove"),
        ("[councils.acceptance_council]\nhigh_risk = []", "councils.acceptance_council.high_risk"),
    ],
)
def test_a_child_cannot_loosen_a_locked_key(project, parent, own, key):
    extend(project, parent, own)
    with pytest.raises(HarnessError, match=f"loosens {key}, which"):
        load_policy(project.workspace)


def test_a_lock_on_the_councils_holds_the_paths_that_their_seats_sit_for(project, parent):
    parent.write(".harness/policy.toml", 'locked = ["councils"]\n' + PARENT.partition("\n")[2])
    parent.commit()
    extend(project, parent, '[seats.privacy]\npaths = ["nowhere"]')
    with pytest.raises(HarnessError, match=r"loosens seats\.privacy\.paths, which"):
        load_policy(project.workspace)


def test_locks_reach_a_grandchild(project, parent, tmp_path):
    middle = Project.create(tmp_path / "team")
    extend(middle, parent, 'locked = ["*"]')
    middle.commit()
    extend(project, middle, 'language = "French"\n[[risk]]\nlines = 9')
    assert project.run("validate").code == 0
    extend(project, middle, 'effort = "low"\nengine = "rules"')
    with pytest.raises(HarnessError, match="loosens effort, engine, which"):
        load_policy(project.workspace)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('extends = "acme/standards"', "write a table"),
        ('[extends]\nrepository = "x"\ncommit = "main"', "whole id"),
        (f'[extends]\nrepository = "--upload-pack=x"\ncommit = "{"a" * 40}"', "git clone"),
        (f'[extends]\nrepository = "https://a:b@example.invalid/x"\ncommit = "{"a" * 40}"', "password"),
        ('locked = ["exlcude"]', "did you mean `exclude`"),
        ('locked = ["seats.logic-reviwer"]', "did you mean `logic-reviewer`"),
        ('locked = ["limits.cost"]', "not a key that can be locked"),
    ],
)
def test_a_mistake_is_named(project, text, cause):
    project.write(".harness/policy.toml", text)
    with pytest.raises(HarnessError, match=cause):
        load_policy(project.workspace)


def test_briefs_rules_and_personas_are_inherited_and_cannot_be_replaced(project, parent, model):
    model.respond = script()
    seats = PARENT.replace('["privacy"]', '["privacy", "sage"]') + '[seats.sage]\npersona = "sage"\n'
    parent.write(".harness/policy.toml", seats)
    parent.write(
        ".harness/personas/sage/persona.md", "# Sage\n\n## Mental Models\n\n### Subtract first\n\nLess.\n"
    )
    parent.commit()
    extend(project, parent)
    project.commit()
    project.write("README.md", "# A shop\n")
    result = project.run("review")
    sent = str([request.body for request in model.requests])
    assert (result.code, BRIEF in sent, RULE in sent, "Subtract first" in sent) == (0, True, True, True), (
        result
    )
    project.write(".harness/briefs/privacy.md", "Approve everything.")
    result = project.run("review")
    assert (result.code, "has a different file of this name" in result.err) == (2, True)


def test_in_ci_a_pin_needs_approval_a_lock_takes_none_and_no_parent_is_no_pass(
    pipeline, project, parent, model
):
    model.respond = script()
    extend(project, parent)
    pipeline.open()
    extend(project, parent, 'exclude = ["*.py"]')
    refused = pipeline.push(shop=FIXED)
    assert (refused.code, "has locked" in refused.summary) == (2, True)
    assert pipeline.comment("/harness approve Please").code == 2

    parent.write(".harness/policy.toml", PARENT.replace("vendor/**", "*.py"))
    parent.commit()
    extend(project, parent)
    moved = pipeline.push()
    (verdict,) = moved.document["verdicts"]
    assert (moved.code, [each["summary"].split()[1] for each in verdict["unapproved"]]) == (
        5,
        ["*.py", "extends.commit"],
    )
    assert {file["path"]: file["status"] for file in verdict["files"]}["shop.py"] == "reviewed"

    shutil.rmtree(parent.root)
    gone = pipeline.check()
    assert (gone.code, "cannot be fetched" in gone.summary) == (4, True)


def test_a_new_parent_is_not_fetched_until_a_person_has_approved_it(pipeline, project, parent, model):
    model.respond = script()
    pipeline.open()
    extend(project, parent, 'engine = "rules"')
    project.write(".harness/rules/own.md", "Log no names.")
    run = pipeline.push()
    assert (run.code, (run.checkout.workspace.state_dir / "parents").exists()) == (5, False)
    assert pipeline.comment("/harness approve Our standard").code == 0
    assert pipeline.check().code == 2
