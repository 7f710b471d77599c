"""Reading the test reports given with `--junit`. One that may hide a failure is a HarnessError."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from functools import cache, partial
from os.path import commonpath
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from harnessctl.junit.formats import FORMATS, ROOTS, is_report, results_in, suite_names, tag_of
from harnessctl.records.base import fingerprint
from harnessctl.records.errors import HarnessError
from harnessctl.records.evidence import TestResult
from harnessctl.records.text import one_line
from harnessctl.secrets.masking import Masker
from harnessctl.workspace.files import has_file
from harnessctl.workspace.root import Workspace

MAX_REPORT_BYTES = 64_000_000
MAX_TESTS = 200_000
_NAME_WIDTH = 300
_MESSAGE_WIDTH = 500
_SCANNED_WIDTH = 20_000
_WORST_FIRST = ("failed", "passed", "skipped")
_RERUN = "Run the tests again, and give --junit the report that they write."
_CONVERT = f"Have the runner write {FORMATS}, and give --junit only those reports."

_DECLARED_ENCODING = re.compile(rb"""<\?xml[^>]*encoding=["'](?!utf)([\w-]+)""", re.IGNORECASE)
# Runners copy a test's output into the report with its colours and other characters that XML forbids.
_CONTROL_CODES = re.compile(
    r"(?:\x1b|&#0*27;|&#x0*1b;|#x1b)\[[\d;]*m|[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"
    r"|&#(?:x0*(?:[0-8bcef]|1[\da-f]|fff[ef]|d[89a-f][\da-f]{2})|0*(?:[0-8]|1[124-9]|2\d|3[01]));",
    re.IGNORECASE,
)
_REPORT_START = re.compile(rf"(?:<[?!][^>]*>\s*)*<(?:\w+:)?(?:{'|'.join(ROOTS)})[\s>/]", re.IGNORECASE)
_DATA_START = re.compile(r"""<(?!!doctype html|html)|\{|\[\s*\{""", re.IGNORECASE)
_STATED_FAILURE = re.compile(
    r"""(?:status|result|outcome|state|action|event|type)"?\s*[:=]\s*["'](?:fail|broken)"""
    r"""|(?:fail(?:ed|ures?)?|unexpected)(?:tests|_?count|total)?(?:"\s*:\s*|=["']|>)[1-9]|<fail(?:ure|ed)\b"""
    r"""|success(?:"\s*:\s*|=["'])false""",
    re.IGNORECASE,
)
_TAP_FAILURE = re.compile(r"^ *not ok\b(?!.*# *(?i:todo|skip))|^Bail out!", re.MULTILINE)


class Reports(NamedTuple):
    # One masked result for each test, the worst if it ran twice.
    tests: list[TestResult]
    files: list[Path]
    # The names that these reports show to pass. Suites and modules are among them, since one that
    # cannot load fails under its own name, and is never listed as a test once it is mended.
    passed: frozenset[str]
    # Says which files in a folder were not read.
    notices: list[str]


def read_reports(named: Sequence[Path], workspace: Workspace, masker: Masker) -> Reports:
    exists = cache(partial(has_file, workspace.files))
    results: list[TestResult] = []
    files: list[Path] = []
    suites: set[str] = set()
    # Whether each states a failure.
    unread: dict[Path, bool] = {}
    for given in named:
        before = len(results)
        for path, root in _reports(given, unread):
            files.append(path)
            found = _without_passing_twins(results_in(root, workspace.root, exists))
            if {result.status for result in found} - {"skipped"} == {"passed"}:
                suites |= suite_names(root)
            leg = _leg(path, named, workspace.root)
            for result in found:
                result.legs = [] if result.status == "passed" else [leg]
            results += found
            if len(results) > MAX_TESTS:
                raise HarnessError(f"There are over {MAX_TESTS:,} tests", "Give fewer reports.", str(path))
        if len(results) == before:
            raise HarnessError(f"No test is reported here in {FORMATS}", _RERUN, str(given))
    # Beside a failure that was read, it is most likely the same run in a second format.
    if any(unread.values()) and all(result.status != "failed" for result in results):
        path = next(filter(unread.get, unread))
        raise HarnessError("The file reports a failure in a format that is not read", _CONVERT, str(path))
    tests = _distinct(results, masker)
    names = masker.mask(", ".join(path.name for path in unread))
    notices = [one_line(f"Files not read as test reports ({len(unread):,}): {names}", 400)] if unread else []
    return Reports(tests, files, _passed(tests, _shown(list(suites), masker)), notices)


def _leg(path: Path, named: Sequence[Path], root: Path) -> str:
    """Outside the repository, the folder that holds all the reports may be a new one in each run."""
    if (whole := path.absolute()).is_relative_to(root):
        return fingerprint(whole.relative_to(root).parts)[:8]
    outside = (each for each in map(Path.absolute, named) if not each.is_relative_to(root))
    return fingerprint(whole.relative_to(commonpath(outside)).parts or path.parts[-2:])[:8]


