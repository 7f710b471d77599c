"""The `rules` engine: the checks alone. It refuses every request."""

from typing import NoReturn

from harnessctl.engines.endpoints import Engine
from harnessctl.engines.failures import Failure
from harnessctl.records.models import ModelChoice


class RulesEngine(Engine):
    def require_access(self, choice: ModelChoice) -> NoReturn:
        raise Failure("configuration", "is not called under the rules engine", "Choose another --engine.")

    connect = require_access


ENGINE = RulesEngine()
