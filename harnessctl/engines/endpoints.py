"""What an engine is, and the one that a choice names. Nothing here is slow to import."""

import os
from abc import ABC, abstractmethod
from importlib import import_module

from harnessctl.engines.failures import Failure
from harnessctl.engines.transport import Transport
from harnessctl.records.models import ENGINES, EngineName, ModelChoice

# Local servers take placeholders such as "x"; hiding those would only garble the message.
_SHORTEST_KEY = 6


class Engine(ABC):
    # The variables that may hold its key, the usual one first.
    key_variables: tuple[str, ...] = ()
    # Whether the shared prefix is marked for a cache whose writes and reads have their own prices.
    marks_cache = False
    # Whether the start of a response can be seen. If not, holding the others back only doubles the time.
    streams = True
    look_ups_in_reply = False
    web_tools: tuple[str, ...] = ()

    @abstractmethod
    def require_access(self, choice: ModelChoice) -> None:
        """Raises `Failure` if no request could succeed. It calls nobody: the provider has the last word."""

    @abstractmethod
    def connect(self, choice: ModelChoice) -> Transport:
        """The place for slow imports."""

    def server(self, choice: ModelChoice) -> str:
        """Empty for the provider's own."""
        return ""

    def key_variable(self, choice: ModelChoice) -> str:
        return self.key_variables[0] if self.key_variables else ""


def engine_of(choice: ModelChoice) -> Engine:
    return _engine(choice.engine)


def _engine(name: EngineName) -> Engine:
    engine: Engine = import_module(f"harnessctl.engines.providers.{name}").ENGINE
    return engine


def key_variable(choice: ModelChoice) -> str:
    return engine_of(choice).key_variable(choice)


def api_key(choice: ModelChoice) -> str:
    return variable(key_variable(choice))


def key_variables() -> list[str]:
    return [name for engine in ENGINES for name in _engine(engine).key_variables]


def hide_keys(text: str, choice: ModelChoice) -> str:
    for name in (*key_variables(), key_variable(choice)):
        if len(key := variable(name)) >= _SHORTEST_KEY:
            text = text.replace(key, f"[{name}]")
    return text


def require_access(choice: ModelChoice) -> None:
    key = api_key(choice)
    if not (key.isascii() and key.isprintable()):
        raise Failure("credentials", f"has stray characters in {key_variable(choice)}", "Copy the key again.")
    engine_of(choice).require_access(choice)


def no_credentials(choice: ModelChoice, detail: str = "", *, otherwise: str = "") -> Failure:
    ways = [f"Set {key_variable(choice)}", otherwise, "run the checks alone with --engine rules."]
    return Failure("credentials", "has no credentials", ", or ".join(filter(None, ways)), detail)


def variable(*names: str) -> str:
    """The first that is set. A CI gives a missing secret as an empty one."""
    return next(filter(None, (os.environ.get(name, "").strip() for name in names)), "")
