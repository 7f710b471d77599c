"""Which findings a waiver covers."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

from harnessctl.findings.merging import Places, identified
from harnessctl.findings.texts import Texts, line_hashes, relocated
from harnessctl.records.councils import COUNCILS, Council
from harnessctl.records.findings import Finding, Waiver, rank
from harnessctl.specs.linked_sources import archived_folders


class Waiving:
    def __init__(self, waivers: Sequence[Waiver], council: Council, texts: Texts) -> None:
        self.waivers = waivers
        self._council = council
        self._all = waivers = [*waivers, *_after_archiving(waivers, texts)]
        # Positions in `_all`, since the first that covers a finding is the one that is named.
        self._by_id: dict[str, list[int]] = defaultdict(list)
        self._by_path: dict[str, list[int]] = defaultdict(list)
        self._by_complaint: dict[tuple[object, ...], list[int]] = defaultdict(list)
        self._places: dict[str, Places] = {}
        self._now = cache(lambda position: relocated(waivers[position].finding, texts))
        for position, waiver in enumerate(waivers):
            self._by_id[waiver.finding.id].append(position)
            if not waiver.finding.check:
                self._by_path[waiver.finding.path].append(position)
            elif waiver.finding.surroundings and waiver.finding.copies == 1:
                self._by_complaint[_complaint(waiver.finding)].append(position)

    def applied(self, finding: Finding) -> Finding:
        """Demoted if a waiver covers it. A waiver also covers rewordings of its place."""
        if not finding.stands:
            return finding
        nearby = self._by_complaint[_complaint(finding)] if finding.check else self._in_its_place(finding)
        for position in sorted({*self._by_id[finding.id], *nearby}):
            waiver = self._all[position]
            then = waiver.finding
            if finding.id in waiver.apart_from or not self._asks_no_more(finding, waiver):
                continue
            # With a further copy of the quote in the file, a claim may be about the copy.
            was_copied = bool(then.copies or not then.check) and self._now(position).copies > then.copies
            if _was_seen(finding, then) and not was_copied:
                return finding.model_copy(update={"demoted": waiver.note, "waived": True})
        return finding

    def _asks_no_more(self, finding: Finding, waiver: Waiver) -> bool:
        then = waiver.finding
        if self._council.judges_change and not COUNCILS[waiver.council_type].judges_change:
            # To accept how a requirement is worded is not to accept that the code fails it.
            if finding.title != then.title:
                return False
            if then.check:  # A check may rate the same gap higher once the work is built.
                return True
        return rank(finding.severity) <= rank(then.severity) and set(finding.criteria) <= set(then.criteria)

    def _in_its_place(self, finding: Finding) -> list[int]:
        positions = self._by_path[finding.path]
        if finding.path not in self._places:
            self._places[finding.path] = Places(map(self._now, positions))
        return [positions[index] for index in self._places[finding.path].shared_with(finding)]


def _after_archiving(waivers: Sequence[Waiver], texts: Texts) -> Iterator[Waiver]:
    """Those on a spec that has since been archived, as they would be given there."""
    for folder, original in archived_folders(texts.documents).items():
        for waiver in (each for each in waivers if each.finding.path.startswith(f"{original}/")):
            place = {"id": "", "path": folder + waiver.finding.path.removeprefix(original)}
            (finding,) = identified([waiver.finding.model_copy(update=place)])
            yield waiver.model_copy(update={"finding": finding})


def _complaint(finding: Finding) -> tuple[object, ...]:
    """Complaints about one line have ids by their order, which changes when one of them is mended."""
    return finding.path, finding.check, finding.quote, finding.surroundings


def _was_seen(finding: Finding, then: Finding) -> bool:
    """Code added to a waived line or beside it is not what the person accepted, nor is another complaint."""
    seen = set(then.surroundings.split())
    if finding.check:
        return not seen or seen.issuperset(finding.surroundings.split())
    return seen.issuperset(line_hashes(finding.quoted_lines))
