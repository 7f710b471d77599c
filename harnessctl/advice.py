"""Deliberations and decision records, as `harnessctl.api` offers them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date, timedelta
from pathlib import Path
from typing import get_args

from harnessctl.deliberation.archive import Archive
from harnessctl.deliberation.runner import DeliberationRunner, Seating
from harnessctl.deliberation.statuses import accept, page_of, reject
from harnessctl.documents.decision_page import DecisionPage
from harnessctl.documents.decisions import StoredDecision
from harnessctl.engines.interface import Progress, no_progress
from harnessctl.forges.identity import current_user
from harnessctl.personas.access import ModelAccess
from harnessctl.records.decisions import Decision, FollowUp, FollowUpKind, Outcome, Urgency
from harnessctl.records.errors import HarnessError, one_of
from harnessctl.reports.decisions.pages import (
    addition_markdown,
    decision_markdown,
    page_markdown,
    with_ruling,
)
from harnessctl.scope.options import Options
from harnessctl.secrets.masking import Masker
from harnessctl.workspace.epics import resolve_epic
from harnessctl.workspace.policy.loading import load_policy
from harnessctl.workspace.root import Workspace, find_workspace

Context = str | Path | Sequence[str | Path]
DEFAULTS = Options()
LOOK_BACK_DAYS = 30


def convene_council(
    topic: str,
    context: Context = (),
    constraints: Sequence[str] = (),
    urgency: Urgency = "medium",
    options: Options = DEFAULTS,
    *,
    success: Sequence[str] = (),
    members: Sequence[str] = (),
    advisors: Sequence[str] = (),
    quick: str | None = None,
    epic: str | None = None,
    look_back_days: int = LOOK_BACK_DAYS,
    look_up: bool = True,
    dry_run: bool = False,
    progress: Progress = no_progress,
) -> Decision:
    """Deliberates and writes a record. In `context`, a `str` is text and a `Path` names files.

    If a speaker is missing, the result is not `complete` and nothing is written.
    A dry run calls no model, and its `usage` is an estimate.
    """
    urgency = one_of(get_args(Urgency), urgency, "urgency")
    workspace = _workspace(options)
    texts, files = _split(context, options)
    result = Decision(
        question=topic.strip(),
        epic_id=None if epic is None else resolve_epic(workspace, epic),
        convened_by=current_user(workspace),
        urgency=urgency,
        context=texts,
        constraints=_texts(constraints),
        success_criteria=_texts(success),
        look_back_on=date.today() + timedelta(days=look_back_days),
    )
    runner = _runner(workspace, options, progress, look_up)
    run = runner.estimate if dry_run else runner.deliberate
    run(result, files, Seating(_texts(members), _texts(advisors), quick))
    if result.complete:
        _archive(workspace).add(result, page_markdown, decision_markdown)
    return result


def decisions(options: Options = DEFAULTS) -> list[Decision]:
    """Every decision record, oldest first. One that people wrote has no participants."""
    return _archive(_workspace(options)).all()


def decision(name: str, options: Options = DEFAULTS) -> Decision:
    """One record, by its number, any unique part of its id, or the path in `Vote.record`."""
    archive = _archive(_workspace(options))
    return archive.of_seat(name) or archive.load(archive.find(name))


def accept_decision(name: str, supersedes: Sequence[str] = (), options: Options = DEFAULTS) -> Decision:
    """From now on it binds every council, and those that it supersedes do not."""
    with _editing(name, options) as (archive, stored):
        accept(archive, stored, [archive.find(old) for old in _texts(supersedes)])
    return decision(stored.path, options)


def reject_decision(name: str, options: Options = DEFAULTS) -> Decision:
    with _editing(name, options) as (archive, stored):
        reject(archive, stored)
    return decision(stored.path, options)


def follow_up(
    name: str,
    kind: FollowUpKind,
    text: str = "",
    options: Options = DEFAULTS,
    *,
    speaker: str = "",
    context: Context = (),
    look_up: bool = True,
    progress: Progress = no_progress,
) -> Decision:
    """Reopens a deliberation and adds to its transcript. `speaker` is whom to `ask` or `add`."""
    kind = one_of(get_args(FollowUpKind), kind, "kind of follow-up")
    workspace, (texts, files) = _workspace(options), _split(context, options)
    with _editing(name, options) as (archive, stored):
        record = _debated(archive, stored)
        if kind == "ruling" and record.status != "proposed":
            remedy = f"Deliberate again, and accept the new record with --supersedes {record.id}."
            raise HarnessError(
                f"A model cannot rewrite a decision that is {record.status}", remedy, stored.path
            )
        entry = FollowUp(kind=kind, prompt="\n\n".join(_texts(text) + texts), by=current_user(workspace))
        _runner(workspace, options, progress, look_up).follow_up(record, entry, speaker, files)
        record.follow_ups.append(entry)
        if entry.replaced:
            # Read again, because someone may have edited the page while the model was at work.
            page, entry.replaced_text = with_ruling(
                DecisionPage(stored.path, archive.read(stored.path)), record
            )
            archive.write(stored.path, page)
        archive.save(stored, record)
        archive.append(record.transcript or stored.path, addition_markdown(record, entry))
    return record


def record_outcome(
    name: str, happened: str, lessons: Sequence[str] = (), options: Options = DEFAULTS
) -> Decision:
    """Adds what really happened to a record. Calls no model."""
    if not happened.strip():
        raise HarnessError("The outcome is empty", "Say what happened.")
    workspace = _workspace(options)
    first, *rest = map(Masker(workspace.state_dir).mask, _texts([happened, *_texts(lessons)]))
    with _editing(name, options) as (archive, stored):
        record = _debated(archive, stored)
        record.outcomes.append(outcome := Outcome(happened=first, lessons=rest, by=current_user(workspace)))
        archive.save(stored, record)
        archive.append(stored.path, addition_markdown(record, outcome))
    return record


@contextmanager
def _editing(name: str, options: Options) -> Iterator[tuple[Archive, StoredDecision]]:
    """Locked throughout, or two speakers who join at once would be given one label."""
    workspace = _workspace(options)
    archive = _archive(workspace)
    with workspace.lock(f"decision {(path := archive.find(name).path)}"):
        yield archive, archive.find(path)


def _debated(archive: Archive, stored: StoredDecision) -> Decision:
    if not stored.debate:
        remedy = "Edit it yourself, or run `harnessctl deliberate` on the question."
        raise HarnessError("This record did not come from a deliberation", remedy, stored.path)
    page_of(stored)
    return archive.load(stored)


def _split(context: Context, options: Options) -> tuple[list[str], list[Path]]:
    items = [context] if isinstance(context, str | Path) else context
    files = [Path(options.directory, item) for item in items if isinstance(item, Path)]
    return _texts([item for item in items if isinstance(item, str)]), files


def _workspace(options: Options) -> Workspace:
    return find_workspace(options.directory, required=False)


def _archive(workspace: Workspace) -> Archive:
    return Archive(workspace, load_policy(workspace))


def _runner(workspace: Workspace, options: Options, progress: Progress, look_up: bool) -> DeliberationRunner:
    access = ModelAccess(workspace, options.engine, options.model, options.fresh)
    return DeliberationRunner(access, progress, look_up=look_up)


def _texts(given: Sequence[str]) -> list[str]:
    """A lone string is one item, not a sequence of letters."""
    return [text.strip() for text in ([given] if isinstance(given, str) else given) if text.strip()]
