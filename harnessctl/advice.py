"""Deliberations and decision records, as `harnessctl.api` offers them."""

from collections.abc import Sequence
from datetime import date, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from harnessctl.councils.options import Options
from harnessctl.engines.interface import Progress
from harnessctl.records.decisions import Decision, FollowUp, FollowUpKind, Outcome, Urgency
from harnessctl.records.errors import HarnessError
from harnessctl.workspace.epics import resolve_epic
from harnessctl.workspace.identity import current_user
from harnessctl.workspace.policy import load_policy
from harnessctl.workspace.root import Workspace, find_workspace

if TYPE_CHECKING:
    from harnessctl.deliberation.archive import Archive
    from harnessctl.deliberation.clerk import Clerk

DEFAULTS = Options()
LOOK_BACK_DAYS = 30


def _quiet(name: str, state: str) -> None:
    pass


def convene_council(
    topic: str,
    context: str | Path | Sequence[str | Path] = (),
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
    progress: Progress = _quiet,
) -> Decision:
    """Deliberates and writes a record. In `context`, a `str` is text and a `Path` is a file.

    If a speaker is missing, the result is not `complete` and nothing is written.
    """
    from harnessctl.reports.decision_pages import decision_markdown

    _require_one_of(urgency, Urgency, "urgency")
    workspace = _workspace(options)
    items = [context] if isinstance(context, str | Path) else context
    result = Decision(
        question=topic.strip(),
        epic_id=None if epic is None else resolve_epic(workspace, epic),
        convened_by=current_user(workspace),
        urgency=urgency,
        context=_texts([item for item in items if isinstance(item, str)]),
        constraints=_texts(constraints),
        success_criteria=_texts(success),
        look_back_on=date.today() + timedelta(days=look_back_days),
    )
    files = [Path(options.directory, item) for item in items if isinstance(item, Path)]
    _clerk(workspace, options, progress).deliberate(result, files, _texts(members), _texts(advisors), quick)
    if result.complete:
        _archive(workspace).add(result, decision_markdown)
    return result


def decisions(options: Options = DEFAULTS) -> list[Decision]:
    """Every decision record, oldest first."""
    return _archive(_workspace(options)).all()


def decision(name: str, options: Options = DEFAULTS) -> Decision:
    """One record, by any unique part of its id, or by the path in `Vote.record`."""
    archive = _archive(_workspace(options))
    return archive.of_seat(name) or archive.find(name)


def follow_up(
    name: str,
    kind: FollowUpKind,
    text: str = "",
    options: Options = DEFAULTS,
    *,
    speaker: str = "",
    progress: Progress = _quiet,
) -> Decision:
    """Reopens a deliberation and adds to its record. `speaker` is whom to `ask` or `add`."""
    _require_one_of(kind, FollowUpKind, "kind of follow-up")
    workspace = _workspace(options)
    # Held throughout, or two speakers who join at once would be given one label.
    with workspace.lock(f"follow-up {(found := _archive(workspace).find(name).id)}"):
        entry = FollowUp(kind=kind, prompt="".join(_texts(text)), by=current_user(workspace))
        _clerk(workspace, options, progress).follow_up(_archive(workspace).find(found), entry, speaker)
        return _amend(workspace, found, entry)


def record_outcome(
    name: str, happened: str, lessons: Sequence[str] = (), options: Options = DEFAULTS
) -> Decision:
    """Adds what really happened to a record. Calls no model."""
    from harnessctl.secrets.masking import Masker

    if not happened.strip():
        raise HarnessError("The outcome is empty", "Say what happened.")
    workspace = _workspace(options)
    first, *rest = map(Masker(workspace.state_dir).mask, _texts([happened, *_texts(lessons)]))
    return _amend(workspace, name, Outcome(happened=first, lessons=rest, by=current_user(workspace)))


def _workspace(options: Options) -> Workspace:
    return find_workspace(Path(options.directory), required=False)


def _archive(workspace: Workspace) -> "Archive":
    from harnessctl.deliberation.archive import Archive

    return Archive(workspace, load_policy(workspace))


def _clerk(workspace: Workspace, options: Options, progress: Progress) -> "Clerk":
    from harnessctl.deliberation.clerk import Clerk

    policy = load_policy(workspace)
    choice = policy.choice(engine=options.engine, model=options.model)
    return Clerk(workspace, policy, choice, progress, fresh=options.fresh)


def _amend(workspace: Workspace, name: str, entry: FollowUp | Outcome) -> Decision:
    from harnessctl.reports.decision_pages import addition_markdown, decision_markdown

    return _archive(workspace).amend(name, entry, decision_markdown, addition_markdown)


def _texts(given: Sequence[str]) -> list[str]:
    """A lone string is one item, not a sequence of letters."""
    return [text.strip() for text in ([given] if isinstance(given, str) else given) if text.strip()]


def _require_one_of(word: str, words: object, what: str) -> None:
    if word not in get_args(words):
        raise HarnessError(f"There is no {what} {word!r}", f"Use one of: {', '.join(get_args(words))}.")
