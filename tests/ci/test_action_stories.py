"""The real steps of action.yml, from a first push to a release."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.support.pipeline import ROOT
from tests.support.reviewing import (
    BUGGY,
    FIX,
    FIXED,
    finding,
    open_with_finished_epic,
    ruling,
    script,
)


@pytest.fixture
def pipeline(pipeline):
    pipeline.real_steps = True
    return pipeline


def test_blocked_then_a_no_op_push_then_fixed(pipeline, project, model):
    forge = pipeline.forge
    model.respond = script(logic_reviewer=[finding()])
    pipeline.open()
    first = pipeline.push(shop=BUGGY)
    assert (first.code, first.outputs["verdict"], first.outputs["severity"]) == (1, "FAIL", "high"), first.log
    assert "::error file=shop.py,line=3,title=The first line is left out::" in first.log
    assert "The first line is left out" in first.summary
    assert ("/harness waive" in first.summary, "harnessctl waive" in first.summary) == (True, False)
    reports = {path.name for path in Path(first.outputs["report-path"]).iterdir()}
    assert reports == {"report.md", "report.sarif", "junit.xml", "codequality.json", "review.html"}

    model.reset()
    model.respond = script()
    assert pipeline.push().code == 1
    assert not model.requests

    # Reviewers who now see nothing, a lost cache and a force-push do not shake the blocker off.
    shutil.rmtree(pipeline.cache)
    project.git("reset", "--quiet", "--soft", "main")
    assert pipeline.push().code == 1

    model.respond = script(examiner=ruling("fixed", FIX))
    fixed = pipeline.push(shop=FIXED)
    assert (fixed.code, fixed.outputs["verdict"]) == (0, "PASS"), fixed.log
    assert "1 fixed" in forge.summaries[0]["body"]
    assert pipeline.push().code == 0
    assert len(forge.comments) == 1
    opening, reply = forge.inline
    assert (opening["path"], opening["line"], "Fixed in" in reply["body"]) == ("shop.py", 3, True)


def test_escalation_then_an_override(pipeline, project, model):
    project.write(".harness/policy.toml", 'engine = "openai"\nmodel = "claude-sonnet-5-6"\n')
    epic = open_with_finished_epic(pipeline, FIXED, "DONE")
    merged = pipeline.push()
    assert (merged.code, merged.outputs["verdict"]) == (0, "RELEASE_READY"), merged.log

    pipeline.squash()
    project.git("tag", "--annotate", "--message", "The first release", "v1")
    job = yaml.safe_load((ROOT / "examples/workflows/release.yml").read_text())["jobs"]["deploy"]
    pipeline.real_process, pipeline.inputs = True, {"release": job["env"]["EPIC"]}
    tagged = pipeline.pushed("refs/tags/v1")
    assert tagged.code == 0, tagged.log
    env = os.environ | tagged.env | job["env"] | {"HARNESSCTL": tagged.outputs["harnessctl"]}
    gate = subprocess.run(
        ["bash", "-c", job["steps"][2]["run"]],
        cwd=tagged.checkout.root,
        env=env,
        capture_output=True,
        text=True,
    )
    assert (gate.returncode, "RELEASE_READY" in gate.stdout) == (0, True), gate.stderr

    project.write("shop.py", BUGGY)
    project.commit()
    project.git("tag", "v2")
    payload = {"ref": "refs/tags/v2", "repository": {"default_branch": "main"}}
    assert pipeline.job("push", payload, "refs/tags/v2", ["gate", "release", epic]).code == 4

    # A hotfix leaves the epic's files alone, and its council must still sit for the gate to open.
    pipeline.real_process = False
    judged = Path(pipeline.pushed("refs/tags/v2").outputs["report-path"])
    assert {page.stem for page in judged.glob("*.html")} == {epic, "review"}


@pytest.mark.parametrize("path", sorted(ROOT.glob("*/workflows/*.yml")), ids=lambda path: path.name)
def test_a_workflow_uses_real_inputs_and_notices_a_new_base_branch(path):
    workflow, action = (yaml.safe_load(file.read_text()) for file in (path, ROOT / "action.yml"))
    steps = [step for job in workflow["jobs"].values() for step in job["steps"]]
    ours = [step for step in steps if step.get("uses", "").startswith(("./", "YOUR-ORG/"))]
    assert {name for step in ours for name in step["with"]} <= action["inputs"].keys()
    # YAML reads the key `on` as true.
    kinds = ("pull_request", "pull_request_target")
    pulls = [about for event, about in workflow[True].items() if event in kinds]
    assert not ours or all("edited" in about["types"] and workflow["concurrency"] for about in pulls)
