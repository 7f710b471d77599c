"""Whether a test that failed, and that a report no longer lists, was mended or deleted, or only left out."""

import re
from collections import Counter
from collections.abc import Sequence

from harnessctl.changes.path_kinds import is_test_file
from harnessctl.dossier.anchoring import is_prose
from harnessctl.ledger.entries import FailedTest
from harnessctl.records.evidence import LISTED_FAILURES, TestResult
from harnessctl.scope.model import Scope

_MOST_MATCHES = 5_000
_PARAMETERS = re.compile(r"(?<=\w)[\[(].+[\])]$")


def note_failures(names: Sequence[str], tests: Sequence[TestResult], scope: Scope) -> None:
    endings = {name: _endings(name) for name in names[:LISTED_FAILURES]} if scope.local.in_git else {}
    if not endings:
        return
    tree, counts = scope.position.tree, Counter(test.status for test in tests)
    shortest = {text for own in endings.values() for text in own[-2:]}
    matches = tree.search(sorted(shortest), word=True, limit=_MOST_MATCHES)
    for name, own in endings.items():
        places = ((text, [each.path for each in matches if _has(each.text, text)]) for text in own)
        text, paths = next((place for place in places if place[1]), ("", []))
        path = max(paths, key=lambda each: (is_test_file(each), not is_prose(each)), default="")
        source = {
            "written_as": text,
            "mentions": _mentions(paths, path),
            "path": path,
            "blob": tree.blob_id(path),
        }
        entry = {"topic": f"test {name}", "passed": counts["passed"], "skipped": counts["skipped"]}
        scope.ledger.add(FailedTest.model_validate(entry | source))


def is_left_out(name: str, tests: Sequence[TestResult], scope: Scope) -> bool:
    if not (noted := scope.ledger.about(f"test {name}", FailedTest, last=1)):
        return False
    then, tree, counts = noted[-1], scope.position.tree, Counter(test.status for test in tests)
    if counts["skipped"] > then.skipped:
        return True
    # It may pass under another name: moved, retitled, or in a suite that now loads.
    forms = {then.written_as, then.written_as.replace(" ", "_")}
    namesakes = (t for t in tests if t.status == "passed" and any(_has(t.name, form) for form in forms))
    if counts["passed"] > then.passed and (not then.written_as or any(namesakes)):
        return False
    if _PARAMETERS.search(name) and tree.blob_id(then.path) != then.blob:
        return False
    paths = [match.path for match in tree.search([then.written_as], word=True, limit=_MOST_MATCHES)]
    return _mentions(paths, then.path) >= then.mentions


def _mentions(paths: Sequence[str], own: str) -> int:
    return sum(path == own or is_test_file(path) for path in paths)


def _has(line: str, text: str) -> bool:
    return text in line and bool(re.search(rf"(?<!\w){re.escape(text)}(?!\w)", line))


def _endings(name: str) -> list[str]:
    """Longest first. Suites come before a name, and Go writes spaces as underscores."""
    words = re.split(r"::|[./#>]", _PARAMETERS.sub("", name).rstrip(".()"))[-1].split()
    endings = (" ".join(words[start:]) for start in range(max(len(words) - 1, 1)))
    return [text for ending in endings if ending for text in (ending, ending.replace("_", " "))]
