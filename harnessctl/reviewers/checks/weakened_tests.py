"""Checks for a change that weakens the test suite. It may have good reason to, so they only warn."""

import re
from collections import Counter
from collections.abc import Iterator

from harnessctl.changes.change import ChangedFile
from harnessctl.changes.content_kinds import text_of
from harnessctl.changes.path_kinds import is_documentation, is_fixture, may_be_test
from harnessctl.dossier.model import Dossier
from harnessctl.records.findings import Finding
from harnessctl.records.text import first_few
from harnessctl.reviewers.checks.reporting import finding
from harnessctl.specs.plan import Place

_TEST = re.compile(
    r"""\s*(?:
        (?:async\s+)?def\s+(test\w*)
      | func\s+([Tt]est\w*)\(
      | (?:public\s+)?function\s+(test\w*)
      | [xf]?(?:it|test|specify)(?:\.\w+)?[\s(]+["'`]([^"'`]+)
      | (?:TEST|TEST_F|TEST_P|TEST_CASE)\(([^)]+)
      | (@Test\b|\#\[(?:\w+::)?test\]|\[(?:Fact|Theory|Test|TestMethod)\])
    )""",
    re.VERBOSE,
)
_SKIP = re.compile(
    r"""\s*(?:
        (?:@|pytestmark\s*=\s*)(?:pytest\.mark\.|unittest\.)?(?:skip|xfail|expectedFailure)\b
      | (?:it|test|describe|context|suite)\.(?:skip|only)\s*\(\s*["'`]
      | (?:x(?:it|test|describe|context)|fit|fdescribe)[\s(]+["'`]
      | @(?:Disabled|Ignore)\b
      | \#\[ignore\b
      | \[(?:Ignore\b|(?:Fact|Theory)\(Skip\b)
    )""",
    re.VERBOSE,
)
# These are statements, and usually stand under a condition.
_SKIP_CALL = re.compile(r"\s*(?:pytest\.skip|self\.skipTest|t\.Skip(?:f|Now)?|\$this->markTestSkipped)\(")


def deleted_tests(dossier: Dossier) -> Iterator[Finding]:
    files = _test_sources(dossier)
    arrived = Counter(name for file in files for _, line in file.added if (name := _test_name(line)))
    for file in files:
        removed = [(number, line, name) for number, line in file.removed if (name := _test_name(line))]
        # As many new tests in the same file are renames or rewrites; the same name elsewhere is a move.
        if len(removed) <= sum(1 for _, line in file.added if _test_name(line)):
            continue
        gone = []
        for number, line, name in removed:
            arrived[name] -= 1
            if arrived[name] < 0:
                gone.append((number, line, name))
        if gone:
            number, line, _ = gone[0]
            yield finding(
                "medium",
                "A test was deleted" if len(gone) == 1 else f"{len(gone)} tests were deleted",
                Place(path=file.path, line=number, quote=line.strip()),
                f"The change removes {first_few([name for _, _, name in gone])}.",
                "Restore it, unless the behaviour that it checked is gone too.",
            ).model_copy(update={"side": "base"})


def skipped_tests(dossier: Dossier) -> Iterator[Finding]:
    files = _test_sources(dossier)
    moved = Counter(line.strip() for file in files for _, line in file.removed)
    for file in files:
        skips = []
        for number, line in file.added:
            if _SKIP.match(line) or _SKIP_CALL.match(line):
                moved[line.strip()] -= 1
                if moved[line.strip()] < 0:
                    skips.append(number)
        if skips and dossier.change:
            yield from _skips(file.path, text_of(dossier.change.tree.read(file.path)), skips)


def _skips(path: str, text: str, numbers: list[int]) -> Iterator[Finding]:
    lines = text.split("\n")
    for number in numbers:
        first = last = number
        if _SKIP_CALL.match(lines[number - 1]):
            first -= 1
            if not _test_name(lines[first - 1]):
                continue
        elif not _test_name(lines[number - 1]):
            # The line that names the test tells one bare decorator from another.
            following = enumerate(lines[number : number + 5], number + 1)
            last = next((index for index, line in following if _test_name(line)), number + 1)
        yield finding(
            "medium",
            "A test is newly skipped",
            Place(path=path, line=first, quote="\n".join(lines[first - 1 : last]).strip()),
            "This switches tests off, so the suite can pass without them.",
            "Make the test pass, or skip it only under the condition that calls for it.",
        )


def _test_sources(dossier: Dossier) -> list[ChangedFile]:
    return [
        file
        for file in (dossier.change.files if dossier.change else ())
        if not file.excluded
        and not is_fixture(file.path)
        and not is_documentation(file.path)
        # Rust keeps unit tests in the file that they test.
        and (may_be_test(file.path) or file.path.endswith(".rs"))
    ]


def _test_name(line: str) -> str | None:
    match = _TEST.match(line)
    return match[match.lastindex] if match and match.lastindex else None
