"""Sharing a change out among the projects of a monorepo, so that each file is reviewed by its nearest."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import reduce
from operator import add

from harnessctl.changes.change import Change
from harnessctl.changes.delta import deltas_between, paths_in
from harnessctl.changes.versions import committed
from harnessctl.councils.case import Case
from harnessctl.councils.opening import open_case
from harnessctl.councils.run import run_lock
from harnessctl.findings.marks import day_marks
from harnessctl.ledger.entries import Judged, Raised
from harnessctl.records.councils import ACCEPTANCE
from harnessctl.records.errors import HarnessError
from harnessctl.records.findings import worst
from harnessctl.records.text import one_line
from harnessctl.records.verdicts import Verdict, worst_code
from harnessctl.scope.model import Scope, subject_topic
from harnessctl.scope.position import DEFAULT_BRANCH
from harnessctl.scope.projects import nearest
from harnessctl.workspace.own_files import is_harness_data
from harnessctl.workspace.root import HARNESS_FOLDER

_TAGS_IN_A_ROW = 20
_JOINED = (
    *("reviewers", "blocking_findings", "advisory_findings", "fixed_findings"),
    *("files", "problems", "unapproved", "notices"),
)


def shares(scope: Scope, since: str | None = None) -> list[Scope]:
    """Each changed project below the scope's folder, then the scope itself with whatever is left.

    `since` is a further commit from which a project counts as changed.
    """
    if not (below := _below(scope)):
        return [scope]
    span = scope.bases.range()
    changes = [scope.change(base) for base in {span.base, span.required, since or span.base}]
    paths = {path for change in changes for path in _touched(change)}
    changed = _owners(scope, [*paths, *changes[0].untracked]) & below
    changed |= {name for name in below - changed if _is_tested_on(scope, name, paths)}
    changed |= _with_blockers(scope, below, str(span.checked_until)) if span.covers_landed else set()
    if changed and span.complete:
        # Or the next run would start after these changes, and not come back to a project that failed.
        scope.passes.record_start(span.required, is_earlier=False)
    inner = [scope.within(name, span.required) for name in sorted(changed)]
    return [*inner, replace(scope, left_to=frozenset(below))]


def reviewed_shares(scope: Scope) -> list[Scope]:
    """Those that get a `review`: the scope itself only if something is left for it."""
    *inner, own = shares(scope)
    return [*inner, own] if not inner or has_share(own) else inner


def _with_blockers(scope: Scope, below: set[str], since: str) -> set[str]:
    """A blocker can be found elsewhere, in code that has landed and does not change."""

    def last_run(project: str) -> Judged | None:
        home = replace(scope.local, harness=project + HARNESS_FOLDER)
        runs = scope.ledger.about(subject_topic(home, DEFAULT_BRANCH), Judged, last=_TAGS_IN_A_ROW)
        return next((run for run in reversed(runs) if not run.on_tag), None)

    names = {name for each in scope.ledger.marked("blockers", day_marks(since)).values() for name in each}
    paths = (entry.finding.path for name in names for entry in scope.ledger.about(name, Raised))
    # One that it still follows may have a waiver that runs out.
    unsettled = {name for name in below if (run := last_run(name)) and (run.followed or not run.passed)}
    return (_owners(scope, paths) & below) | unsettled


def has_share(scope: Scope) -> bool:
    """The default branch is always judged, since its pass is what moves the required base on."""
    span = scope.bases.range()
    changes = [replace(scope, left_to=frozenset()).change(base) for base in {span.base, span.required}]
    paths = {path for change in changes for path in (*_touched(change), *change.untracked)}
    return span.covers_landed or any(map(scope.covers, paths)) or _is_tested_on(scope, scope.project, paths)


def _is_tested_on(scope: Scope, project: str, paths: Iterable[str]) -> bool:
    """Its tests answer for all that a run in its folder would: inner projects, and files in none."""
    code = (path for path in paths if not is_harness_data(path))
    if not any(path.startswith(project) or nearest(scope.projects, path) is None for path in code):
        return False
    proof = scope.within(project).policy.proof
    return bool(proof and proof.test)


def _touched(change: Change) -> Iterator[str]:
    """A file that a later commit took out again may have held a secret."""
    yield from paths_in(change.deltas)
    yield from (version.path for version in committed(change))


def left_alone(scope: Scope, base: str) -> list[str]:
    """A notice of the changed projects that a run in one folder does not judge."""
    deltas = deltas_between(base, scope.position.tree) if scope.project and scope.projects else ()
    paths = (path for path in paths_in(deltas) if not scope.covers(path))
    names = one_line(", ".join(name or "the top" for name in sorted(_owners(scope, paths))), 300)
    return [f"This run is for {scope.project}, and does not judge the changes in {names}."] * bool(names)


def only_reports(scope: Scope) -> bool:
    """Whether nothing in this run enforces, so that a run that cannot finish may exit 0."""
    if scope.report_only_flag or not scope.report_only:
        return scope.report_only
    try:
        return all(scope.within(name).report_only for name in _below(scope))
    except HarnessError:
        return False


def not_vouching(case: Case) -> Case:
    """Its pass must not stand for the whole default branch, some of which has just been refused."""
    span = case.owed.range and replace(case.owed.range, covers_landed=False)
    return replace(case, owed=replace(case.owed, range=span))


def review_each(scope: Scope, act: Callable[[Case], Verdict], *, needs_change: bool = True) -> Verdict:
    """Acts on each project's `review`. The word is that of the worst, and the findings are those of all."""
    reviewed = reviewed_shares(scope)
    is_alone = reviewed[0].project == scope.project
    verdicts: list[Verdict] = []
    for share in reviewed:
        with run_lock(share, ACCEPTANCE, None):
            case = open_case(share, ACCEPTANCE, None, needs_change=needs_change and is_alone)
            all_passed = all(verdict.passed and not verdict.override for verdict in verdicts)
            verdicts.append(labelled(act(case if all_passed else not_vouching(case)), share))
    verdict = verdicts[0] if is_alone else _together(verdicts)
    notices = left_alone(scope, verdict.base) if verdict.base else []
    return verdict.model_copy(update={"notices": [*verdict.notices, *notices]})


