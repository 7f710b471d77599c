"""The recorded decisions that an epic's work must respect."""

from harnessctl.dossier.model import Document
from harnessctl.records.base import Record
from harnessctl.workspace.files import read_record, read_text
from harnessctl.workspace.policy import Policy
from harnessctl.workspace.root import Workspace


def decision_documents(workspace: Workspace, policy: Policy, epic_id: str) -> list[Document]:
    documents = []
    for path in workspace.files.under(policy.decisions_folder or workspace.path("decisions")):
        record = read_record(workspace.files, path, Record) if path.endswith(".json") else None
        page = path.removesuffix(".json") + ".md"
        if getattr(record, "epic_id", None) == epic_id and (text := read_text(workspace.files, page)):
            documents.append(Document(page, "decision", text))
    return documents
