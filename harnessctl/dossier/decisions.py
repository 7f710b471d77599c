"""The recorded decisions that an epic's work must respect."""

import json
import re
from collections.abc import Iterator

from harnessctl.dossier.model import Document
from harnessctl.records.base import Record
from harnessctl.records.errors import HarnessError
from harnessctl.records.markdown import markdown_lines
from harnessctl.workspace.files import decode, parse_record, read_text
from harnessctl.workspace.policy import Policy
from harnessctl.workspace.root import Workspace

_MARK = re.compile(rb'"record_type"\s*:\s*"decision"')
_BINDING = re.compile(r"[\W\d]*(decision|constraints|ruling|outcome)s?\b(?! frame)", re.IGNORECASE)


def decisions_folder(workspace: Workspace, policy: Policy) -> str:
    return policy.decisions_folder or workspace.path("decisions")


def stored_decisions(workspace: Workspace, policy: Policy) -> Iterator[tuple[str, bytes]]:
    """The path and bytes of each record's JSON. The folder may hold other files too."""
    paths = dict.fromkeys(workspace.files.under(decisions_folder(workspace, policy)))
    for path in (path for path in paths if path.endswith(".json")):
        data = workspace.files.read(path) or b""
        # Damage can take the mark away. Beside a page the file still counts, so that reading it fails.
        if _MARK.search(data) or (page_of(path) in paths and not _is_json(data)):
            yield path, data


def page_of(path: str) -> str:
    return path.removesuffix(".json") + ".md"


def decision_documents(workspace: Workspace, policy: Policy, epic_id: str) -> list[Document]:
    documents = []
    for path, data in stored_decisions(workspace, policy):
        if getattr(parse_record(data, Record, path), "epic_id", None) == epic_id:
            # The page, not the JSON, since that is where people amend a decision.
            if (text := read_text(workspace.files, page := page_of(path))) is None:
                remedy = "Restore it, or delete its JSON file too to withdraw the decision."
                raise HarnessError(f"The page of a decision on {epic_id} is missing", remedy, page)
            documents.append(Document(page, "decision", _binding_part(text)))
    return documents


def _is_json(data: bytes) -> bool:
    try:
        json.loads(decode(data))
    except (ValueError, RecursionError):
        return False
    return True


def _binding_part(page: str) -> str:
    """The page with the debate blanked out, so that what is left keeps its line numbers."""
    lines, kept_level, found = [], 0, set()
    for line, parsed in zip(page.split("\n"), markdown_lines(page), strict=True):
        level = parsed.level
        if 0 < level <= kept_level:
            kept_level = 0
        if level > 1 and not kept_level and (name := _BINDING.match(parsed.title)):
            kept_level = level
            found.add(name[1].lower())
        lines.append(line if kept_level or level == 1 else "")
    # Rewritten beyond recognition: too much is better than nothing.
    return "\n".join(lines).rstrip() + "\n" if "decision" in found else page
