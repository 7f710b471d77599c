"""Whether a test that failed, and that a report no longer lists, was mended or deleted, or only left out."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from functools import partial

from harnessctl.changes.path_kinds import is_test_file
from harnessctl.dossier.anchoring import is_prose
from harnessctl.ledger.entries import FailedTest
from harnessctl.records.evidence import LISTED_FAILURES, TestResult, name_for_unlisted
from harnessctl.scope.model import Scope

_MOST_MATCHES = 5_000
_PARAMETERS = re.compile(r"(?<=\w)[\[(].+[\])]$")


def note_failures(new: Collection[str], tests: Sequence[TestResult], scope: Scope) -> None:
    if not (new and scope.local.in_git):
        return
    failed = [test.name for test in tests if test.status == "failed"]
    counts = Counter(test.status for test in tests)
    note = partial(FailedTest, passed=counts["passed"], skipped=counts["skipped"])
    listed = [name for name in failed[:LISTED_FAILURES] if name in new]
    for name, (text, paths) in _sources(listed, scope).items():
        path = max(paths, key=lambda each: (is_test_file(each), not is_prose(each)), default="")
        blob, mentions = scope.position.tree.blob_id(path), _mentions(paths, path)
        scope.ledger.add(note(topic=f"test {name}", written_as=text, mentions=mentions, path=path, blob=blob))
    if others := failed[LISTED_FAILURES:]:
        scope.ledger.add(note(topic=f"test {name_for_unlisted(others)}", others=others))


def is_left_out(name: str, tests: Sequence[TestResult], passed: Collection[str], scope: Scope) -> bool:
    if not (noted := scope.ledger.about(f"test {name}", FailedTest, last=1)):
        return False
    then, tree, counts = noted[-1], scope.position.tree, Counter(test.status for test in tests)
    if counts["skipped"] > then.skipped:
        return True
    if then.others:
        missing = [other for other in then.others if other not in passed][:LISTED_FAILURES]
        is_short = counts["passed"] < then.passed + LISTED_FAILURES + len(then.others)
        holding = (path for _, paths in _sources(missing, scope).values() for path in paths)
        return is_short and any(map(is_test_file, holding))
    # It may pass under another name: moved, retitled, or in a suite that now loads.
    forms = {then.written_as, then.written_as.replace(" ", "_")}
    namesakes = (t for t in tests if t.status == "passed" and any(_has(t.name, form) for form in forms))
    if counts["passed"] > then.passed and (not then.written_as or any(namesakes)):
        return False
    if _PARAMETERS.search(name) and tree.blob_id(then.path) != then.blob:
        return False
    paths = [match.path for match in tree.search([then.written_as], word=True, limit=_MOST_MATCHES)]
    return _mentions(paths, then.path) >= then.mentions


def _sources(names: Sequence[str], scope: Scope) -> dict[str, tuple[str, list[str]]]:
    """For each test, the longest ending of its name that the tree holds, and a path for each such line."""
    endings = {name: _endings(name) for name in names}
    shortest = sorted({text for own in endings.values() for text in own[-2:]})
    matches = scope.position.tree.search(shortest, word=True, limit=_MOST_MATCHES) if shortest else []

    def longest(own: list[str]) -> tuple[str, list[str]]:
        places = ((text, [each.path for each in matches if _has(each.text, text)]) for text in own)
        return next((place for place in places if place[1]), ("", []))

    return {name: longest(own) for name, own in endings.items()}


def _mentions(paths: Sequence[str], own: str) -> int:
    return sum(path == own or is_test_file(path) for path in paths)


def _has(line: str, text: str) -> bool:
    return text in line and bool(re.search(rf"(?<!\w){re.escape(text)}(?!\w)", line))


def _endings(name: str) -> list[str]:
    """Longest first. Suites come before a name, and Go writes spaces as underscores."""
    words = re.split(r"::|[./#>]", _PARAMETERS.sub("", name).rstrip(".()"))[-1].split()
    endings = (" ".join(words[start:]) for start in range(max(len(words) - 1, 1)))
    return [text for ending in endings if ending for text in (ending, ending.replace("_", " "))]
