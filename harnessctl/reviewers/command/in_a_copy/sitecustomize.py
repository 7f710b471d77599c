"""Run at start-up by any Python that a command seat starts in a copy of the tree.

An editable install points at the checkout, so the base's run would import the change and forgive its errors.
"""

import os
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from pathlib import Path


def _in_the_copy(path: str) -> str:
    real, checkout = Path(path).resolve(), Path(os.environ["HARNESS_CHECKOUT"])
    if checkout not in (real, *real.parents) or real.name.endswith("-packages"):
        return path
    copied = Path(os.environ["HARNESS_COPY"], real.relative_to(checkout))
    return str(copied) if copied.exists() else path


sys.path[:] = [_in_the_copy(path) for path in sys.path if Path(path) != Path(__file__).parent]
# For a flat layout, setuptools keeps a table of its own.
for name, module in list(sys.modules.items()):
    table = getattr(module, "MAPPING", {}) if name.startswith("__editable__") else {}
    table.update({package: _in_the_copy(path) for package, path in table.items()})
hidden = PathFinder.find_spec("sitecustomize")
if hidden and hidden.loader:
    hidden.loader.exec_module(module_from_spec(hidden))
