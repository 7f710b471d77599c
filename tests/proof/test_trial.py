import shutil
import tomllib

import pytest

from harnessctl.proof.languages import as_toml, proposal
from harnessctl.proof.sandbox import CannotRun
from harnessctl.proof.trial import try_a_script
from harnessctl.workspace.policy.model import Policy
from tests.support.proving import PYTHON, needs_bubblewrap, runner_for, tree_with

IN_PYTHON = {"run": [PYTHON, "-S", "{script}"]}
INSTALL = ["sh", "-c", "mkdir -p .venv/site-packages && cp -r */shop .venv/site-packages"]


@needs_bubblewrap
@pytest.mark.parametrize(("path", "is_sound"), [("{project}/lib:", True), ("", False)])
def test_the_trial_catches_an_installed_python_package(project, path, is_sound):
    tree = tree_with(project, {"lib/shop/__init__.py": "", "tools/json.py": ""})
    env = {"PYTHONPATH": path + "{project}/.venv/site-packages"}
    runner = runner_for(project, setup=INSTALL, env=env, **IN_PYTHON)

    if is_sound:
        assert "own code" in try_a_script(runner, tree)
    else:
        with pytest.raises(CannotRun, match=r"one installed copy: shop comes from \.venv/site-packages"):
            try_a_script(runner, tree)


@needs_bubblewrap
@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
def test_the_trial_catches_an_installed_node_package(project):
    tree = tree_with(project, {f"packages/{name}/package.json": f'{{"name": "{name}"}}' for name in "ab"})
    setup = [
        "sh",
        "-c",
        "mkdir node_modules && cp -r packages/a node_modules && ln -s ../packages/b node_modules",
    ]

    with pytest.raises(CannotRun, match=r"one installed copy: node_modules/a\. "):
        try_a_script(runner_for(project, setup=setup, run=["node", "{script}"]), tree)


@needs_bubblewrap
def test_the_trial_catches_a_command_that_loses_the_exit_code(project):
    tree = tree_with(project, {})

    with pytest.raises(CannotRun, match="exits 42 gave 1"):
        try_a_script(runner_for(project, run=["sh", "-c", "sh {script} || exit 1"]), tree)


@pytest.mark.parametrize(
    ("files", "installer", "script"),
    [
        ({"pyproject.toml", "uv.lock", "package.json"}, "uv sync", "harness_proof.py"),
        ({"requirements.txt"}, "-r requirements.txt", "harness_proof.py"),
        ({"package.json", "package-lock.json"}, "npm ci", "harness_proof.mjs"),
        ({"go.mod"}, "go build", "harness_proof/main.go"),
        ({"Cargo.toml"}, "cargo build", "examples/harness_proof.rs"),
    ],
)
def test_each_proposal_is_a_valid_policy(files, installer, script):
    settings = Policy(**tomllib.loads("\n".join(as_toml(proposal(files.__contains__))))).proof

    assert installer in " ".join(settings.setup)
    assert settings.script_path == script


@needs_bubblewrap
def test_init_proposes_settings_and_doctor_tries_them(project):
    project.write("go.mod", "module shop\n")
    assert 'script = "harness_proof/main.go"' in project.run("init").out

    policy = 'engine = "rules"\n[proof]\nrun = ["sh", "{script}"]\ntest = ["%s"]\n'
    project.write(".harness/policy.toml", policy % "true")
    assert "[proof]" not in project.run("init").out
    sound = project.run("doctor")
    assert (sound.code, sound.out.count("ok    proof")) == (0, 3)

    project.write(".harness/policy.toml", policy % "false")
    assert "It would block every change" in project.run("doctor").out
