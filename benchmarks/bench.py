"""A repository, a model server and the installed command, ready to be measured together."""

import sys
from dataclasses import dataclass

from benchmarks.measuring import HARNESSCTL, measure, require
from tests.support.model_server import ModelServer
from tests.support.project import HARNESSCTL as IN_PYTHON
from tests.support.project import Project


@dataclass(frozen=True)
class Bench:
    project: Project
    server: ModelServer

    def run(self, *argv, env=None, code=0, requests=None, program=HARNESSCTL):
        """Starts with an empty prompt cache. `requests` is how many the model must get."""
        self.server.reset()
        run = measure([program, *argv], self.project.root, self.server.env | (env or {}), code)
        made = len(self.server.requests)
        require(requests in (None, made), f"{argv} made {made} requests, not {requests}")
        return run

    def run_without_sdk(self, *argv):
        imports = self.run(
            "-Ximporttime", *IN_PYTHON[1:], *argv, program=sys.executable, requests=0
        ).err.split()
        sdk = [name for name in imports if name.partition(".")[0] == "anthropic"]
        require("click" in imports and not sdk, f"{argv} imports the SDK")
