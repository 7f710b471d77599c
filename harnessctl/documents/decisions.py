"""Where a team keeps its decision records, and which of them bind a council."""

import json
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass

from harnessctl.documents.decision_page import NUMBERED, DecisionPage
from harnessctl.records.base import Record
from harnessctl.records.documents import Document
from harnessctl.records.errors import HarnessError
from harnessctl.records.usage import estimate_tokens
from harnessctl.workspace.files import decode, has_file, parse_record, read_text
from harnessctl.workspace.names import is_inside
from harnessctl.workspace.own_files import is_harness_data
from harnessctl.workspace.policy.model import Policy
from harnessctl.workspace.root import Workspace

# Past this, a council is given the title alone, and can look the record up.
MAX_BINDING_TOKENS = 20_000
_USUAL_FOLDERS = [
    posixpath.join(parent, name)
    for parent in ("docs", "doc", "docs/architecture", "doc/architecture", "")
    for name in ("decisions", "adr", "adrs")
]
_MARK = re.compile(rb'"record_type"\s*:\s*"decision"')
_NO_RECORD = re.compile(r"(?:templates|transcripts)/|(?:0+[-_])?(?:adr[-_])?template\b", re.IGNORECASE)


@dataclass(frozen=True)
class StoredDecision:
    """`debate` is the path of the JSON, which a record that people wrote lacks. `page` may be lost."""

    path: str
    page: DecisionPage | None
    debate: str | None

    @property
    def status(self) -> str:
        """MADR lets a settled record state none. What a model wrote is never accepted by default."""
        is_settled = is_numbered(self.path) and not self.debate
        return (self.page and self.page.status) or ("accepted" if is_settled else "proposed")


def decision_folders(workspace: Workspace, policy: Policy) -> list[str]:
    """Every folder that is read. New records go to the first."""
    named = (read_text(workspace.files, ".adr-dir") or "").strip()
    project = posixpath.dirname(workspace.harness)
    usual = [posixpath.join(top, folder) for top in dict.fromkeys((project, "")) for folder in _USUAL_FOLDERS]
    teams = [posixpath.normpath(named)] if named and is_inside(named) else []
    teams += [folder for folder in usual if any(map(is_numbered, workspace.files.under(folder)))]
    return list(dict.fromkeys(filter(None, [policy.decisions_folder, *teams, workspace.path("decisions")])))


def is_numbered(path: str) -> bool:
    return path.endswith(".md") and bool(NUMBERED.match(posixpath.basename(path)))


def stored_decisions(workspace: Workspace, policy: Policy) -> Iterator[StoredDecision]:
    """In the order of their names. A folder may hold other files too."""
    paths = {
        path
        for folder in decision_folders(workspace, policy)
        for path in workspace.files.under(folder)
        if not _NO_RECORD.match(posixpath.relpath(path, folder))
    }
    for stem in sorted({path.rpartition(".")[0] for path in paths if path.endswith((".md", ".json"))}):
        path, debate = f"{stem}.md", f"{stem}.json"
        page = DecisionPage(path, read_text(workspace.files, path) or "") if path in paths else None
        if debate in paths and _is_debate(workspace.files.read(debate) or b"", has_page=page is not None):
            yield StoredDecision(path, page, debate)
        elif page and (page.of_kind("decision") or (is_numbered(path) and page.status)):
            linked = (page.transcript or "").removesuffix(".md") + ".json"
            yield StoredDecision(path, page, linked if has_file(workspace.files, linked) else None)


def decision_documents(
    content: Workspace, trusted: Workspace, policy: Policy, epic_id: str | None
) -> list[Document]:
    """What binds a council: every accepted decision, and those proposed for its epic.

    A change can add a decision to its epic. It cannot edit, withdraw or accept one for its own review.
    """
    pages = {page.path: page for page in _of_epic(content, policy, epic_id)}
    pages |= {page.path: page for page in _of_epic(trusted, policy, epic_id)}
    documents = {path: Document(path, "decision", page.binding_part()) for path, page in pages.items()}
    room = MAX_BINDING_TOKENS
    accepted = [
        one.page for one in stored_decisions(trusted, policy) if one.page and one.status == "accepted"
    ]
    # The newest first, after those in the harness folder, which reviewers cannot look up.
    for page in sorted(accepted, key=lambda page: (is_harness_data(page.path), page.path), reverse=True):
        text = page.binding_part()
        room -= estimate_tokens(text)
        if room < 0 and page.path not in pages:
            text = f"{page.title}\n(Only the title is shown. Read the file if it bears on the work.)\n"
        documents[page.path] = Document(page.path, "decision", text)
    return [documents[path] for path in sorted(documents)]


def _of_epic(workspace: Workspace, policy: Policy, epic_id: str | None) -> Iterator[DecisionPage]:
    for stored in stored_decisions(workspace, policy) if epic_id else ():
        if not stored.debate or stored.status not in ("proposed", "accepted"):
            continue
        debate = parse_record(workspace.files.read(stored.debate) or b"", Record, stored.debate)
        if getattr(debate, "epic_id", None) == epic_id:
            if stored.page is None:
                remedy = "Restore it, or delete its JSON file too to withdraw the decision."
                raise HarnessError(f"The page of a decision on {epic_id} is missing", remedy, stored.path)
            yield stored.page


def _is_debate(data: bytes, *, has_page: bool) -> bool:
    if _MARK.search(data):
        return True
    try:
        json.loads(decode(data))
    except (ValueError, RecursionError):
        # Damage can take the mark away. Beside a page the file still counts, so that reading it fails.
        return has_page
    return False
