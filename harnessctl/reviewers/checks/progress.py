"""Checks that the planned work was finished and tested."""

from collections.abc import Iterator
from dataclasses import replace

from harnessctl.changes.change import Change
from harnessctl.dossier.model import Dossier
from harnessctl.records.base import fingerprint
from harnessctl.records.evidence import TEST_COMMAND
from harnessctl.records.findings import Finding
from harnessctl.records.text import first_few
from harnessctl.reviewers.checks.reporting import finding, on_plan
from harnessctl.specs.coverage import covering_tasks
from harnessctl.specs.identifiers import id_key
from harnessctl.specs.plan import Place, Plan, PlanReceipt
from harnessctl.workspace.git.own_commits import edited_here
from harnessctl.workspace.git.repository import TreeFiles
from harnessctl.workspace.snapshot import content_id, hidden


@on_plan
def unfinished_tasks(plan: Plan, dossier: Dossier) -> Iterator[Finding]:
    for task in plan.unfinished_tasks():
        yield finding(
            "high",
            f"Task {task.id} is not done",
            task,
            "Its box holds something other than a tick."
            if task.status == "unclear"
            else f"Its status is {task.status}, so the plan says that work is still missing.",
            "Finish it and mark it done, or cancel it if the spec no longer needs it.",
        )


@on_plan
def unconfirmed_work(plan: Plan, dossier: Dossier) -> Iterator[Finding]:
    for checklist in plan.checklists:
        yield finding(
            "medium",
            f"“{checklist.heading}” has unticked boxes",
            checklist,
            f"They read as a checklist, but may be open work: {first_few(checklist.unticked, '; ')}",
            "Tick what holds, and move what is still to do to the task list.",
        )
    if unknown := [task for task in plan.tasks if task.status == "unknown" and not task.optional]:
        yield finding(
            "medium",
            "Some tasks do not say whether they are done",
            unknown[0],
            f"They have no box, so they may be open work: {first_few([task.id for task in unknown])}",
            "Write each task as `- [ ] text`, and tick those that are done.",
        )


@on_plan
def deleted_tasks(plan: Plan, dossier: Dossier) -> Iterator[Finding]:
    if not (plan.linked and dossier.change) or plan.lacks_tasks:
        return
    # Slow to import, and only a linked epic needs it.
    from harnessctl.specs.task_history import deleted_open_tasks

    covering = covering_tasks(plan, plan.requirements)
    bare = {key for key, tasks in covering.items() if all(task.status == "cancelled" for task in tasks)}
    for task in deleted_open_tasks(dossier.workspace, plan, dossier.change):
        orphans = list(dict.fromkeys(link.id for link in task.requirements if id_key(link.id) in bare))
        left = (
            f"No task is left for {first_few(orphans)}." if orphans else "Nothing says that it is not needed."
        )
        yield finding(
            "high" if orphans or not plan.tasks else "medium",
            f"Task {task.id} was deleted while it was open",
            Place(path=task.path, quote=task.quote),
            f"An earlier version of the file has it unticked. {left}",
            "Restore and finish it. To drop it, strike it out, and take what it was for out of the spec.",
        )


@on_plan
def missing_receipts(plan: Plan, dossier: Dossier) -> Iterator[Finding]:
    if not plan.keeps_receipts or _was_tested_here(dossier):
        return
    receipts = {receipt.task_id: receipt for receipt in plan.receipts}
    for task in plan.tasks:
        if task.status != "done":
            continue
        if task.id not in receipts:
            yield finding(
                "high",
                f"Task {task.id} is done but has no receipt",
                task,
                "Nothing shows that its tests were ever run.",
                _record_again(task.id),
            )
        elif receipts[task.id].passed is None:
            yield finding(
                "low",
                f"The receipt of task {task.id} states no result",
                receipts[task.id],
                "It records neither a test run nor a build.",
                _record_again(task.id),
            )


