"""Who is acting, for the record of grants, retries, overrides and waivers."""

import getpass
import os

from harnessctl.workspace.root import Workspace


def current_user(workspace: Workspace) -> str:
    if actor := os.environ.get("GITHUB_ACTOR") or os.environ.get("GITLAB_USER_LOGIN"):
        return actor
    if workspace.in_git:
        from harnessctl.workspace.git.repository import Repository

        if name := Repository(workspace.root).config("user.name"):
            return name
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        # A container may run as a user that has no name.
        return f"uid {os.getuid()}"
