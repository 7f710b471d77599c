"""Telling when two findings are about the same thing, and giving each an id. Pure."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from harnessctl.records.base import fingerprint
from harnessctl.records.findings import Finding, rank, worst


def plain(quote: str) -> str:
    return "".join(quote.split())


def same_place(first: Finding, second: Finding) -> bool:
    """Whether their quotes overlap. A check's finding is only ever the same as that check's."""
    if (first.path, first.side, first.check) != (second.path, second.side, second.check):
        return False
    if first.check or not (first.line and first.quote and second.line and second.quote):
        return (plain(first.quote), first.title, first.line) == (
            plain(second.quote),
            second.title,
            second.line,
        )
    return first.line in second.lines or second.line in first.lines


def duplicates(first: Finding, second: Finding) -> bool:
    """A seat that reports one place twice, in different words, means two defects."""
    return (first.title == second.title or set(first.roles).isdisjoint(second.roles)) and same_place(
        first, second
    )


def merged(findings: Iterable[Finding], alike: Callable[[Finding, Finding], bool]) -> list[Finding]:
    """One finding for each defect, crediting every seat. The first of each group keeps its id and words."""
    by_path: dict[str, list[Finding]] = defaultdict(list)
    for finding in findings:
        kept = by_path[finding.path]
        index = next((index for index, other in enumerate(kept) if alike(other, finding)), None)
        if index is None:
            kept.append(finding)
        else:
            kept[index] = absorb(kept[index], finding)
    return [finding for kept in by_path.values() for finding in kept]


def absorb(kept: Finding, duplicate: Finding) -> Finding:
    """No claim is dropped: two seats can mean different defects by one line."""
    claims = [*kept.other_claims, _claim(duplicate), *duplicate.other_claims]
    return kept.model_copy(
        update={
            "severity": worst([kept.severity, duplicate.severity]),
            "roles": list(dict.fromkeys([*kept.roles, *duplicate.roles])),
            "other_claims": [claim for claim in dict.fromkeys(claims) if claim != _claim(kept)],
            "criterion": kept.criterion or duplicate.criterion,
        }
    )


def identified(findings: Iterable[Finding], taken: Iterable[str] = ()) -> list[Finding]:
    """Ids come from the place and not the wording, so they survive shifted lines and rewording."""
    findings = list(findings)
    used = {*taken, *(finding.id for finding in findings)}
    named = []
    for finding in findings:
        name, twin = finding.id, 0
        while not name or (not finding.id and name in used):
            name = (
                "F-"
                + fingerprint(finding.path, plain(finding.quote) or finding.title, finding.check, twin)[:8]
            )
            twin += 1
        used.add(name)
        named.append(finding.model_copy(update={"id": name}))
    return named


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda f: (not f.stands, -rank(f.severity), f.path, f.line or 0, f.title))


def _claim(finding: Finding) -> str:
    return f"{finding.title}: {finding.explanation}" if finding.explanation else finding.title
