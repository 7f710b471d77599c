"""Reading JUnit XML. A report that cannot be trusted to show every failure is a HarnessError."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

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
_SUITES = ("testsuites", "testsuite")
_FAILED = frozenset({"failure", "error", "failed", "fail", "errored"})
_SKIPPED = frozenset({"skipped", "skip", "disabled", "notrun", "ignored"})
_WORST_FIRST = ("failed", "passed", "skipped")
_RERUN = "Run the tests again, and give --junit the report that they write."


def read_reports(
    named: Sequence[Path], workspace: Workspace, masker: Masker
) -> tuple[list[TestResult], list[Path]]:
    """One masked result for each test, the worst if it ran twice, and the files that they came from."""
    exists = cache(partial(has_file, workspace.files))
    results: list[TestResult] = []
    files: list[Path] = []
    for given in named:
        before = len(results)
        for path, root in _reports(given):
            files.append(path)
            results += _results(root, workspace.root, exists)
            if len(results) > MAX_TESTS:
                raise HarnessError(f"There are over {MAX_TESTS:,} tests", "Give fewer reports.", str(path))
        if len(results) == before:
            raise HarnessError("No test is reported here", _RERUN, str(given))
    names = masker.mask("\n".join(" ".join(result.name.split()) for result in results)).split("\n")
    kept: dict[tuple[str, str], TestResult] = {}
    for result, name in sorted(zip(results, names, strict=True), key=_worst_first):
        result.name = one_line(name, _NAME_WIDTH)
        result.message = result.message and one_line(
            masker.mask(result.message[:_SCANNED_WIDTH]), _MESSAGE_WIDTH
        )
        kept.setdefault((result.name, result.path), result)
    return list(kept.values()), files


def _worst_first(named: tuple[TestResult, str]) -> tuple[int, str, str]:
    return _WORST_FIRST.index(named[0].status), named[1], named[0].path


def _reports(given: Path) -> Iterator[tuple[Path, Element]]:
    if not given.is_dir():
        root = _parse(given)
        if _tag(root) not in _SUITES:
            raise HarnessError(
                f"The file is not JUnit XML: it starts with <{_tag(root)}>", _RERUN, str(given)
            )
        yield given, root
        return
    for path in sorted(given.rglob("*")):
        # A folder of reports often holds other XML too, such as coverage.
        if path.suffix.lower() == ".xml" and not path.name.startswith("._") and not path.is_dir():
            root = _parse(path)
            if _tag(root) in _SUITES:
                yield path, root


class _Builder(ElementTree.TreeBuilder):
    has_doctype = False

    def doctype(self, name: str, public: str | None, system: str | None) -> None:
        self.has_doctype = True


def _parse(path: Path) -> Element:
    try:
        if path.stat().st_size > MAX_REPORT_BYTES:
            cause = f"The file is over the limit of {MAX_REPORT_BYTES:,} bytes"
            raise HarnessError(cause, "Leave the tests' output out of the report.", str(path))
        # The parser fetches no external entity, and gives up on those that multiply.
        builder = _Builder()
        root = ElementTree.parse(path, ElementTree.XMLParser(target=builder)).getroot()
        if builder.has_doctype and _tag(root) in _SUITES:
            raise ValueError("it has a DOCTYPE, where entities are declared")
        return root
    except OSError as error:
        raise HarnessError(f"Cannot read the test report: {error.strerror}", _RERUN, str(path)) from error
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise HarnessError(f"The file is not usable XML: {error}", _RERUN, str(path)) from error


def _results(root: Element, top: Path, exists: Callable[[str], bool]) -> list[TestResult]:
    results = []
    for suite in root.iter():
        about = _attributes(suite)
        for child in suite:
            if _tag(child) == "testcase":
                results.append(_case(child, about, top, exists))
            elif _tag(child) in _FAILED and _tag(suite) in _SUITES:
                name = about.get("name") or "The suite"
                results.append(TestResult(name=name, status="failed", message=_message(child)))
    if not any(result.status == "failed" for result in results) and any(map(_counts_failures, root.iter())):
        message = "The report counts failures or errors, but lists none."
        name = _attributes(root).get("name") or "The suite"
        results.append(TestResult(name=name, status="failed", message=message))
    return results


def _case(case: Element, suite: dict[str, str], top: Path, exists: Callable[[str], bool]) -> TestResult:
    about = _attributes(case)
    group = about.get("classname") or suite.get("name", "")
    name = ".".join(dict.fromkeys(filter(None, [group, about.get("name")]))) or "An unnamed test"
    file = (about.get("file") or suite.get("file", "")).replace("\\", "/").removeprefix(f"{top}/")
    # Most runners name no file, but give a path or a Python module as the class.
    modules = (f"{'/'.join(group.split('.')[:length])}.py" for length in range(group.count(".") + 1, 0, -1))
    result = TestResult(name=name, status="passed")
    result.path = next(filter(exists, [file.removeprefix("./"), group, *modules]), "")
    stated = {about.get(key, "").lower() for key in ("status", "result")}
    for words, status in ((_SKIPPED, "skipped"), (_FAILED, "failed")):
        marks = [child for child in case if _tag(child) in words]
        if marks or stated & words:
            result = result.model_copy(
                update={"status": status, "message": _message(marks[0]) if marks else ""}
            )
    return result


def _counts_failures(element: Element) -> bool:
    counts = (_attributes(element).get(key, "") for key in ("failures", "errors"))
    return _tag(element) in _SUITES and any(count.isdigit() and count.strip("0") for count in counts)


def _message(mark: Element) -> str:
    return _attributes(mark).get("message") or (mark.text or "").strip()


def _tag(element: Element) -> str:
    return element.tag.rpartition("}")[2].lower()


def _attributes(element: Element) -> dict[str, str]:
    return {key.lower(): value.strip() for key, value in element.attrib.items()}
