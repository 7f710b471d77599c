"""What the engines that use Anthropic's SDK share. The SDK is imported only to send a request."""

import gc
import sys
import threading
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from typing import Any

from harnessctl.engines.endpoints import Engine, no_credentials, variable
from harnessctl.engines.failures import Failure
from harnessctl.engines.transport import Transport
from harnessctl.records.models import ModelChoice

_connecting = threading.Lock()


class SdkEngine(Engine):
    marks_cache = True

    @abstractmethod
    def client(self, choice: ModelChoice) -> Any:
        """One of the SDK's clients, with its own retries off."""

    def model_id(self, choice: ModelChoice) -> str:
        return choice.model

    def connect(self, choice: ModelChoice) -> Transport:
        with _connecting, _without_collection():
            from harnessctl.engines.providers.messages_api import MessagesTransport

            return MessagesTransport(choice, self.model_id(choice), self.client)


def require_variable(*names: str) -> None:
    if not variable(*names):
        raise Failure("configuration", f"needs {names[0]}", f"Set {' or '.join(names)}.")


def require_key_or_extra(choice: ModelChoice, module: str, *key_names: str) -> None:
    """Without a key, the cloud's own library signs in."""
    if not (variable(*key_names) or is_installed(module)):
        raise no_credentials(
            choice, otherwise=f"install harnessctl[{choice.engine}] to use the cloud's login"
        )


def is_installed(module: str) -> bool:
    with suppress(ImportError):
        return find_spec(module) is not None
    return False


@contextmanager
def _without_collection() -> Iterator[None]:
    """An import makes much that lives for ever, so searching that for garbage only wastes time."""
    collecting, is_first = gc.isenabled(), "anthropic" not in sys.modules
    gc.disable()
    try:
        yield
        if is_first:
            gc.freeze()
    finally:
        if collecting:
            gc.enable()
