"""What one author wrote in a git repository: commit messages, and `git notes` on anyone's commits."""

import re
from collections.abc import Iterator
from difflib import get_close_matches

from harnessctl.records.errors import HarnessError
from harnessctl.workspace.files import decode
from harnessctl.workspace.git.repository import Repository

_LOG = ("log", "--reverse", "--no-color", "--no-notes", "--no-show-signature", "--encoding=UTF-8")
_WHO_AND_WHEN = "--format=%x00%aN%x00%aE%x00%as%x00%H%x00"
_ADDED_LINES = ("--patch", "--root", "--unified=0", "--no-ext-diff", "--no-textconv", "--find-renames")
# These name other people, and say nothing of how the author thinks.
_TRAILER = re.compile(r"^(?:[\w-]+-by|cc|change-id):.*\n?", re.IGNORECASE | re.MULTILINE)


def written_by(repository: Repository, author: str, since: str = "") -> list[tuple[str, str]]:
    """Each commit and note, with its name. `author` is a whole name or address, so Ann is not Joanna."""
    commits = list(_entries(repository.run(*_LOG, f"{_WHO_AND_WHEN}%B", "HEAD", "--")))
    notes = list(_entries(repository.run(*_LOG, *_ADDED_LINES, _WHO_AND_WHEN, "--glob=refs/notes/*", "--")))
    wanted = author.strip().casefold()
    found = [
        (f"commit {key}", day, _TRAILER.sub("", text)) for who, day, key, text in commits if wanted in who
    ]
    found += [(f"git note {key}", day, _added(patch)) for who, day, key, patch in notes if wanted in who]
    if not found:
        nearest = get_close_matches(wanted, {name for who, *_ in commits for name in who}, n=1, cutoff=0.4)
        hint = f" (did you mean {nearest[0]!r}?)" if nearest else ""
        remedy = "Give the whole name or e-mail address, as `git shortlog -se` shows it."
        raise HarnessError(f"No commit or note is by {author!r}{hint}", remedy, str(repository.root))
    return [(name, f"[{day}] {text.strip()}") for name, day, text in found if text.strip() and day >= since]


def _entries(log: bytes) -> Iterator[tuple[set[str], str, str, str]]:
    fields = decode(log).split("\0")[1:]
    for name, address, day, commit, text in zip(*(fields[offset::5] for offset in range(5)), strict=False):
        yield {name.casefold(), address.casefold()}, day, commit[:12], text


def _added(patch: str) -> str:
    return "\n".join(line[1:] for line in patch.split("\n") if line[:1] == "+" and line[:4] != "+++ ")
