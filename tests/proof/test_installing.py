import pytest

from harnessctl.proof.sandbox import CannotRun
from tests.support.proving import needs_bubblewrap, run_script, runner_for, tree_with

pytestmark = needs_bubblewrap
SETUP = ["sh", "-c", "mkdir .venv && cat /proc/sys/kernel/random/uuid >.venv/id"]


def test_setup_runs_again_only_when_the_dependencies_change(project):
    def installation(files):
        tree_with(project, files)
        return run_script(project, "cat .venv/id", setup=SETUP).log

    first = installation({"requirements.txt": "a\n"})

    assert installation({"app.py": "x = 1\n"}) == first
    assert installation({"requirements.txt": "b\n"}) != first


def test_a_run_gets_what_setup_made_on_the_trusted_tree_and_none_of_its_source(project):
    make = "mkdir -p web/node_modules && echo lib >web/node_modules/a && echo 1.0 >app/version\n"
    trusted = tree_with(project, {"make.sh": make, "app/old": "", "gone/file": ""})
    head = tree_with(
        project, {"make.sh": "exit 1", "app/old": None, "gone/file": None, "web/node_modules/a": "planted"}
    )
    runner = runner_for(project, trusted, setup=["sh", "make.sh"])

    outcome = runner.run(["sh", "-c", "cat web/node_modules/a app/*; ls"], head.entries, 10)

    assert outcome.log.split() == ["lib", "1.0", "README.md", "app", "make.sh", "web"]


def test_a_failed_setup_is_explained_and_not_kept(project):
    for _ in range(2):
        with pytest.raises(CannotRun, match="setup failed: no index"):
            runner_for(project, setup=["sh", "-c", "echo no index; exit 1"]).prepare()


def test_commands_start_in_the_folder_of_a_nested_project(project):
    tree_with(project, {"api/.harness/policy.toml": "", "api/näme .txt": "inner"})
    nested = type(project)(project.root / "api")

    assert (
        run_script(nested, 'cat n*; echo " $A"', env={"A": "{project}/x"}).log
        == "inner /sandbox/tree/api/x\n"
    )
