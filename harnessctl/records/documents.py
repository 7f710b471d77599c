"""A file as a council is shown it."""

from dataclasses import dataclass
from typing import Literal

DocumentKind = Literal[
    "spec", "plan", "task", "coverage", "receipt", "evidence", "rules", "decision", "history"
]


@dataclass(frozen=True)
class Document:
    """A file as reviewers see it. `text` is digested, so it holds nothing that must not stale a verdict."""

    path: str
    kind: DocumentKind
    text: str
