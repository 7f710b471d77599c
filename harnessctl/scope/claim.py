"""What the author says that a change is for. It is no part of the digest, so editing it asks nobody again."""

from harnessctl.changes.change import Change
from harnessctl.dossier.visible import clipped
from harnessctl.scope.model import Scope

_COMMITS = 20
_MAX_CHARACTERS = 6_000


def authors_claim(scope: Scope, change: Change) -> str:
    """The pull request's title and description. With no description, the commit messages stand in."""
    title, description = (scope.event.title, scope.event.description) if scope.event else ("", "")
    texts = [title, description]
    if change.head and not description.strip():
        texts += change.tree.repository.messages(f"{change.base}..{change.head}", _COMMITS)
    claim = "\n\n".join(dict.fromkeys(filter(None, map(str.strip, texts)))).replace("\r\n", "\n")
    # Masked before it is shortened, so that no part of a key is left at the cut.
    return clipped(scope.masker.mask(claim), _MAX_CHARACTERS)
