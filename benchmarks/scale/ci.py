"""`ci` in a shallow checkout, against a GitHub on loopback."""

from benchmarks.hosting import hosted
from benchmarks.measuring import require
from benchmarks.scale.epics import copy_epic
from benchmarks.scale.findings import Bugs
from harnessctl.records.errors import ExitCode
from harnessctl.workspace.epics import epic_ids
from harnessctl.workspace.state import state_path
from tests.support.project import SOUND_SPEC
from tests.support.reviewing import FIXED, finish_tasks, revise_spec


def epics(folder, server, count):
    with hosted(folder, server) as pipeline:
        project = pipeline.project
        epic = project.sound_epic()
        copy_epic(project, epic, count)
        _move(project, epic, "VERIFY")
        _move(project, epic, "VERIFY", base_commit=project.commit())
        pipeline.open()
        project.git("tag", "v1")
        project.write("shop.py", FIXED)
        project.commit()
        finish_tasks(project, epic)
        _move(project, epic, "BUILD")
        project.commit()
        yield "`ci`, a pull request for one epic", _judged(pipeline.check(), 1)
        base = project.git("rev-parse", "main")
        pipeline.squash()
        yield "`ci`, the push that merges it", _judged(pipeline.pushed("refs/heads/main", base), 1)
        project.git("tag", "v2")
        yield "`ci`, the tag that releases it", _judged(pipeline.pushed("refs/tags/v2"), 1)


def edited_epics(folder, server, count):
    with hosted(folder, server) as pipeline:
        project = pipeline.project
        epic = project.sound_epic()
        _move(project, epic, "SPEC")
        copy_epic(project, epic, 10 * count)
        pipeline.open()
        for edited in epic_ids(project.workspace)[:count]:
            revise_spec(project, edited, "Totals include tax.")
        project.commit()
        yield "`ci`, a pull request", _judged(pipeline.check(), count)


def spec_folders(folder, server, count):
    with hosted(folder, server) as pipeline:
        project = pipeline.project
        paths = [f"specs/{number:03}-totals/spec.md" for number in range(10 * count)]
        for path in paths:
            project.write(path, SOUND_SPEC)
        pipeline.open()
        for path in paths[:count]:
            project.write(path, SOUND_SPEC.replace("cents", "whole cents"))
        project.commit()
        yield "`ci`, a pull request", _judged(pipeline.check(), count)


def findings(folder, server, count):
    with hosted(folder, server) as pipeline:
        pipeline.open()
        bugs = Bugs(pipeline.project, server, count, per_file=2)
        pipeline.code = ExitCode.BLOCKED
        for name, remark in (("a pull request", "Totals."), ("its second push", "Order totals.")):
            bugs.commit(remark)
            job = pipeline.check()
            blockers = job.document["verdicts"][0]["blocking_findings"]
            require(len(blockers) == count, f"{len(blockers)} findings block, not {count}")
            require(len(pipeline.forge.summaries) == 1 and pipeline.forge.inline, "nothing was posted")
            yield f"`ci`, {name}", _judged(job, 1)
        pipeline.code = ExitCode.PASSED
        job = pipeline.comment(f"/harness waive {blockers[0]['id']} Known.")
        require(pipeline.forge.reruns, f"the waiver was not granted: {job.document}")
        yield "`ci`, a comment that waives one", job.checkout.figures


def _move(project, epic, stage, **fields):
    project.edit_json(state_path(project.workspace, epic), current_stage=stage, **fields)


def _judged(job, councils):
    require(len(job.councils) == councils, f"these councils sat, not {councils}: {job.councils}")
    return job.checkout.figures


GROUPS = {
    epics: (100, "epics, in CI"),
    edited_epics: (10, "edited specs, among ten times as many epics"),
    spec_folders: (10, "edited spec folders that no epic reads, among ten times as many"),
    findings: (50, "findings, in CI"),
}
