"""When a council stops sitting on a pull request, its open findings follow the text that they are about."""

from collections.abc import Collection

from harnessctl.councils.merging import plain
from harnessctl.forges.docket import Docket, Item
from harnessctl.forges.memory import Memory
from harnessctl.records.councils import Council, council_named
from harnessctl.records.history import History, Remembered
from harnessctl.workspace.own_files import is_harness_data


def hand_over(memory: Memory, docket: Docket) -> None:
    """Also puts `review` on the docket while it has open findings."""
    known = dict(memory.histories)
    sitting = {item.key for item in (*docket.items, docket.review) if item.subject not in docket.deleted}
    for key in sorted(known.keys() - sitting):
        (subject, council_type), history = key.split("/"), known[key]
        council = council_named(council_type)
        # Checks run afresh in whichever council sits.
        for entry in [entry for entry in history.findings if entry.open and not entry.finding.check]:
            if _is_on_code(entry, council, subject, docket):
                heirs = [] if _was_on_merged_work(entry, history, docket) else [docket.review]
            elif subject not in docket.epics:
                heirs = _heirs(entry, council, docket, known)
            else:
                continue
            for heir in heirs:
                _give(entry, history, memory.histories.setdefault(heir.key, History()))
            if heirs:
                history.findings.remove(entry)
    review = memory.histories.get(docket.review.key, History())
    if docket.needs_reading and docket.review not in docket.items and any(e.open for e in review.findings):
        docket.items.append(docket.review)


def _is_on_code(entry: Remembered, council: Council, subject: str, docket: Docket) -> bool:
    path = entry.finding.path
    if not council.judges_change or is_harness_data(path):
        return False
    return path not in docket.documents(subject, council)


def _was_on_merged_work(entry: Remembered, history: History, docket: Docket) -> bool:
    """The council read that file as part of the epic, and the pull request itself leaves it alone."""
    path, change, then = entry.finding.path, docket.change, history.snapshots.get(entry.raised_on)
    blob = change.tree.blob_id(path)
    return bool(then and path in then.lines and blob and blob == change.base_tree.blob_id(path))


def _heirs(entry: Remembered, council: Council, docket: Docket, known: Collection[str]) -> list[Item]:
    """Whichever spec has the file now, or else the quote. If both have gone, whichever is new."""
    path, quote = entry.finding.path, plain(entry.finding.quote)
    shown = [
        (item, docket.documents(item.subject, item.council))
        for item in docket.items
        if item.epic_id
        and item.epic_id not in docket.deleted
        and item.council.judges_change == council.judges_change
    ]
    heirs = [item for item, texts in shown if path in texts]
    if not heirs and docket.change.tree.blob_id(path) is None:
        heirs = [item for item, texts in shown if any(quote in plain(text) for text in texts.values())]
        heirs = heirs or [item for item, _ in shown if item.key not in known]
    return [item for item in heirs if item.council is council] or heirs


def _give(entry: Remembered, source: History, heir: History) -> None:
    name = entry.finding.id
    heir.findings = [*(kept for kept in heir.findings if kept.finding.id != name), entry]
    if entry.raised_on in source.snapshots:
        heir.snapshots[entry.raised_on] = source.snapshots[entry.raised_on]