def labelled(verdict: Verdict, scope: Scope) -> Verdict:
    return verdict.model_copy(update={"project": scope.project})


def _together(verdicts: Sequence[Verdict]) -> Verdict:
    # A project that only reports must not speak for one that stops the change.
    counting = [verdict for verdict in verdicts if not (verdict.passed or verdict.report_only)] or verdicts
    code = worst_code([verdict.exit_code() for verdict in counting])
    # Among passes, one that no model gave shows first.
    deciding = max(
        (verdict for verdict in counting if verdict.exit_code() is code),
        key=lambda verdict: (verdict.override is not None, bool(verdict.files), verdict.engine == "rules"),
    )
    if len(shown := [verdict for verdict in verdicts if verdict.files or verdict is deciding]) == 1:
        return deciding
    joined = {name: [item for verdict in shown for item in getattr(verdict, name)] for name in _JOINED}
    words = ", ".join(f"{verdict.project or 'the top'} {verdict.verdict}" for verdict in shown)
    return deciding.model_copy(
        update={
            **joined,
            "project": "",
            "notices": [f"By project: {words}.", *dict.fromkeys(joined["notices"])],
            "severity": worst(verdict.severity for verdict in shown),
            "usage": reduce(add, (verdict.usage for verdict in shown)),
            "replayed": all(verdict.replayed for verdict in shown),
        }
    )


def _below(scope: Scope) -> set[str]:
    return {name for name in scope.projects if name.startswith(scope.project)} - {scope.project}


def _owners(scope: Scope, paths: Iterable[str]) -> set[str]:
    return {nearest(scope.projects, path) or "" for path in paths}
