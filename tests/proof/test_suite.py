import pytest

from harnessctl.proof.suite import run_suite
from harnessctl.records.evidence import TEST_COMMAND
from tests.support.proving import RIGHT, TESTS, WRONG, needs_bubblewrap, runner_for, tree_with

pytestmark = needs_bubblewrap
COMMAND = ["sh", "tests/run.sh", "{report}"]


def test_the_heads_tests_also_run_on_the_bases_source(project):
    base = tree_with(project, {"total.sh": WRONG})
    head = tree_with(project, {"total.sh": RIGHT, "tests/run.sh": TESTS})

    tests = run_suite(runner_for(project, test=COMMAND), head, base).tests

    assert [(test.name, test.before, test.status) for test in tests] == [
        (TEST_COMMAND, None, "passed"),
        ("sum", "failed", "passed"),
        ("zero", "passed", "passed"),
    ]


@pytest.mark.parametrize(
    ("command", "failing", "said"),
    [
        (COMMAND, "sum", ""),
        (["sh", "-c", "echo broken; exit 3"], TEST_COMMAND, "exited with 3.\nbroken"),
        (["true", "{report}"], TEST_COMMAND, "report cannot be used"),
        (["sleep", "60"], TEST_COMMAND, "limit of 0.5 seconds"),
    ],
)
def test_what_counts_as_a_failure(project, command, failing, said):
    head = tree_with(project, {"total.sh": WRONG, "tests/run.sh": TESTS})
    limit = 0.5 if "sleep" in command else 60

    run = run_suite(runner_for(project, test=command, test_timeout_seconds=limit), head, None)

    (failed,) = (test for test in run.tests if test.status == "failed")
    assert failed.name == failing
    assert said in failed.message


def test_a_package_that_the_change_adds_is_no_failing_test(project):
    trusted = tree_with(project, {"requirements.txt": ""})
    command = ["sh", "-c", "echo 'No module named rich'; exit 2"]
    runner = runner_for(project, trusted, test=command)

    assert run_suite(runner, tree_with(project, {"app.py": ""}), None).tests[0].status == "failed"
    run = run_suite(runner, tree_with(project, {"requirements.txt": "rich"}), None)
    assert (run.tests, run.not_run) == ([], [TEST_COMMAND])
