"""GitHub: its events, its API for one repository, and its workflows."""

import json
import os
import posixpath
import re
import time
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import quote

from harnessctl.forges import payload, rest
from harnessctl.forges.interface import Comment, Discussion, Event, ForgeError, Inline, Pipeline, Service
from harnessctl.forges.payload import field, lookup
from harnessctl.forges.pipelines import UNKNOWN_ORIGIN, Origin, located, template
from harnessctl.records.errors import HarnessError
from harnessctl.workspace.pending_files import PendingFiles
from harnessctl.workspace.root import Workspace

COMMENT_EVENTS = ("issue_comment", "pull_request_review_comment")
_ACTIONS_BOT = "github-actions[bot]"
# Enterprise Server knows this version too.
_FORMAT = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}
_QUEUED = re.compile(r"/pr-([0-9]{1,9})-[0-9a-f]+\Z")
_ACTION = re.compile(r"YOUR-ORG/harnessctl@0+.*")
_RUN_POLLS, _PAUSES_PER_POLL = 30, 10


def delivery(workspace: Workspace) -> tuple[str, object]:
    """The event's name and payload. The name is empty in any repository but the event's own."""
    name = os.environ.get("GITHUB_EVENT_NAME", "")
    if not (name and payload.is_checkout(workspace, "GITHUB_WORKSPACE", "GITHUB_REPOSITORY")):
        return "", None
    try:
        return name, json.loads(Path(os.environ.get("GITHUB_EVENT_PATH", "")).read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise HarnessError(f"The CI event cannot be read: {error}", "Check GITHUB_EVENT_PATH.") from error


def event_of(name: str, data: object) -> Event | None:
    if name in ("pull_request", "pull_request_target"):
        return _pull_event(field(data, "pull_request", dict), privileged=name == "pull_request_target")
    if name == "merge_group":
        queued = _QUEUED.search(field(data, "merge_group.head_ref", str))
        head, base = (payload.commit(data, f"merge_group.{end}_sha") for end in ("head", "base"))
        branch = str(lookup(data, "merge_group.base_ref") or "").removeprefix("refs/heads/")
        return Event(kind="queue", head=head, before=base, number=queued and int(queued[1]), branch=branch)
    ref = os.environ.get("GITHUB_REF", "")
    if not name or (name != "push" and not ref.startswith("refs/tags/")):
        return None
    ref = field(data, "ref", str) if name == "push" else ref
    # For an annotated tag the payload's `after` is the tag, and this is its commit.
    head = payload.commit(dict(os.environ), "GITHUB_SHA")
    default = payload.branch(data, "repository.default_branch")
    if ref == f"refs/heads/{default}":
        return Event(kind="landed", head=head, before=payload.commit_if_any(data, "before"), branch=default)
    if ref.startswith("refs/tags/"):
        return Event(kind="tag", head=head, target=default)
    return Event(kind="branch", head=head, target=default, branch=ref.removeprefix("refs/heads/"))


def new_comment(name: str, data: object) -> tuple[int, Comment] | None:
    """With its pull request's number. Only a new one counts: anyone with write access can edit another's."""
    if name not in COMMENT_EVENTS or lookup(data, "action") != "created":
        return None
    if name == "issue_comment" and "pull_request" not in field(data, "issue", dict):
        return None
    number = field(data, "issue.number" if name == "issue_comment" else "pull_request.number", int)
    return number, _comment(field(data, "comment", dict))


def _pull_event(pull: object, *, privileged: bool) -> Event:
    """The head's repository is null once a fork is deleted."""
    is_fork = lookup(pull, "head.repo.full_name") != field(pull, "base.repo.full_name", str)
    return Event(
        kind="pull",
        head=payload.commit(pull, "head.sha"),
        target=payload.branch(pull, "base.ref") if lookup(pull, "base.ref") else None,
        before=payload.commit(pull, "base.sha"),
        number=field(pull, "number", int),
        source=str(lookup(pull, "head.ref") or "") or None,
        title=str(lookup(pull, "title") or ""),
        description=str(lookup(pull, "body") or ""),
        author=str(lookup(pull, "user.login") or "") or None,
        draft=lookup(pull, "draft") is True,
        outside=is_fork or lookup(pull, "user.login") == "dependabot[bot]",
        privileged=privileged,
    )


def _comment(item: object) -> Comment:
    by, at = field(item, "user.login", str), field(item, "created_at", str)
    opening = str(field(item, "in_reply_to_id", int)) if lookup(item, "in_reply_to_id") else ""
    return Comment(field(item, "id", int), str(lookup(item, "body") or ""), by, at, opening)


def _review_comment(inline: Inline) -> dict[str, object]:
    comment = {"path": inline.path, "line": inline.line, "side": "RIGHT", "body": inline.body}
    if edit := inline.suggestion:
        comment |= {"line": edit.last, "body": f"{inline.body}\n```suggestion\n{edit.text}\n```\n"}
        if edit.first < edit.last:
            comment |= {"start_line": edit.first, "start_side": "RIGHT"}
    return comment


def _run_url() -> str | None:
    parts = [os.environ.get(f"GITHUB_{name}") for name in ("SERVER_URL", "REPOSITORY", "RUN_ID")]
    return "{}/{}/actions/runs/{}".format(*parts) if all(parts) else None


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
        return rest.Rest(self._url, {"Authorization": f"Bearer {self._token}", **_FORMAT})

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

    def pull(self, number: int) -> Event:
        return _pull_event(self.call("GET", f"/pulls/{number}"), privileged=True)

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
                return self._rerun(latest["id"])
            time.sleep(rest.PAUSE_SECONDS * _PAUSES_PER_POLL)
        raise ForgeError(f"{workflow} is still running", "Run it again when it has finished.")

    def _rerun(self, run: int) -> None:
        try:
            self.call("POST", f"/actions/runs/{run}/rerun")
        except ForgeError as error:
            if error.status != 403:
                raise
            remedy = "This job needs `actions: write`. A run over 30 days old cannot be repeated: "
            raise ForgeError(error.cause, f"{remedy}close and reopen the pull request.", 403) from error

    def _runs(self, workflow: str, head: str) -> list[Any]:
        path = f"/actions/workflows/{quote(workflow, safe='')}/runs"
        return field(self.call("GET", path, head_sha=head, per_page=100), "workflow_runs", list)


class PullRequest:
    def __init__(self, github: GitHub, number: int) -> None:
        self._github = github
        self._number = number

    def head(self) -> str:
        return str(self._github.pull(self._number).head)

    def author(self) -> str:
        return self._github.pull(self._number).author or ""

    def own_comments(self) -> list[Comment]:
        return list(map(_comment, self._github.own(f"/issues/{self._number}/comments")))

    def waiting_comments(self) -> list[Comment]:
        return []

    def can_write(self, login: str) -> bool:
        """GitHub reports the maintain role as write, and triage as read."""
        reply = self._github.call("GET", f"/collaborators/{quote(login, safe='')}/permission")
        return field(reply, "permission", str) in ("admin", "write")

    def write(self, body: str, replacing: Comment | None = None) -> None:
        if replacing:
            self._github.call("PATCH", f"/issues/comments/{replacing.id}", {"body": body})
        else:
            self._github.call("POST", f"/issues/{self._number}/comments", {"body": body})

    def own_discussions(self) -> list[Discussion]:
        own: dict[str, list[str]] = {}
        for comment in map(_comment, self._github.own(f"/pulls/{self._number}/comments")):
            if not comment.discussion:
                own[str(comment.id)] = [comment.body]
            elif comment.discussion in own:
                own[comment.discussion].append(comment.body)
        return [Discussion(name, bodies) for name, bodies in own.items()]

    def reply(self, discussion: str, body: str, *, settled: bool) -> None:
        """Only GraphQL can resolve a thread, so that is left to people."""
        self._github.call("POST", f"/pulls/{self._number}/comments/{discussion}/replies", {"body": body})

    def write_inline(self, head: str, comments: Sequence[Inline]) -> None:
        review = {
            "commit_id": head,
            "event": "COMMENT",
            "body": "New findings from harnessctl. The summary comment has the verdict.",
            "comments": list(map(_review_comment, comments)),
        }
        self._github.call("POST", f"/pulls/{self._number}/reviews", review)


def _add_pipeline(pending: PendingFiles, origin: Origin | None) -> None:
    workspace = pending.workspace
    own = located(workspace.repository.config("remote.origin.url") or "") if workspace.in_git else None
    # An action can only come from GitHub itself, or from the project's own server.
    usable = origin if origin and origin.host in ("github.com", own and own[0]) else None
    for name in ("pre-merge.yml", "commands.yml"):
        text = template(name)
        if usable:
            text = _ACTION.sub(f"{usable.path}@{usable.commit}", text)
        if pending.project:
            folder = f"directory: {json.dumps(pending.project, ensure_ascii=False)}\n          "
            text = text.replace("anthropic-api-key:", f"{folder}anthropic-api-key:")
        pending.add(f".github/workflows/{name}", text)
    if not usable:
        pending.notes.append(UNKNOWN_ORIGIN.format("both workflows"))
    pending.notes.append("On GitHub, add the secret ANTHROPIC_API_KEY and require the `harness` check.")


SERVICE = Service(
    name="GitHub Actions",
    variable="GITHUB_ACTIONS",
    event=lambda workspace: event_of(*delivery(workspace)),
    ledger_access="Give the job the permission `contents: write`.",
    run_variable="GITHUB_RUN_ID",
    actor_variable="GITHUB_ACTOR",
    run_url=_run_url,
    thread=lambda number: PullRequest(GitHub(), number),
    own_variables=r"(^|_)(GITHUB|GH)_|^(ACTIONS|INPUT)_",
    bots=r".*\[bot\]|copilot",
    user_address=r"(?:\d+\+)?(.+)@users\.noreply\.github\.com",
    pipeline=Pipeline("github", "Write the workflows for pull requests and comment commands.", _add_pipeline),
)
