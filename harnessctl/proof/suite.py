"""Running policy's test command: evidence that the author cannot write by hand."""

import re
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from harnessctl.changes.path_kinds import is_test
from harnessctl.engines.parallel import in_parallel
from harnessctl.junit.reading import read_reports
from harnessctl.proof.runner import Entries, Runner
from harnessctl.proof.sandbox import TREE, Outcome
from harnessctl.records.base import fingerprint
from harnessctl.records.errors import HarnessError
from harnessctl.records.evidence import TEST_COMMAND, SuiteRun, TestResult
from harnessctl.workspace.files import parse_record
from harnessctl.workspace.git.repository import TreeFiles
from harnessctl.workspace.snapshot import content_id
from harnessctl.workspace.writing import write_record

_MESSAGE_CHARACTERS = 1_000
_LACKS_A_PACKAGE = re.compile(
    r"No module named|Cannot find (module|package)|GOPROXY=off|no matching package|--offline"
)
# pytest's report says no more than this of a module that it could not import.
_NOT_LOADED = re.compile(f"{_LACKS_A_PACKAGE.pattern}|^collection failure")


def run_suite(runner: Runner, head: TreeFiles, base: TreeFiles | None, *, fresh: bool = False) -> SuiteRun:
    """With `base`, each test also says how it fares on the source as it was. Only a pass is kept."""
    runner.prepare()
    recipe = runner.settings.model_dump(mode="json")
    key = fingerprint(recipe, runner.setup_key, content_id(head), base and content_id(base))
    kept = runner.state_dir / "test-runs" / f"{key[:32]}.json"
    if not fresh:
        with suppress(OSError, HarnessError):
            return parse_record(kept.read_bytes(), SuiteRun, kept.name)
    trees = [head.entries, *([_with_tests_of(head, base)] if base else [])]
    (now, outcome), *earlier = in_parallel([partial(_run, runner, entries) for entries in trees])
    for before, _ in earlier:
        _note_results_before(now.tests, before.tests)
    if all(test.status != "failed" for test in now.tests):
        write_record(kept, now)
    elif _LACKS_A_PACKAGE.search(outcome.log) and runner.has_other_dependencies(head):
        return _without_import_failures(now)
    return now


def _without_import_failures(run: SuiteRun) -> SuiteRun:
    """A guess from their words, so it only chooses between a failure and no result. Neither is a pass."""
    names = [
        test.name
        for test in run.tests
        if test.status == "failed" and (test.name == TEST_COMMAND or _NOT_LOADED.search(test.message))
    ]
    tests = [test for test in run.tests if test.name not in names]
    return SuiteRun(tests=tests, passed=run.passed, not_run=names)


def _with_tests_of(head: TreeFiles, base: TreeFiles) -> Entries:
    source = {path: entry for path, entry in base.entries.items() if not is_test(path)}
    return source | {path: entry for path, entry in head.entries.items() if is_test(path)}


def _run(runner: Runner, entries: Entries) -> tuple[SuiteRun, Outcome]:
    command = runner.settings.test or ()
    outcome = runner.run(command, entries, runner.settings.test_timeout_seconds)
    run, fault = SuiteRun(tests=[], passed=[]), f"It exited with {outcome.code}." if outcome.code else ""
    if runner.settings.has_report:
        try:
            run = _reported(runner, outcome.data)
        except HarnessError as error:
            fault = f"{fault} Its report cannot be used. {error.cause}."
    if not fault and outcome.code == 0:
        run.tests.insert(0, TestResult(name=TEST_COMMAND, status="passed"))
        run.passed.append(TEST_COMMAND)
    # A failing test says enough, and a waiver of it would otherwise need a second for the command.
    elif all(test.status != "failed" for test in run.tests):
        message = f"{fault.strip()}\n{runner.shown(outcome)[-_MESSAGE_CHARACTERS:]}".strip()
        run.tests.insert(0, TestResult(name=TEST_COMMAND, status="failed", message=message))
    else:
        run.tests.insert(0, TestResult(name=TEST_COMMAND, status="skipped", message="Some tests failed."))
    return run, outcome


def _reported(runner: Runner, report: bytes) -> SuiteRun:
    with TemporaryDirectory(prefix="harnessctl-") as folder:
        path = Path(folder, "report.xml")
        path.write_bytes(report.replace(f"{TREE}/".encode(), b""))
        reports = read_reports([path], runner.local, runner.masker)
    return SuiteRun(tests=reports.tests, passed=sorted(reports.passed))


def _note_results_before(tests: list[TestResult], before: list[TestResult]) -> None:
    statuses = {test.name: test.status for test in before}
    for test in tests[1:]:
        # A module that cannot be loaded fails under its own name.
        names = (test.name.rsplit(".", cut)[0] for cut in range(test.name.count(".") + 1))
        test.before = next(filter(None, map(statuses.get, names)), None)
