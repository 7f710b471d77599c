"""GitLab's API, for one merge request. Findings reach the diff through the Code Quality report."""

import os
from collections.abc import Sequence
from urllib.parse import quote

from harnessctl.forges.interface import Comment, ForgeError, Inline
from harnessctl.forges.rest import Rest
from harnessctl.workspace.event import field

TOKEN_VARIABLE = "HARNESS_GITLAB_TOKEN"


def tag_passed(tag: str, commit: str) -> bool | None:
    if not (token := os.environ.get(TOKEN_VARIABLE, "").strip()):
        raise ForgeError(f"{TOKEN_VARIABLE} is not set")
    api, project = _connect(token)
    runs = api.pages(f"{project}/pipelines", ref=tag, sha=commit)
    return max(runs, key=lambda run: field(run, "id", int)).get("status") == "success" if runs else None


def _connect(token: str) -> tuple[Rest, str]:
    """The API, and the project's path in it."""
    project = os.environ.get("CI_MERGE_REQUEST_PROJECT_ID") or os.environ.get("CI_PROJECT_ID", "")
    api = Rest(os.environ.get("CI_API_V4_URL", ""), {"PRIVATE-TOKEN": token})
    return api, f"/projects/{quote(project, safe='')}"


class MergeRequest:
    def __init__(self, number: int, token: str) -> None:
        self._api, project = _connect(token)
        self._path = f"{project}/merge_requests/{number}"

    def head(self) -> str:
        return field(self._api.call("GET", self._path), "sha", str)

    def own_comments(self) -> list[Comment]:
        account = field(self._api.call("GET", "/user"), "id", int)
        return [
            Comment(field(note, "id", int), note.get("body") or "")
            for note in self._api.pages(f"{self._path}/notes", sort="asc", order_by="created_at")
            if (note.get("author") or {}).get("id") == account and not note.get("system")
        ]

    def other_editor(self, comment: Comment) -> str | None:
        return None

    def write(self, body: str, replacing: Comment | None = None) -> None:
        method, note = ("PUT", f"/{replacing.id}") if replacing else ("POST", "")
        self._api.call(method, f"{self._path}/notes{note}", {"body": body})

    def own_inline_bodies(self) -> list[str]:
        return []

    def write_inline(self, head: str, comments: Sequence[Inline]) -> None:
        return None
