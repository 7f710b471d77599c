"""What a person's override covers."""

from collections.abc import Sequence

from harnessctl.councils.case import Case, secrets_in
from harnessctl.councils.failed_tests import tests_of
from harnessctl.dossier.model import Dossier
from harnessctl.findings.history import Blocker
from harnessctl.findings.merging import identified
from harnessctl.findings.waiving import Waiving
from harnessctl.ledger.entries import Ballot, Overridden, exact_now, exact_time
from harnessctl.records.evidence import FAILING_TEST
from harnessctl.records.verdicts import Override
from harnessctl.scope.approvers import refusal
from harnessctl.scope.model import Scope


def record_override(
    case: Case, given: Override, *, is_blanket: bool, commented_at: str | None = None
) -> None:
    """A comment may be obeyed long after it was written, by a job with other test results."""
    owed, decided_at = case.owed, min(exact_now(), exact_time(commented_at or exact_now()))
    known = (each for each in owed.blockers if each.state != "fixed" and each.raised[0].at < decided_at)
    reported = set() if commented_at else _failing(case.dossier, owed.waiving)
    was_shown = not commented_at or any(
        run.head == owed.head and run.at < decided_at for run in owed.loop.runs
    )
    entry = Overridden(
        topic=owed.content,
        council=owed.council.type,
        epic_id=owed.epic_id,
        standard=owed.standard,
        override=given,
        is_blanket=is_blanket,
        decided_at=decided_at,
        secrets=sorted(secrets_in(case.dossier)) if was_shown else [],
        failed_tests=sorted(reported.union(tests_of(each.finding for each in known))),
    )
    case.scope.ledger.add(entry)


def override_of(
    scope: Scope,
    dossier: Dossier,
    epic_id: str | None,
    content: str,
    standard: str,
    blockers: Sequence[Blocker],
    waiving: Waiving,
) -> Override | None:
    council = dossier.council.type
    given = [
        entry
        for entry in scope.ledger.about(content, Overridden)
        if (entry.council, entry.epic_id) == (council, epic_id) and entry.standard in (None, standard)
    ]
    if given:
        # The same content can come with other commits, and on a tree where other tests fail.
        present, failing = secrets_in(dossier), _failing(dossier, waiving)
        given = [entry for entry in given if present.issubset(entry.secrets)]
        given = [e for e in given if e.failed_tests is None or failing.issubset(e.failed_tests)]
        # Nobody can have decided on a blocker that had not been found.
        found = max((each.raised[0].at for each in blockers if _is_in(each, content)), default="")
        given = [entry for entry in given if entry.decided_at is None or found < entry.decided_at]
        # A laptop does not know who opened the pull request.
        given = [entry for entry in given if not refusal(scope, "override", entry.override.by)]
    is_release = council == "release_council"
    # Only an override of the release council, given by name, releases what nobody has read.
    if given and scope.is_releasing and (is_release or not epic_id):
        readings = (
            ballot.at
            for ballot in scope.ledger.about(content, Ballot)
            if (ballot.engine != "rules" or scope.accepts_rules) and all(v.answered for v in ballot.votes)
        )
        first_read = next(readings, None)
        given = [e for e in given if (is_release and not e.is_blanket) or (first_read and first_read < e.at)]
    return given[-1].override if given else None


def _is_in(blocker: Blocker, content: str) -> bool:
    """A check's blocker follows no text. Failed tests go by their names."""
    if blocker.finding.check in (None, FAILING_TEST):
        return blocker.state == "held"
    return blocker.was_upheld_on(content)


def _failing(dossier: Dossier, waiving: Waiving) -> set[str]:
    from harnessctl.reviewers import checks

    (failures,) = checks.run_checks(dossier, [""], [checks.FAILING_TEST]).values()
    return set(tests_of(each for each in identified(failures) if waiving.applied(each).stands))
