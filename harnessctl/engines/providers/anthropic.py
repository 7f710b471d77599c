"""The `anthropic` engine: Anthropic's own API, or a gateway to it."""

import os
from functools import lru_cache
from pathlib import Path
from typing import Any

from harnessctl.engines.endpoints import api_key, no_credentials, variable
from harnessctl.engines.providers.sdk import SdkEngine
from harnessctl.records.models import ModelChoice


class AnthropicEngine(SdkEngine):
    key_variables = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_IDENTITY_TOKEN")
    web_tools = ("web_search", "web_fetch")

    def server(self, choice: ModelChoice) -> str:
        return variable("ANTHROPIC_BASE_URL")

    def require_access(self, choice: ModelChoice) -> None:
        login = variable(*self.key_variables[:2], "ANTHROPIC_PROFILE", "ANTHROPIC_FEDERATION_RULE_ID")
        if not (login or _has_profiles()):
            raise no_credentials(choice)

    def client(self, choice: ModelChoice) -> Any:
        settings = frozenset(pair for pair in os.environ.items() if pair[0].startswith("ANTHROPIC_"))
        client = _shared_client(api_key(choice), self.server(choice), settings)
        if not (client.api_key or client.auth_token or client.credentials):
            raise no_credentials(choice)
        return client


@lru_cache(maxsize=1)
def _shared_client(key: str, url: str, settings: frozenset[tuple[str, str]]) -> Any:
    """One for every model and session, since a federated token can be exchanged only once.

    The SDK reads `settings` for itself. They are passed so that a change to one makes a new client.
    """
    from anthropic import Anthropic

    workspace = variable("ANTHROPIC_WORKSPACE_ID")
    headers = {"anthropic-workspace-id": workspace} if workspace else {}
    return Anthropic(api_key=key or None, base_url=url or None, default_headers=headers, max_retries=0)


def _has_profiles() -> bool:
    default = Path(variable("APPDATA"), "Anthropic") if os.name == "nt" else "~/.config/anthropic"
    profiles = Path(variable("ANTHROPIC_CONFIG_DIR") or default, "configs")
    return os.path.isdir(os.path.expanduser(profiles))  # noqa: PTH111, PTH112 (these never raise)


ENGINE = AnthropicEngine()
