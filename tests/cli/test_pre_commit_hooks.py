import shlex

import pytest
import yaml


@pytest.mark.parametrize(("hook", "asks_models"), [("harnessctl", True), ("harnessctl-rules", False)])
def test_a_hook_judges_what_is_staged(project, model, pytestconfig, hook, asks_models):
    hooks = yaml.safe_load((pytestconfig.rootpath / ".pre-commit-hooks.yaml").read_text())
    _, *argv = shlex.split(next(entry["entry"] for entry in hooks if entry["id"] == hook))
    project.write("app.py", "def broken(:\n")
    assert project.run(*argv).code == 0
    project.git("add", "app.py")
    project.write("app.py", "MENDED = True\n")
    assert project.run(*argv).code == 1
    assert bool(model.requests) is asks_models
