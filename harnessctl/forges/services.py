"""The table of CI services, and which of them this process runs in."""

import os

from harnessctl.forges import github, gitlab, other_ci
from harnessctl.forges.interface import Service

SERVICES = (github.SERVICE, gitlab.SERVICE, *other_ci.SERVICES)


def current_service() -> Service | None:
    return next((service for service in SERVICES if _is_set(service.variable)), None)


def _is_set(variable: str) -> bool:
    return os.environ.get(variable, "").strip().lower() not in ("", "0", "false", "no")
