"""Which findings a waiver covers. Pure."""

from collections.abc import Callable, Iterable

from harnessctl.councils.merging import plain, same_place
from harnessctl.records.base import fingerprint
from harnessctl.records.findings import Finding, Waiver, rank


def waived(
    finding: Finding, waivers: Iterable[Waiver], relocated: Callable[[Finding], Finding] | None = None
) -> Finding:
    """Demoted if a waiver covers it. With `relocated`, a waiver also covers rewordings of the same place."""
    for waiver in waivers if finding.stands else ():
        then = waiver.finding
        is_nearby = not then.check and then.path == finding.path
        is_same = then.id == finding.id or (is_nearby and relocated and same_place(relocated(then), finding))
        if is_same and rank(finding.severity) <= rank(then.severity) and _was_seen(finding, then):
            return finding.model_copy(update={"demoted": waiver.note, "waived": True})
    return finding


def line_hashes(lines: Iterable[str]) -> list[str]:
    return [fingerprint(plain(line))[:8] for line in lines if line.strip()]


def _was_seen(finding: Finding, then: Finding) -> bool:
    """Code added to a waived line, or beside it, is not what the person accepted."""
    if finding.check:
        return True
    numbered = enumerate(finding.excerpt.split("\n"), finding.excerpt_line or 0)
    quoted = line_hashes(line for number, line in numbered if number in finding.lines)
    return set(quoted) <= set(then.surroundings.split())
