"""Who is acting, for the record of grants, retries, overrides and waivers."""

import getpass
import os

from harnessctl.forges.services import SERVICES
from harnessctl.workspace.root import Workspace


def current_user(workspace: Workspace) -> str:
    for service in SERVICES:
        if actor := os.environ.get(service.actor_variable):
            return actor
    if workspace.in_git and (name := workspace.repository.config("user.name")):
        return name
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        # A container may run as a user that has no name.
        return f"uid {os.getuid()}"
