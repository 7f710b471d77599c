"""GitHub's API, for one repository."""

import os
import posixpath
import time
from collections.abc import Sequence
from functools import cached_property
from typing import Any
from urllib.parse import quote

from harnessctl.forges import rest
from harnessctl.forges.interface import Comment, ForgeError, Inline
from harnessctl.workspace.event import Event, field, pull_event

_ACTIONS_BOT = "github-actions[bot]"
_EDITOR = "query($id: ID!) { node(id: $id) { ... on IssueComment { editor { login } } } }"
_RUN_POLLS, _PAUSES_PER_POLL = 30, 10


def own_workflow() -> str:
    """The name of the running workflow's file."""
    return posixpath.basename(os.environ.get("GITHUB_WORKFLOW_REF", "").partition("@")[0])


class GitHub:
    def __init__(self) -> None:
        self._url = os.environ.get("GITHUB_API_URL") or "https://api.github.com"
        self._token = os.environ.get("GITHUB_TOKEN", "").strip()
        self._repository = f"/repos/{os.environ.get('GITHUB_REPOSITORY', '')}"

    @cached_property
    def _api(self) -> rest.Rest:
        if not self._token:
            raise ForgeError("There is no token for GitHub", "Set GITHUB_TOKEN.")
        headers = {"Authorization": f"Bearer {self._token}", "Accept": "application/vnd.github+json"}
        return rest.Rest(self._url, headers)

    @cached_property
    def login(self) -> str:
        """A job's or an app's token belongs to no user, and GitHub refuses to say whose it is."""
        if named := os.environ.get("HARNESS_COMMENT_AUTHOR"):
            return named
        try:
            return field(self._api.call("GET", "/user"), "login", str)
        except ForgeError as error:
            if error.status in (403, 404):
                return _ACTIONS_BOT
            raise

    def call(self, method: str, path: str, body: object = None, **query: str | int) -> Any:
        return self._api.call(method, self._repository + path, body, **query)

    def own(self, path: str) -> list[Any]:
        listed = self._api.pages(self._repository + path)
        return [item for item in listed if (item.get("user") or {}).get("login") == self.login]

    def last_editor(self, node: str) -> str | None:
        url = os.environ.get("GITHUB_GRAPHQL_URL") or "/graphql"
        reply = self._api.call("POST", url, {"query": _EDITOR, "variables": {"id": node}})
        editor = field(reply, "data.node", dict).get("editor")
        return editor and field(editor, "login", str)

    def pull(self, number: int) -> Event:
        return pull_event(self.call("GET", f"/pulls/{number}"), privileged=True)

    def merged_by(self, commit: str) -> int | None:
        """The pull request that put this commit on its branch."""
        pulls = self._api.pages(f"{self._repository}/commits/{commit}/pulls")
        merged = (pull for pull in pulls if pull.get("merged_at") and pull.get("merge_commit_sha") == commit)
        return next((field(pull, "number", int) for pull in merged), None)

    def can_write(self, login: str) -> bool:
        """GitHub reports the maintain role as write, and triage as read."""
        reply = self.call("GET", f"/collaborators/{quote(login, safe='')}/permission")
        return field(reply, "permission", str) in ("admin", "write")

    def run_again(self, workflow: str, head: str) -> None:
        """A commit status cannot turn a failed job green: if they share a name, both must pass."""
        for _ in range(_RUN_POLLS):
            runs = [
                run
                for run in self._runs(workflow, head)
                if field(run, "event", str).startswith("pull_request")
            ]
            if not runs:
                raise ForgeError(f"{workflow} has no run for {head[:12]}", "Check the `workflow` input.")
            latest = max(runs, key=lambda run: field(run, "id", int))
            if latest.get("status") == "completed":
                self.call("POST", f"/actions/runs/{latest['id']}/rerun")
                return
            time.sleep(rest.PAUSE_SECONDS * _PAUSES_PER_POLL)
        raise ForgeError(f"{workflow} is still running", "Run it again when it has finished.")

    def tag_passed(self, tag: str, commit: str) -> bool | None:
        """For a run on a tag, GitHub gives the tag's name as the branch."""
        runs = [run for run in self._runs(own_workflow(), commit) if run.get("head_branch") == tag]
        return (
            max(runs, key=lambda run: field(run, "id", int)).get("conclusion") == "success" if runs else None
        )

    def _runs(self, workflow: str, head: str) -> list[Any]:
        path = f"/actions/workflows/{quote(workflow, safe='')}/runs"
        return field(self.call("GET", path, head_sha=head, per_page=100), "workflow_runs", list)


class PullRequest:
    def __init__(self, github: GitHub, number: int) -> None:
        self._github = github
        self._number = number

    def head(self) -> str:
        return self._github.pull(self._number).head

    def own_comments(self) -> list[Comment]:
        return [
            Comment(
                field(item, "id", int),
                item.get("body") or "",
                item.get("node_id") if item.get("updated_at") != item.get("created_at") else None,
            )
            for item in self._github.own(f"/issues/{self._number}/comments")
        ]

    def other_editor(self, comment: Comment) -> str | None:
        editor = comment.edited and self._github.last_editor(comment.edited)
        # GraphQL spells a bot's name without its suffix.
        return None if editor in (self._github.login, self._github.login.removesuffix("[bot]")) else editor

    def write(self, body: str, replacing: Comment | None = None) -> None:
        if replacing:
            self._github.call("PATCH", f"/issues/comments/{replacing.id}", {"body": body})
        else:
            self._github.call("POST", f"/issues/{self._number}/comments", {"body": body})

    def own_inline_bodies(self) -> list[str]:
        return [item.get("body") or "" for item in self._github.own(f"/pulls/{self._number}/comments")]

    def write_inline(self, head: str, comments: Sequence[Inline]) -> None:
        review = {
            "commit_id": head,
            "event": "COMMENT",
            "body": "New findings from harnessctl. The summary comment has the verdict.",
            "comments": [comment._asdict() | {"side": "RIGHT"} for comment in comments],
        }
        self._github.call("POST", f"/pulls/{self._number}/reviews", review)
