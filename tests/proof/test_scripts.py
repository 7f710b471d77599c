import pytest

from harnessctl.proof.scripts import _result, prove
from harnessctl.records.proofs import Runs
from tests.support.proving import RIGHT, SCRIPT, WRONG, needs_bubblewrap, runner_for, tree_with

pytestmark = needs_bubblewrap


@pytest.mark.parametrize(
    ("before", "after", "result", "base_codes", "head_codes"),
    [
        (RIGHT, WRONG, "regression", [0, 0], [42, 42]),
        ("exit 7", WRONG, "new", [7], [42, 42]),
        (WRONG, f"{WRONG}# moved\n", "existing", [42, 42], [42, 42]),
        (WRONG, RIGHT, "not-reproduced", [42, 42], [0, 0, 0, 0]),
        (RIGHT, "exit 7", "inconclusive", [0, 0], [7]),
    ],
)
def test_each_result(project, before, after, result, base_codes, head_codes):
    base, head = (tree_with(project, {"total.sh": text}) for text in (before, after))

    proof = prove(runner_for(project), SCRIPT, base, head, "total.sh")

    assert (proof.result, proof.base.exit_codes, proof.head.exit_codes) == (result, base_codes, head_codes)
    assert (proof.head.output == "got 0") == proof.is_reproduced


@pytest.mark.parametrize(
    ("base", "head", "result"),
    [
        ([0, 0], [0, 0, 42, 0], "regression"),
        ([42, 0], [42, 42], "new"),
        ([0, 0], [0, None], "inconclusive"),
    ],
)
def test_an_unsteady_script_never_lets_a_change_through(base, head, result):
    assert _result(Runs(exit_codes=base), Runs(exit_codes=head)) == result


def test_a_script_that_tests_an_installed_copy_proves_nothing(project):
    base = tree_with(project, {"total.sh": WRONG})
    runner = runner_for(project, setup=["sh", "-c", "mkdir .venv && cp total.sh .venv"])
    head = tree_with(project, {"total.sh": RIGHT})

    proof = prove(runner, SCRIPT.replace("./total.sh", "./.venv/total.sh"), base, head, "total.sh")

    assert (proof.result, proof.head.exit_codes) == ("inconclusive", [42, 42])
    assert "does not test this code" in proof.note


def test_a_script_sees_no_credential_file_and_its_output_is_masked(project):
    password = "hX7" + "qP2mZk9" + "Lw4Rt8vB"
    tree = tree_with(project, {".env": "A=b\n", "app.py": f'password = "{password}"\n'})

    output = prove(runner_for(project), "ls -a; cat app.py; exit 1", tree, tree).head.output

    assert "password = " in output
    assert password not in output
    assert ".env" not in output
