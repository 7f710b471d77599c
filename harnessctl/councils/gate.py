"""Is there a fresh, passing verdict? No model is called."""

from collections.abc import Iterator
from contextlib import suppress

from harnessctl.councils.case import open_case
from harnessctl.councils.convening import Escalated
from harnessctl.councils.earlier import earlier_verdicts
from harnessctl.councils.ledger import VERDICT, Ledger
from harnessctl.councils.venue import Venue
from harnessctl.dossier.change import NoChange
from harnessctl.records.errors import IncompleteError
from harnessctl.records.verdicts import Verdict
from harnessctl.workspace.git import Repository


class Stale(IncompleteError):
    """There is a verdict, but on other content or by another standard."""


def standing_verdict(venue: Venue) -> Verdict:
    """The verdict on the present content, passing or not. Raises if there is none to believe."""
    ledger, path = Ledger(venue), venue.path(VERDICT)
    rerun = f"Run `harnessctl council {venue.council.type} {venue.epic_id}`"
    if ledger.history().escalated:
        raise Escalated(venue)
    verdict = ledger.trusted_verdict()
    if verdict is None:
        if ledger.verdict_in(venue.local.files):
            cause = "This verdict was not made by this pipeline and is not at the policy ref"
            raise IncompleteError(cause, f"{rerun} in the pipeline, or pass --policy-ref.", path)
        exists = venue.local.files.read(path) is not None
        cause = (
            "This verdict has no digest, so what it judged is unknown" if exists else "There is no verdict"
        )
        raise IncompleteError(cause, f"{rerun}.", path)
    if verdict.passed and not verdict.override:
        if verdict.engine == "rules" and venue.policy.engine != "rules":
            remedy = f'{rerun} with a model, or set engine = "rules" in policy.'
            raise IncompleteError(
                "No model reviewed this, and policy does not accept the checks alone", remedy, path
            )
        if (
            verdict.blocking_findings
            or not verdict.reviewers
            or any(seat.problem for seat in verdict.reviewers)
        ):
            raise IncompleteError("The verdict passes although its seats did not", f"{rerun}.", path)
    if verdict.digest not in _present_digests(venue, verdict):
        cause = "The verdict is stale: the content or the standard has changed since it was made"
        raise Stale(cause, f"{rerun} again.", path)
    if verdict.council_type == "release_council" and verdict.passed and not verdict.override:
        _require_acceptance(venue, verdict)
    return verdict


def _require_acceptance(venue: Venue, release: Verdict) -> None:
    """`aggregate` takes votes as they are, so it can pass a release that was never accepted."""
    acceptance = earlier_verdicts(venue, release.engine, Ledger(venue).waivers()).get("acceptance_council")
    if not (acceptance and acceptance.passed):
        remedy = f"Run or aggregate acceptance_council on {venue.epic_id}, then the release council."
        raise IncompleteError("The release votes pass, but there is no passing acceptance verdict", remedy)


def _present_digests(venue: Venue, verdict: Verdict) -> Iterator[str]:
    """From the verdict's own base, then from today's: a rebase moves the base and keeps the change."""
    if verdict.base and venue.options.base is None and venue.local.in_git:
        repository = Repository(venue.local.root)
        if verdict.base == repository.empty_tree or repository.commit(verdict.base):
            with suppress(NoChange):
                yield open_case(venue, judged_from=verdict.base, recorded=verdict).digest
    yield open_case(venue, needs_change=False, recorded=verdict).digest
