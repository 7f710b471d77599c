"""How this machine reaches its package registries. `setup` is given this, and nothing else is."""

import os
import re
from pathlib import Path

from harnessctl.proof.sandbox import HOME, Mount

_VARIABLE = re.compile(
    r"(PIP|UV|NPM_CONFIG|YARN|COREPACK|CARGO|GO).*(INDEX|REGISTR|PROXY|PRIVATE|SUMDB|CERT|LINKS|HOST).*"
    r"|(HTTPS?|ALL|NO)_PROXY|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|(REQUESTS|CURL)_CA_BUNDLE",
    re.IGNORECASE,
)
_FILES = (".config/pip/pip.conf", ".pip/pip.conf", ".config/uv/uv.toml", ".npmrc", ".cargo/config.toml")


def registry_variables() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if _VARIABLE.fullmatch(name)}


def registry_files() -> list[Mount]:
    """The clients' settings, and the certificates and folders of packages that the variables name."""
    named = sorted({value for value in registry_variables().values() if value.startswith("/")})
    mounts = [
        *(Mount(Path(path), path) for path in named),
        *(Mount(Path.home() / name, f"{HOME}/{name}") for name in _FILES),
    ]
    return [mount for mount in mounts if mount.source.exists()]
