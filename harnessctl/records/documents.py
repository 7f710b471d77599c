"""A file as a council is shown it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    pass

DocumentKind = Literal[
    "spec", "plan", "task", "coverage", "receipt", "evidence", "rules", "decision", "history"
]


@dataclass(frozen=True)
class Document:
    """A file as reviewers see it. `text` is digested, so it holds nothing that must not stale a verdict."""

    path: str
    kind: DocumentKind
    text: str
