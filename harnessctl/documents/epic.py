"""An epic's files as each council sees them, less everything that must not stale its verdict."""

import json
from typing import Any

from harnessctl.records.base import Record
from harnessctl.records.councils import COUNCILS, Council
from harnessctl.records.documents import Document
from harnessctl.specs.boxes import unticked
from harnessctl.specs.sources import Source, source_text, spec_text
from harnessctl.workspace.files import read_record
from harnessctl.workspace.root import Workspace

_BOOKKEEPING = frozenset(
    {"timestamp", "version", "schema_version", "epic", "epic_id", "state", "stage", "phase", "commit"}
)
_BOOKKEEPING_ENDINGS = ("_at", "_commit", "_seconds", "_blobs")


def plan_documents(workspace: Workspace, epic_id: str, council: Council) -> list[Document]:
    # Slow to import, and `review` has no epic.
    from harnessctl.specs.formats import sources_of

    order = list(COUNCILS)
    documents = []
    for source in sources_of(workspace, epic_id):
        if order.index(source.since) <= order.index(council.type):
            text = _text(workspace, source, with_progress=council.judges_change)
            if text.strip():
                documents.append(Document(source.path, source.kind, text))
    return documents


def _text(workspace: Workspace, source: Source, *, with_progress: bool) -> str:
    if source.verbatim or not source.path.endswith(".json"):
        text = (spec_text if source.required else source_text)(workspace.files, source.path)
        return text if with_progress else unticked(text)
    record = read_record(workspace.files, source.path, Record)
    if record is None:
        return ""
    return _rendered(_stable(source.select(record.model_dump(), with_progress)))


def _stable(value: Any) -> Any:
    """Without bookkeeping, and without the empty values that a rewrite of the file may add."""
    if isinstance(value, list):
        return [_stable(item) for item in value]
    if not isinstance(value, dict):
        return value
    fields = {
        key: _stable(item)
        for key, item in sorted(value.items())
        if key not in _BOOKKEEPING and not key.endswith(_BOOKKEEPING_ENDINGS)
    }
    return {key: item for key, item in fields.items() if item not in (None, "", [], {})}


def _rendered(fields: dict[str, Any]) -> str:
    """JSON with a line per field and per listed object, spelt as in the file so that quotes match."""
    lines = []
    for key, value in fields.items():
        if isinstance(value, list) and isinstance(value[0], dict):
            lines.append(f"{_json(key)}: [\n" + ",\n".join(map(_json, value)) + "]")
        else:
            lines.append(f"{_json(key)}: {_json(value)}")
    return "{" + ",\n".join(lines) + "}\n" if lines else ""


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