@on_plan
def failed_receipts(plan: Plan, dossier: Dossier) -> Iterator[Finding]:
    for receipt in _in_force(plan, dossier):
        if receipt.passed is False:
            yield finding(
                "high",
                f"The receipt of task {receipt.task_id} records a failure",
                receipt,
                "The last recorded run for this task did not pass.",
                f"Fix the failure. {_record_again(receipt.task_id)}",
            ).model_copy(update={"surroundings": fingerprint(receipt.commands, receipt.content_digest)[:8]})


@on_plan
def outdated_receipts(plan: Plan, dossier: Dossier) -> Iterator[Finding]:
    """Later tasks outdate earlier receipts as a matter of course.

    So some run must cover the whole change, and each command must have run since its files last changed.
    """
    dated = [receipt for receipt in _in_force(plan, dossier) if receipt.passed and receipt.content_digest]
    tree, change = dossier.tree, dossier.change
    if not dated or not tree or dossier.was_released:
        return
    present, dated = content_id(tree), [_with_added_files(receipt, change) for receipt in dated]
    # A rebase or a merge moves the rest of the tree and leaves the tested change as it was.
    intact = [
        receipt
        for receipt in dated
        if receipt.content_digest == present
        or (
            receipt.changed_blobs
            and all(tree.object_id(path) == blob for path, blob in receipt.changed_blobs.items())
        )
    ]
    rerun = {receipt.commands for receipt in intact}
    stale = [receipt for receipt in dated if receipt.commands not in rerun and receipt.changed_blobs]
    if not stale and any(receipt.content_digest == present for receipt in intact):
        return
    # Measured from the epic's own base, a change also holds whatever others have landed since.
    own = {path for path in change.blobs() if not change.is_merged(path)} if change else set()
    if dossier.is_landed and change and change.merged and change.head:
        own |= edited_here(tree.repository, change.base, change.head) & change.blobs().keys()
    untested = [own - receipt.changed_blobs.keys() for receipt in intact]
    if stale or not untested or all(untested):
        receipt = (stale or dated)[-1]
        has_landed = dossier.council.type == "release_council" or (
            isinstance(dossier.trusted.files, TreeFiles) and change and not change.merged
        )
        # What others land later must not end a waiver.
        paths = sorted({*receipt.changed_blobs, *(() if dossier.is_landed else own)})
        versions = " ".join(fingerprint(path, tree.object_id(path))[:8] for path in paths)
        yield finding(
            "medium" if intact and not stale and has_landed else "high",
            "No passing receipt is for the content under review",
            receipt,
            "Files changed after this recorded run, so its tests have never seen this content.",
            _record_again(receipt.task_id),
        ).model_copy(update={"surroundings": versions})


def not_accepted(dossier: Dossier) -> Iterator[Finding]:
    acceptance = dossier.earlier_verdicts.get("acceptance_council")
    if acceptance is None or not acceptance.passed:
        yield finding(
            "high",
            "The epic has no passing acceptance verdict",
            Place(path=dossier.plan.spec_paths[0] if dossier.plan else ""),
            f"The acceptance council said {acceptance.verdict}."
            if acceptance
            else "No acceptance verdict at the present risk that can be trusted was found.",
            "Run the acceptance council on this epic until it passes.",
        )


def _was_tested_here(dossier: Dossier) -> bool:
    """Policy's test command has run on this very content, which says more than any receipt."""
    return dossier.policy.proof is not None and any(test.name == TEST_COMMAND for test in dossier.evidence)


def _in_force(plan: Plan, dossier: Dossier) -> list[PlanReceipt]:
    return [] if _was_tested_here(dossier) else plan.receipts_in_force()


def _record_again(task_id: str) -> str:
    return f"Run `harnessctl receipt record {task_id} -- <your test command>`."


def _with_added_files(receipt: PlanReceipt, change: Change | None) -> PlanReceipt:
    """The tests saw a new file although git did not have it yet."""
    blobs = change.blobs().items() if change and receipt.untracked_blobs else ()
    seen = ((path, blob, receipt.untracked_blobs.get(hidden(path))) for path, blob in blobs)
    added = {path: blob if then == hidden(blob) else then for path, blob, then in seen if then}
    return replace(receipt, changed_blobs={**receipt.changed_blobs, **added})
