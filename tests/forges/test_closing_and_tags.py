"""Closing an epic whose code is merged, and tagging it."""

import pytest

from harnessctl.forges.memory import Memory, Pardon, pack, unpack
from harnessctl.forges.tags import last_released
from harnessctl.records.errors import IncompleteError
from harnessctl.workspace.git import Repository
from tests.support.reviewing import BUGGY, FIXED, finish_tasks

RULES = ("ci", "--engine", "rules")
BROKEN = "def total(:\n"


@pytest.fixture
def closing(pipeline, project):
    """A pull request that only moves an epic past acceptance."""
    project.write(".harness/policy.toml", 'engine = "rules"\n')
    epic = project.sound_epic()
    state = f".harness/features/{epic}/state.json"
    project.edit_json(state, current_stage="EXECUTE", base_commit=project.commit())
    project.write("shop.py", FIXED)
    pipeline.open()
    project.edit_json(state, current_stage="BUILD")
    project.commit()
    return epic


def test_a_lock_file_does_not_displace_the_merged_work(pipeline, project, closing):
    project.write("uv.lock", "version = 2\n")
    project.commit()
    (verdict,) = pipeline.check().document["verdicts"]
    plain = pipeline.check("council", "acceptance", closing).document
    assert "shop.py" in [file["path"] for file in verdict["files"]]
    assert plain["digest"] == verdict["digest"]


def test_undoing_merged_work_is_reviewed_although_the_epics_change_does_not_show_it(
    pipeline, project, closing
):
    project.git("rm", "--quiet", "shop.py")
    project.write("CHANGELOG.md", "Totals.\n")
    accepted, reviewed = pipeline.push().document["verdicts"]
    assert ["shop.py" in [file["path"] for file in v["files"]] for v in (accepted, reviewed)] == [False, True]


def test_an_override_does_not_cover_code_that_lands_afterwards(pipeline, project, closing):
    assert pipeline.comment(f"/harness override {pipeline.pull()['head']['sha']} Read by hand").code == 0
    assert pipeline.check().outputs["verdict"] == "OVERRIDDEN"
    with pipeline.meanwhile():
        project.write("shop.py", BUGGY)
    project.git("rebase", "--quiet", "main")
    assert pipeline.check().outputs["verdict"] == "FAIL"


@pytest.mark.parametrize(("side", "code"), [("main", 0), ("totals", 1)])
def test_only_work_that_others_merge_may_join_a_receipt(pipeline, project, closing, side, code):
    finish_tasks(project, closing)
    project.commit()
    project.git("switch", "--quiet", side)
    project.write("shop_tax.py", "RATE = 20\n")
    project.commit()
    project.git("switch", "--quiet", "totals")
    project.git("rebase", "--quiet", "main")
    assert pipeline.check().code == code


def test_an_override_that_names_no_work_still_opens():
    older = Memory(pardon=Pardon(by="maintainer", reason="Known", content="c", spares=["sh-1/plan_council"]))
    assert unpack(pack(older, "7/gate"), "7/gate").pardon.covers == {}


def tag(project, name, **files):
    for stem, text in files.items():
        project.write(f"{stem}.py", text)
    commit = project.commit()
    project.git("tag", name)
    return commit


def test_a_refused_tag_hides_nothing_from_the_next(pipeline, project):
    project.write(".harness/policy.toml", 'engine = "rules"\n')
    project.git("branch", "totals")
    tag(project, "v0")
    tag(project, "v1", shop=BROKEN)
    assert pipeline.pushed("refs/tags/v1").code == 1
    tag(project, "v2", about="VERSION = 2\n")
    assert pipeline.pushed("refs/tags/v2").code == 1
    pipeline.forge.faults["GET", "/runs"] = [(403, {})]
    unknown = pipeline.pushed("refs/tags/v2")
    assert (unknown.code, "actions: read" in unknown.summary) == (4, True)


def test_a_later_epic_does_not_hide_what_a_tag_was_refused_for(pipeline, project):
    project.write(".harness/policy.toml", 'engine = "rules"\n')
    project.git("branch", "totals")
    tag(project, "v0")
    refused = tag(project, "v1", tax=BROKEN)
    assert pipeline.pushed("refs/tags/v1").code == 1
    epic = project.sound_epic()
    project.edit_json(f".harness/features/{epic}/state.json", current_stage="DONE", base_commit=refused)
    project.write("shop.py", FIXED)
    project.commit()
    finish_tasks(project, epic)
    tag(project, "v2")
    verdicts = pipeline.pushed("refs/tags/v2").document["verdicts"]
    assert [verdict["verdict"] for verdict in verdicts] == ["PASS", "RELEASE_READY", "FAIL"]


def test_a_tag_sits_acceptance_again_once_the_risk_is_raised(pipeline, project, model):
    epic = project.sound_epic()
    state = f".harness/features/{epic}/state.json"
    project.edit_json(state, current_stage="DONE", base_commit=project.commit())
    project.git("branch", "totals")
    project.write("shop.py", FIXED)
    project.commit()
    finish_tasks(project, epic)
    assert project.run("council", "acceptance", epic).code == 0
    project.edit_json(state, risk_level="high")
    tag(project, "v1")
    run = pipeline.pushed("refs/tags/v1")
    assert (run.code, run.councils) == (0, [(epic, "acceptance"), (epic, "release")])


def test_gitlab_is_asked_how_the_tag_before_ended(pipeline, project):
    released, refused = tag(project, "v0"), tag(project, "v1", shop=BROKEN)
    pipeline.forge.tag_runs = [("v0", released, 0), ("v1", refused, 1)]
    head = tag(project, "v2", about="VERSION = 2\n")
    checkout, _ = pipeline.checkout("refs/tags/v2")
    env = {
        "GITLAB_CI": "true",
        "CI_API_V4_URL": f"{pipeline.forge.url}/api/v4",
        "CI_PROJECT_DIR": str(checkout.root),
        "CI_PROJECT_ID": "1",
        "CI_COMMIT_SHA": head,
        "CI_COMMIT_TAG": "v2",
        "CI_DEFAULT_BRANCH": "main",
        "HARNESS_GITLAB_TOKEN": "loopback-write",
    }
    (verdict,) = checkout.run(*RULES, "--json", env=env).json["verdicts"]
    assert (verdict["verdict"], verdict["base"]) == ("FAIL", released)


def test_tags_that_cannot_be_fetched_are_not_taken_for_no_tags(pipeline, project, tmp_path):
    tag(project, "v1")
    head = tag(project, "v2")
    checkout, _ = pipeline.checkout("refs/tags/v2")
    checkout.git("remote", "set-url", "origin", str(tmp_path / "gone"))
    with pytest.raises(IncompleteError, match="earlier tags"):
        last_released(Repository(checkout.root), head, lambda name, commit: False)


def test_the_last_release_is_the_last_pass_or_else_the_tag_before_the_first_refusal(project):
    commits = {name: tag(project, name) for name in ("a", "b", "c", "head")}

    def since(**runs):
        return last_released(Repository(project.root), commits["head"], lambda name, _: runs.get(name)).commit

    assert since() == since(b=False, c=True) == commits["c"]
    assert since(a=True) == since(b=False) == commits["a"]
    assert since(a=False) is None
