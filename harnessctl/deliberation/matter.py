"""The question and its context, as the text that every request of a deliberation shares."""

from collections.abc import Mapping
from pathlib import Path

from harnessctl.dossier.fencing import fence
from harnessctl.records.decisions import Decision
from harnessctl.records.errors import HarnessError
from harnessctl.records.usage import estimate_tokens
from harnessctl.secrets.credential_files import is_credential_file
from harnessctl.secrets.masking import Masker
from harnessctl.workspace.files import MAX_DOCUMENT_BYTES, DiskFiles, read_text
from harnessctl.workspace.root import Workspace

MAX_MATTER_TOKENS = 150_000
_OUTSIDE = "(outside the project) "


def read_context(workspace: Workspace, path: Path) -> tuple[str, str]:
    """The name that goes on record, and the text. The record shows no path outside the project."""
    real = path.resolve()
    if is_credential_file(path.as_posix()) or is_credential_file(real.as_posix()):
        remedy = "Describe what matters in it without the secrets."
        raise HarnessError("This is a credential file, which is never sent to a model", remedy, str(path))
    if real.is_file() and real.stat().st_size > MAX_DOCUMENT_BYTES:
        cause = f"The file is over the limit of {MAX_DOCUMENT_BYTES:,} bytes"
        raise HarnessError(cause, "Give the part that matters.", str(path))
    if real.is_dir():
        raise HarnessError("This context is a folder", "Name each file that matters.", str(path))
    if (text := read_text(DiskFiles(real.parent), real.name)) is None:
        raise HarnessError(
            "This context is not a file", "Name a file, or give a sentence of text.", str(path)
        )
    inside = real.is_relative_to(workspace.root)
    return real.relative_to(workspace.root).as_posix() if inside else _OUTSIDE + real.name, text


def reread_context(workspace: Workspace, decision: Decision) -> list[tuple[str, str]]:
    """For a follow-up. Anyone can commit a record, so it can name only ordinary files of the project."""
    files = []
    for name in decision.context_files:
        path = (workspace.root / name).resolve()
        readable = path.is_relative_to(workspace.root) and ".git" not in path.parts and path.is_file()
        files.append(read_context(workspace, path) if readable else (name, "This file is no longer at hand."))
    return files


def matter_of(decision: Decision, files: list[tuple[str, str]], masker: Masker) -> str:
    """Masks the decision's own text too, since that goes on record."""
    lists: Mapping[str, list[str]] = {
        "context": decision.context,
        "constraint": decision.constraints,
        "success-criterion": decision.success_criteria,
    }
    texts = [decision.question, *(text for _, text in files), *(t for items in lists.values() for t in items)]
    if (size := sum(map(estimate_tokens, texts))) > MAX_MATTER_TOKENS:
        cause = f"The question and context are about {size:,} tokens, over the limit of {MAX_MATTER_TOKENS:,}"
        raise HarnessError(cause, "Give less context.")
    # All is scanned first: a secret that is recognised in one text may stand bare in another.
    for text in texts:
        masker.secrets(text)
    decision.question = masker.mask(decision.question)
    blocks = [fence("question", decision.question)]
    for kind, items in lists.items():
        items[:] = map(masker.mask, items)
        blocks += [fence(kind, item) for item in items]
    return "\n\n".join([*blocks, *(fence("context", masker.mask(text), path=name) for name, text in files)])