def _without_passing_twins(results: list[TestResult]) -> list[TestResult]:
    """In one report, a skip and a pass under one name are two tests. The pass must not hide the skip."""
    skipped = {(result.name, result.path) for result in results if result.status == "skipped"}
    return [each for each in results if each.status != "passed" or (each.name, each.path) not in skipped]


def _shown(names: Sequence[str], masker: Masker) -> list[str]:
    masked = masker.mask("\n".join(" ".join(name.split()) for name in names))
    return [one_line(name, _NAME_WIDTH) for name in masked.split("\n")] if names else []


def _distinct(results: list[TestResult], masker: Masker) -> list[TestResult]:
    for result, name in zip(results, _shown([result.name for result in results], masker), strict=True):
        result.name = name
        result.message = result.message and one_line(
            masker.mask(result.message[:_SCANNED_WIDTH]), _MESSAGE_WIDTH
        )
    kept: dict[tuple[str, str], TestResult] = {}
    for result in sorted(results, key=lambda each: (_WORST_FIRST.index(each.status), each.name, each.path)):
        worst = kept.setdefault((result.name, result.path), result)
        if worst is not result and result.status == ("failed" if worst.status == "failed" else "skipped"):
            worst.legs += result.legs
    return list(kept.values())


def _passed(tests: Sequence[TestResult], suites: Sequence[str]) -> frozenset[str]:
    def with_groups(status: str) -> set[str]:
        names = (re.split(r"\.(?!\d)", test.name) for test in tests if test.status == status)
        return {".".join(parts[:end]) for parts in names for end in range(1, len(parts) + 1)}

    return frozenset(with_groups("passed").union(suites) - with_groups("failed"))


def _reports(given: Path, unread: dict[Path, bool]) -> Iterator[tuple[Path, Element]]:
    if not given.is_dir():
        if not is_report(root := _parse(given, _text(given))):
            cause = f"The file is not {FORMATS}: it starts with <{tag_of(root)}>"
            raise HarnessError(cause, _CONVERT, str(given))
        yield given, root
        return
    for path in _files_below(given):
        is_xml = path.suffix.lower() in (".xml", ".trx")
        # Videos, traces and logs lie in such folders too.
        text = _text(path) if is_xml or (path.is_file() and path.stat().st_size <= MAX_REPORT_BYTES) else ""
        if (is_xml or _REPORT_START.match(text)) and is_report(root := _parse(path, text)):
            yield path, root
        else:
            unread[path] = bool((_STATED_FAILURE if _DATA_START.match(text) else _TAP_FAILURE).search(text))


def _files_below(top: Path) -> list[Path]:
    def refuse(error: OSError) -> None:
        raise HarnessError(f"Cannot read the folder: {error.strerror}", _RERUN, error.filename) from error

    found: list[Path] = []
    seen: set[Path] = set()
    # Bazel, for one, links to its folders of reports.
    for parent, folders, names in os.walk(top, onerror=refuse, followlinks=True):
        seen.add(Path(parent).resolve())
        folders[:] = [name for name in folders if Path(parent, name).resolve() not in seen]
        found += [Path(parent, name) for name in names if not name.startswith("._")]
    return sorted(found)


def _text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_REPORT_BYTES + 1)
        if len(data) > MAX_REPORT_BYTES:
            cause = f"The file is over the limit of {MAX_REPORT_BYTES:,} bytes"
            raise HarnessError(cause, "Leave the tests' output out of the report.", str(path))
        declared = _DECLARED_ENCODING.match(data)
        return data.decode(
            declared[1].decode() if declared else json.detect_encoding(data), "replace"
        ).lstrip()
    except OSError as error:
        raise HarnessError(f"Cannot read the test report: {error.strerror}", _RERUN, str(path)) from error
    except LookupError as error:
        raise HarnessError(f"The file is not usable XML: {error}", "Save it as UTF-8.", str(path)) from error


class _Builder(ElementTree.TreeBuilder):
    has_doctype = False

    def doctype(self, name: str, public: str | None, system: str | None) -> None:
        self.has_doctype = True


def _parse(path: Path, text: str) -> Element:
    try:
        # The parser fetches no external entity, and gives up on those that multiply.
        builder = _Builder()
        root = ElementTree.fromstring(_CONTROL_CODES.sub("", text), ElementTree.XMLParser(target=builder))
        if builder.has_doctype and tag_of(root) in ROOTS:
            raise ValueError("it has a DOCTYPE, where entities are declared")
        return root
    except (ElementTree.ParseError, ValueError) as error:
        remedy = _RERUN if text[:1] in "<" else _CONVERT
        raise HarnessError(f"The file is not usable XML: {error}", remedy, str(path)) from error
