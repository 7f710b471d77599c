"""Whether a test that failed, and that a report no longer lists, was mended or deleted, or only left out."""

import posixpath
import re
from collections.abc import Collection, Iterable, Sequence
from functools import cache, partial
from typing import NamedTuple

from harnessctl.changes.content_kinds import text_of
from harnessctl.changes.path_kinds import is_test_file
from harnessctl.dossier.anchoring import is_prose
from harnessctl.ledger.entries import FailedTest
from harnessctl.records.base import fingerprint
from harnessctl.records.evidence import LISTED_FAILURES, TestResult, name_for_unlisted
from harnessctl.scope.model import Scope
from harnessctl.workspace.git.repository import Match, TreeFiles

_MOST_MATCHES = 5_000
# Runners list these only when they fail.
_SET_UP = re.compile(
    r"\b((setUp|tearDown)(Class|Module)|TestMain|initializationError|(Before|After)Suite)\b(?!\.\w)"
)
_PARAMETERS = re.compile(r"(?<=\w)[\[(].+[\])]$")


class _Source(NamedTuple):
    path: str = ""
    words: Sequence[str] = ()
    mentions: int | None = None


def note_failures(new: Collection[str], tests: Sequence[TestResult], scope: Scope) -> None:
    if not (new and scope.local.in_git):
        return
    tree, failed = scope.position.tree, [test.name for test in tests if test.status == "failed"]
    ran = [test for test in tests if test.status != "skipped" and not _SET_UP.search(test.name)]
    for name, source in _sources([name for name in failed[:LISTED_FAILURES] if name in new], tree).items():
        facts = {"version": _version(source.path, tree), "skips": _skips(source.path, tests, tree)}
        facts |= {"namesakes": _namesakes(source.words, ran) or 1, **source._asdict()}
        facts["legs"] = [
            leg for test in tests if (test.name, test.status) == (name, "failed") for leg in test.legs
        ]
        scope.ledger.add(FailedTest.model_validate({"topic": f"test {name}", **facts}))
    if others := failed[LISTED_FAILURES:]:
        scope.ledger.add(
            FailedTest(topic=f"test {name_for_unlisted(others)}", namesakes=len(ran), others=others)
        )


def is_skipped_where_it_failed(test: TestResult, since: str, scope: Scope) -> bool:
    """Although it passes in another leg of a matrix."""
    noted = scope.ledger.about(f"test {test.name}", FailedTest)
    return any(leg in then.legs for then in noted if then.at >= min(since, noted[-1].at) for leg in test.legs)


def is_left_out(name: str, tests: Sequence[TestResult], passed: Collection[str], scope: Scope) -> bool:
    if not (noted := scope.ledger.about(f"test {name}", FailedTest, last=1)):
        return False
    then, tree = noted[-1], scope.position.tree
    # As when it is moved or retitled, or its suite now loads.
    has_stand_in = _namesakes(then.words, (t for t in tests if t.status == "passed")) >= then.namesakes
    if then.others:
        return _is_any_left_out(then.others, tests, passed, tree, has_stand_in=has_stand_in)
    if not then.path or then.mentions == 0:
        return not has_stand_in and (not then.path or _holds_suite(then, tree))
    is_edited = _version(then.path, tree) != then.version
    if then.mentions is None:
        # Cases that are skipped together are listed once, under another name.
        return not is_edited or (not has_stand_in and _skips(then.path, tests, tree) > then.skips)
    mentions = _mentions(tree.search(then.words, word=True, limit=_MOST_MATCHES), then.path)
    return mentions >= then.mentions and not (is_edited and has_stand_in)


def _is_any_left_out(
    names: Sequence[str],
    tests: Sequence[TestResult],
    passed: Collection[str],
    tree: TreeFiles,
    *,
    has_stand_in: bool,
) -> bool:
    """Of the failures that share one finding. As many tests may pass as before, and yet not these."""
    if not {test.name for test in tests if test.status == "skipped"}.isdisjoint(names):
        return True
    passing = [test for test in tests if test.status == "passed"]
    absent = [name for name in names if name not in passed]
    batches = (absent[start : start + LISTED_FAILURES] for start in range(0, len(absent), LISTED_FAILURES))
    missing = (source for batch in batches for source in _sources(batch, tree).values())
    return any(each.mentions and not (has_stand_in and _namesakes(each.words, passing)) for each in missing)


def _holds_suite(then: FailedTest, tree: TreeFiles) -> bool:
    """A module is named by its path, and a class in its text."""
    data = tree.read(then.path)
    return data is not None and all(_has(f"{then.path} {text_of(data)}", word) for word in then.words[-1:])


