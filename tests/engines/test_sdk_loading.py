"""The SDK, loaded on demand, is the same SDK."""

import json
import subprocess
import sys

from tests.support.reviewing import FIXED

_PRELUDE = "from harnessctl.engines.sdk_loading import load_sdk_on_demand; load_sdk_on_demand()\n"
_COMPARE = """
import json, sys
from importlib.machinery import SourceFileLoader
import harnessctl.engines.anthropic_api, anthropic

anthropic.Anthropic(api_key="dummy", base_url="http://127.0.0.1:9").messages
waiting = [m for name, m in sys.modules.items() if name.startswith("anthropic") and "__getattr__" in vars(m)]
given = {m: {k: v for k, v in vars(m).items() if not k.startswith("__")} for m in waiting}
for module in waiting:
    SourceFileLoader.exec_module(module.__loader__, module)
changed = [f"{m.__name__}.{k}" for m in waiting for k, v in given[m].items() if vars(m)[k] is not v]
print(json.dumps([sum(map(len, given.values())), changed]))
"""


def python(code, folder=None):
    done = subprocess.run([sys.executable, "-c", code], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_each_name_is_what_a_full_import_gives():
    compared, changed = json.loads(python(_PRELUDE + _COMPARE))
    assert compared > 100
    # A full import puts a proxy in the place of this module.
    assert changed == ["anthropic.resources"]


def test_a_review_loads_none_of_the_other_apis(project, model):
    project.git("switch", "--quiet", "--create", "totals")
    project.write("shop.py", FIXED)
    project.commit()
    result = project.spawn("review", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert (result.code, len(model.requests)) == (0, 5)
    assert "anthropic._base_client" in result.err
    assert "anthropic.resources.beta" not in result.err


def test_a_package_that_does_more_than_export_is_run_at_once(project):
    project.write("anthropic/__init__.py", "")
    project.write("anthropic/types/__init__.py", "print('ran')\n")
    project.write("anthropic/resources/__init__.py", "from .gone import name\n")
    assert python(_PRELUDE + "import anthropic.types, anthropic.resources", project.root) == "ran\n"


def test_a_name_from_a_star_import_is_found_and_an_unknown_one_is_not(project):
    project.write("anthropic/__init__.py", "from .parts import *\n")
    project.write("anthropic/parts.py", "size = 3\n")
    code = "import anthropic; print(anthropic.size, hasattr(anthropic, 'colour'))"
    assert python(_PRELUDE + code, project.root) == "3 False\n"
