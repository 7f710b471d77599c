"""Whether a test that failed has since been deleted, or is only missing from a report."""

import re
from collections.abc import Sequence

from harnessctl.changes.path_kinds import is_test_file
from harnessctl.ledger.entries import Noted
from harnessctl.scope.model import Scope

_MOST_TESTS, _MOST_MATCHES = 100, 5_000


def note_where_written(names: Sequence[str], scope: Scope) -> None:
    """For each test, the longest ending of its name that the source has, and a file that has it."""
    endings = {name: _endings(name) for name in names[:_MOST_TESTS]} if scope.local.in_git else {}
    shortest = {text for own in endings.values() for text in own[-2:]}
    matches = scope.position.tree.search(sorted(shortest), word=True, limit=_MOST_MATCHES) if shortest else []
    for name, own in endings.items():
        for text in own:
            if paths := [match.path for match in matches if text in match.text]:
                scope.ledger.add(Noted(topic=f"test {name}", value=text, text=max(paths, key=is_test_file)))
                break


def is_in_the_source(name: str, scope: Scope) -> bool:
    """False too for a name that never was, such as a runner gives to a suite that failed to load."""
    for seen in scope.ledger.about(f"test {name}", Noted, last=1)[-1:]:
        paths = {match.path for match in scope.position.tree.search([seen.value], word=True)}
        return seen.text in paths or any(map(is_test_file, paths))
    return False


def _endings(name: str) -> list[str]:
    """Longest first. Suites come before a name, and Go writes spaces as underscores."""
    words = re.split(r"::|[./#>]", re.sub(r"[\[(].*", "", name))[-1].split()
    endings = (" ".join(words[start:]) for start in range(max(len(words) - 1, 1)))
    return [text for ending in endings if ending for text in (ending, ending.replace("_", " "))]
