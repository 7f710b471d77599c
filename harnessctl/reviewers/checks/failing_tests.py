"""A test that fails in the JUnit reports given to the council."""

from collections.abc import Iterator

from harnessctl.documents.evidence import result_line
from harnessctl.dossier.model import Dossier
from harnessctl.records.base import fingerprint
from harnessctl.records.evidence import LISTED_FAILURES, name_for_unlisted
from harnessctl.records.findings import Finding
from harnessctl.records.text import first_few
from harnessctl.reviewers.checks.reporting import finding
from harnessctl.specs.plan import Place

_REMEDY = (
    "Mend the code or the test and run again. "
    "If it failed in a report, give `review` or `next` a new one with --junit."
)


def failing_tests(dossier: Dossier) -> Iterator[Finding]:
    failed = [test for test in dossier.evidence if test.status == "failed"]
    for test in failed[:LISTED_FAILURES]:
        place = Place(path=test.path, quote=result_line(test))
        found = finding("high", f"The test {test.name} fails", place, test.message, _REMEDY)
        yield found.model_copy(update={"surroundings": fingerprint(test.kind_of_failure)[:8]})
    if rest := [test.name for test in failed[LISTED_FAILURES:]]:
        place = Place(path="", quote=f"{len(rest)} {name_for_unlisted(rest)}")
        yield finding("high", f"{len(rest)} more tests fail", place, first_few(rest), _REMEDY)
