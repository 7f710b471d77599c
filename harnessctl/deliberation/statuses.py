"""Accepting, rejecting and superseding. The status is written into the page, in the page's own form."""

import re
from collections.abc import Sequence

from harnessctl.deliberation.archive import Archive, link
from harnessctl.documents.decision_page import NUMBERED, DecisionPage
from harnessctl.documents.decisions import StoredDecision
from harnessctl.records.errors import HarnessError


def accept(archive: Archive, stored: StoredDecision, supersedes: Sequence[StoredDecision]) -> None:
    """Two accepted decisions that contradict each other would stop all work, so the old one must go."""
    page, old_pages = page_of(stored), [page_of(old) for old in supersedes]
    replaced = {old.path for old in old_pages}
    if page.path in replaced:
        raise HarnessError("A decision cannot supersede itself", "Name the older one.", page.path)
    synthesis = archive.load(stored).synthesis
    overturned = (
        {one.path for one in synthesis.earlier_decisions if one.effect == "overturns"} if synthesis else set()
    )
    for other in archive.all():
        if other.status == "accepted" and other.path in overturned - replaced:
            remedy = f"Add --supersedes {other.id}. If both can hold, set the status in the page yourself."
            raise HarnessError(f"This decision overturns {other.id}, which is accepted", remedy, page.path)
    notes = [f"Supersedes {_reference(page, old)}" for old in old_pages if page.form == "nygard"]
    for old in old_pages:
        archive.write(old.path, old.with_status(f"Superseded by {_reference(old, page)}"))
    archive.write(page.path, page.with_status("\n\n".join(["Accepted", *notes])))


def reject(archive: Archive, stored: StoredDecision) -> None:
    archive.write(stored.path, page_of(stored).with_status("Rejected"))


def page_of(stored: StoredDecision) -> DecisionPage:
    if stored.page is None:
        raise HarnessError("The page of this decision is missing", "Restore it from git.", stored.path)
    return stored.page


def _reference(source: DecisionPage, target: DecisionPage) -> str:
    if source.form == "madr":
        numbered = NUMBERED.match(target.name)
        return f"ADR-{numbered[2]}" if numbered else target.name
    title = re.sub(r"(?<!\\)[\[\]]", r"\\\g<0>", target.title)
    return f"[{title}]({link(source.path, target.path)})"
