"""Where each engine sends its requests, and with which key. Nothing here is slow to import."""

import os
from pathlib import Path

from harnessctl.engines.failures import Failure
from harnessctl.records.models import ModelChoice

OPENAI_URL = "https://api.openai.com/v1"
_ANTHROPIC_KEYS = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
_ANTHROPIC_LOGINS = ("ANTHROPIC_PROFILE", "ANTHROPIC_FEDERATION_RULE_ID")
# Local servers take placeholders such as "x"; hiding those would only garble the message.
_SHORTEST_KEY = 6


def model_name(choice: ModelChoice) -> str:
    """A command picks its own model, so it goes by the program's name."""
    if choice.engine == "command":
        return Path(choice.engine_command[0]).name if choice.engine_command else "command"
    return choice.model


def server(choice: ModelChoice) -> str:
    if choice.engine == "openai":
        return (choice.base_url or _variable("OPENAI_BASE_URL") or OPENAI_URL).rstrip("/")
    return _variable("ANTHROPIC_BASE_URL") if choice.engine == "anthropic" else ""


def key_variable(choice: ModelChoice) -> str:
    return (choice.api_key_env or "OPENAI_API_KEY") if choice.engine == "openai" else _ANTHROPIC_KEYS[0]


def api_key(choice: ModelChoice) -> str:
    return _variable(key_variable(choice))


def hide_keys(text: str, choice: ModelChoice) -> str:
    for name in (*_ANTHROPIC_KEYS, "ANTHROPIC_IDENTITY_TOKEN", "OPENAI_API_KEY", key_variable(choice)):
        if len(key := _variable(name)) >= _SHORTEST_KEY:
            text = text.replace(key, f"[{name}]")
    return text


def require_access(choice: ModelChoice) -> None:
    """Raises at once if no request could succeed. The provider has the last word on a key."""
    if choice.engine == "rules":
        raise Failure("configuration", "is not called under the rules engine", "Choose another --engine.")
    if choice.engine == "command":
        if not choice.engine_command:
            raise Failure("configuration", "has no program to run", "Set engine_command in the policy.")
        return
    key, variable = api_key(choice), key_variable(choice)
    if not (key.isascii() and key.isprintable()):
        raise Failure("credentials", f"has stray characters in {variable}", "Copy the key again.")
    if not key and _needs_key(choice):
        raise no_credentials(choice)


def no_credentials(choice: ModelChoice, detail: str = "") -> Failure:
    own_server = ", or OPENAI_BASE_URL for your own server" if choice.engine == "openai" else ""
    remedy = f"Set {key_variable(choice)}{own_server}, or run the checks alone with --engine rules."
    return Failure("credentials", "has no credentials", remedy, detail)


def _needs_key(choice: ModelChoice) -> bool:
    if choice.engine == "openai":
        return bool(choice.api_key_env) or server(choice) == OPENAI_URL
    if any(map(_variable, _ANTHROPIC_KEYS + _ANTHROPIC_LOGINS)):
        return False
    default = Path(_variable("APPDATA"), "Anthropic") if os.name == "nt" else "~/.config/anthropic"
    profiles = Path(_variable("ANTHROPIC_CONFIG_DIR") or default, "configs")
    return not os.path.isdir(os.path.expanduser(profiles))  # noqa: PTH111, PTH112 (these never raise)


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()
