"""The results in a JUnit, NUnit, xUnit.net or TRX report. Only a known word for success is a pass."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal
from xml.etree.ElementTree import Element

from harnessctl.records.evidence import TestResult

FORMATS = "JUnit, NUnit, xUnit.net or TRX XML"
# The tag that a report starts with, and the tag of each test in it.
ROOTS = {
    "testsuites": "testcase",
    "testsuite": "testcase",
    "test-run": "test-case",
    "test-results": "test-case",
    "assemblies": "test",
    "assembly": "test",
    "testrun": "unittestresult",
}
_JUNIT_SUITES = ("testsuites", "testsuite")
_SUMMARIES = (*ROOTS, "test-suite", "resultsummary", "counters")
_FAILED = frozenset(
    {"failure", "error", "failed", "fail", "errored", "broken", "timeout", "aborted", "notrunnable", "false"}
)
_PASSED = frozenset({"pass", "passed", "success", "ok", "run", "completed", "warning", "true"})
_SKIPPED = frozenset({"skipped", "skip", "disabled", "notrun", "ignored"})
_UNNAMED_SUITE = "The suite"


def is_report(root: Element) -> bool:
    # CppUnit starts as TRX does.
    return tag_of(root) in ROOTS and root.find("Statistics") is None


def results_in(root: Element, top: Path, exists: Callable[[str], bool]) -> list[TestResult]:
    """`top` is the repository, and `exists` tells its files."""
    test_tag, classes = ROOTS[tag_of(root)], _trx_classes(root)
    results = []
    for suite in root.iter():
        about = _attributes(suite) if len(suite) and tag_of(suite) in _JUNIT_SUITES else None
        for child in suite:
            if tag_of(child) == test_tag:
                results.append(_test(child, about or {}, classes, top, exists))
            elif about is not None and tag_of(child) in _FAILED:
                results.append(TestResult(name=_suite_name(suite), status="failed", message=_message(child)))
    if not any(result.status == "failed" for result in results) and any(map(_counts_failures, root.iter())):
        message = "The report counts failures or errors, but lists none."
        results.append(TestResult(name=_suite_name(root), status="failed", message=message))
    return results


def suite_names(root: Element) -> set[str]:
    """The names under which a failure outside any test would be reported."""
    return {_suite_name(each) for each in root.iter() if each is root or tag_of(each) in _JUNIT_SUITES}


def tag_of(element: Element) -> str:
    return element.tag.rpartition("}")[2].lower()


def _suite_name(suite: Element) -> str:
    # The other formats name a run after its time or folder.
    return (tag_of(suite) in _JUNIT_SUITES and _attributes(suite).get("name")) or _UNNAMED_SUITE


def _trx_classes(root: Element) -> dict[str, str]:
    """By test id: TRX keeps a test's class apart from its result."""
    return {
        test.get("id", ""): method.get("className", "").partition(",")[0]
        for test in root.iterfind("{*}TestDefinitions/{*}UnitTest")
        for method in test.iterfind("{*}TestMethod")
    }


def _test(
    test: Element, suite: dict[str, str], classes: dict[str, str], top: Path, exists: Callable[[str], bool]
) -> TestResult:
    about = _attributes(test)
    name = about.get("fullname") or about.get("testname") or about.get("name", "")
    group = about.get("classname") or classes.get(about.get("testid", "")) or suite.get("name", "")
    is_qualified = name == group or (tag_of(test) != "testcase" and name.startswith(f"{group}."))
    file = (about.get("file") or suite.get("file", "")).replace("\\", "/").removeprefix(f"{top}/")
    # Most runners name no file, but give a path or a Python module as the class.
    modules = (f"{'/'.join(group.split('.')[:length])}.py" for length in range(group.count(".") + 1, 0, -1))
    status = _status(test, about)
    marks = (child for child in test if tag_of(child) in (_FAILED if status == "failed" else _SKIPPED))
    return TestResult(
        name=(name if is_qualified else ".".join(filter(None, [group, name]))) or "An unnamed test",
        path=next(filter(exists, [file.removeprefix("./"), group, *modules]), ""),
        status=status,
        message="" if status == "passed" else _message(next(marks, test)),
    )


def _status(test: Element, about: dict[str, str]) -> Literal["passed", "failed", "skipped"]:
    stated, marks = _stated(about), set(map(tag_of, test))
    if (stated | marks) & _FAILED:
        return "failed"
    # JUnit alone says nothing of a test that passed.
    is_clear = stated <= _PASSED if stated else tag_of(test) == "testcase"
    return "passed" if is_clear and not marks & _SKIPPED else "skipped"


def _stated(about: dict[str, str]) -> set[str]:
    words = {about.get(key, "").lower() for key in ("status", "result", "outcome")} - {""}
    # All that early NUnit says. Later versions also give it as false for an inconclusive test.
    return words or {about.get("success", "").lower()} - {""}


def _counts_failures(element: Element) -> bool:
    if tag_of(element) not in _SUMMARIES:
        return False
    about = _attributes(element)
    counts = (about.get(key, "") for key in ("failures", "errors", "failed", "error"))
    return bool(_stated(about) & _FAILED) or any(count.isdigit() and count.strip("0") for count in counts)


def _message(mark: Element) -> str:
    inner = (each.text for each in mark.iter() if tag_of(each) in ("message", "reason"))
    texts = (_attributes(mark).get("message"), *inner, mark.text)
    return next((text.strip() for text in texts if text and text.strip()), "")


def _attributes(element: Element) -> dict[str, str]:
    return {key.lower(): value.strip() for key, value in element.attrib.items()}