def _version(path: str, tree: TreeFiles) -> str:
    """Of a test's file, and of the data beside it that may hold its cases."""
    folder, ending = posixpath.dirname(path), posixpath.splitext(path)[1]
    data = (each for each in (tree.under(folder) if folder else ()) if not each.endswith(ending))
    return fingerprint([tree.blob_id(each) for each in (path, *data)])[:16]


def _skips(path: str, tests: Sequence[TestResult], tree: TreeFiles) -> int:
    """How many skipped tests that file names."""
    text = text_of(tree.read(path)) if path else ""
    skipped = (_endings(test.name)[-2:] for test in tests if test.status == "skipped")
    return sum(any(_has(text, ending) for ending in endings) for endings in skipped)


def _sources(names: Sequence[str], tree: TreeFiles) -> dict[str, _Source]:
    search = partial(tree.search, word=True, limit=_MOST_MATCHES)
    files = [f"/{path}" for path in tree.entries if is_test_file(path)]
    lines = search(sorted({text for name in names for text in _suite(name)[-1:] or _endings(name)[-2:]}))
    found = {
        name: _set_up(name, lines, files) or _written(name, lines) or _module(name, files) for name in names
    }
    longest = {word for name in names if not found[name] for word in sorted(_words(name), key=len)[-3:]}
    lines = [line for line in search(sorted(longest)) if is_test_file(line.path)]
    return {name: found[name] or _generated(name, lines) for name in names}


def _set_up(name: str, lines: Sequence[Match], files: Sequence[str]) -> _Source | None:
    """Its suite's tests have to pass in its place."""
    if not _SET_UP.search(name):
        return None
    suite = _suite(name)
    by_path = (_Source(path[1:]) for path in files if suite and _has(path, suite[-1]))
    home = _written(".".join(suite), lines) or next(by_path, None)
    return _Source(home.path, suite, 0) if home else _Source()


def _suite(name: str) -> list[str]:
    """For a set-up, the words of its suite's name, which unittest gives in brackets."""
    if not (set_up := _SET_UP.search(name)):
        return []
    return re.findall(r"\w+", name[set_up.end() :]) or re.findall(r"\w+", name[: set_up.start()])


def _module(name: str, files: Sequence[str]) -> _Source | None:
    """A file that cannot be loaded fails under its own name, which may follow its suite's."""
    forms = (name, name.partition(".")[2])
    endings = tuple(end for form in forms for end in (f"/{form}", f"/{form.replace('.', '/')}.py"))
    path = next((path[1:] for path in files if path.endswith(endings)), None)
    return _Source(path, [_stem(path)], 0) if path else None


def _written(name: str, lines: Sequence[Match]) -> _Source | None:
    """By the longest ending of its name that the tree holds."""

    def likelihood(path: str) -> tuple[bool, bool, int]:
        return is_test_file(path), not is_prose(path), sum(_has(path, word) for word in _words(name))

    for text in _endings(name):
        if own := [line for line in lines if _has(line.text, text)]:
            path = max(dict.fromkeys(line.path for line in own), key=likelihood)
            return _Source(path, [text], None if _PARAMETERS.search(name) else _mentions(own, path))
    return None


def _generated(name: str, lines: Sequence[Match]) -> _Source:
    """By the line that has most of its words, as "adds %i and %i" has."""
    words = _words(name)
    shared = (_Source(line.path, [word for word in words if _has(line.text, word)]) for line in lines)
    best = max(shared, key=lambda source: len(source.words), default=_Source())
    return best if 2 * len(best.words) > len(words) else _Source()


def _namesakes(words: Sequence[str], tests: Iterable[TestResult]) -> int:
    """With no words to go by, every test is one."""
    names = [test.name for test in tests]
    for word in words:
        joined = word.replace(" ", "_")
        likely = (name for name in names if word in name or joined in name)
        names = [name for name in likely if _has(name, word) or _has(name, joined)]
    return len(names)


def _words(name: str) -> list[str]:
    return list(dict.fromkeys(re.findall(r"[^\W\d]{2,}", name)))


def _mentions(lines: Iterable[Match], own: str) -> int:
    """Its own file may have been renamed so that no runner collects it."""
    return sum(_stem(own) in posixpath.basename(line.path) or is_test_file(line.path) for line in lines)


def _stem(path: str) -> str:
    return posixpath.basename(path).partition(".")[0]


def _has(line: str, text: str) -> bool:
    return text in line and bool(re.search(rf"(?<!\w){re.escape(text)}(?!\w)", line))


@cache
def _endings(name: str) -> list[str]:
    """Longest first. Suites come before a name, and Go writes spaces as underscores."""
    words = re.split(r"::|[./#>]", _PARAMETERS.sub("", name).rstrip(".()"))[-1].split()
    endings = (" ".join(words[start:]) for start in range(max(len(words) - 1, 1)))
    return [text for ending in endings if ending for text in (ending, ending.replace("_", " "))]
