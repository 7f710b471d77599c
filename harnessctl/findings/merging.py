"""Telling when two findings are about the same thing, and giving each an id. Pure."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable

from harnessctl.records.base import fingerprint
from harnessctl.records.findings import Finding, rank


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
    """Of two in one place: a seat that reports it twice, in different words, means two defects."""
    return first.title == second.title or set(first.roles).isdisjoint(second.roles)


class Places:
    """Findings by where they are, so that each is compared with its neighbours and not with all."""

    def __init__(self, findings: Iterable[Finding] = ()) -> None:
        self.findings: list[Finding] = []
        self._positions: dict[tuple[str, int | str], list[int]] = defaultdict(list)
        for finding in findings:
            self.add(finding)

    def add(self, finding: Finding) -> None:
        for spot in _spots(finding):
            self._positions[spot].append(len(self.findings))
        self.findings.append(finding)

    def shared_with(self, finding: Finding) -> list[int]:
        """The positions in `findings`, in order, of those in the same place."""
        near = {position for spot in _spots(finding) for position in self._positions.get(spot, ())}
        return [position for position in sorted(near) if same_place(self.findings[position], finding)]


def _spots(finding: Finding) -> list[tuple[str, int | str]]:
    """Two findings in the same place have one of these in common."""
    return [(finding.path, line) for line in finding.lines] or [(finding.path, finding.title)]


def merged(findings: Iterable[Finding], alike: Callable[[Finding, Finding], bool]) -> list[Finding]:
    """One finding for each defect, crediting every seat. The first of each group keeps its id and words.

    `alike` is asked only about findings in the same place.
    """
    by_path: dict[str, Places] = defaultdict(Places)
    for finding in findings:
        places = by_path[finding.path]
        kept = places.findings
        index = next((index for index in places.shared_with(finding) if alike(kept[index], finding)), None)
        if index is None:
            places.add(finding)
        else:
            kept[index] = absorb(kept[index], finding)
    return [finding for places in by_path.values() for finding in places.findings]


def absorb(kept: Finding, duplicate: Finding) -> Finding:
    """No claim is dropped: two seats can mean different defects by one line. The weightier one decides."""
    claims = [*kept.other_claims, _claim(duplicate), *duplicate.other_claims]
    weightier = max(kept, duplicate, key=lambda finding: (finding.counts, rank(finding.severity)))
    proofs = [each.proof for each in (weightier, kept, duplicate) if each.proof]
    criteria = list(dict.fromkeys([*kept.criteria, *duplicate.criteria]))
    return kept.model_copy(
        update={
            **{name: getattr(weightier, name) for name in ("severity", "weight", "follow_up")},
            "proof": next((p for p in proofs if p.is_reproduced), next(iter(proofs), None)),
            "roles": list(dict.fromkeys([*kept.roles, *duplicate.roles])),
            "other_claims": [claim for claim in dict.fromkeys(claims) if claim != _claim(kept)],
            "criterion": next(iter(criteria), None),
            "other_criteria": criteria[1:],
        }
    )


def joined(
    findings: Iterable[Finding], pairs: Iterable[tuple[str, str]], followed: Collection[str]
) -> list[Finding]:
    """One finding for each pair of ids that are the same defect. It keeps the place that has to change.

    The ledger answers for each of the `followed`, so none of those goes into another.
    """
    by_id = {finding.id: finding for finding in findings}
    order = {
        name: (name not in followed, bool(found.criterion), not found.counts, -rank(found.severity), name)
        for name, found in by_id.items()
        if found.stands and found.line
    }
    went_into: dict[str, str] = {}

    def home(name: str) -> str:
        while name in went_into:
            name = went_into[name]
        return name

    for pair in pairs:
        names = sorted({home(name) for name in pair if name in order}, key=order.__getitem__)
        if len(names) == 2 and names[1] not in followed:
            kept, other = by_id[names[0]], by_id.pop(names[1])
            # A later examiner must be able to find what this claim is about.
            if other.path != kept.path:
                other = other.model_copy(update={"title": f"{other.title} (in {other.path})"})
            by_id[kept.id], went_into[other.id] = absorb(kept, other), kept.id
    return list(by_id.values())


def identified(findings: Iterable[Finding]) -> list[Finding]:
    """Ids come from the place and not the wording, so they survive shifted lines and rewording."""
    findings = list(findings)
    used = {finding.id for finding in findings}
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
    return sorted(
        findings, key=lambda f: (not f.stands, not f.counts, -rank(f.severity), f.path, f.line or 0, f.title)
    )


def _claim(finding: Finding) -> str:
    return f"{finding.title}: {finding.explanation}" if finding.explanation else finding.title
