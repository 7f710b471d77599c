"""GitLab: its pipelines, and its API for one merge request."""

import os
from collections.abc import Sequence
from functools import cached_property
from typing import Any
from urllib.parse import quote

from harnessctl.forges import payload
from harnessctl.forges.interface import Comment, Discussion, Event, ForgeError, Inline, Service
from harnessctl.forges.payload import field, lookup
from harnessctl.forges.rest import Rest
from harnessctl.workspace.root import Workspace

TOKEN_VARIABLE = "HARNESS_GITLAB_TOKEN"
_DEVELOPER = 30


def _event(workspace: Workspace) -> Event | None:
    if not payload.is_checkout(workspace, "CI_PROJECT_DIR", "CI_PROJECT_PATH"):
        return None
    env = payload.variables()
    if "CI_MERGE_REQUEST_IID" in env:
        # In a merged-results pipeline CI_COMMIT_SHA is the merge.
        source, target = "CI_MERGE_REQUEST_SOURCE_BRANCH_SHA", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
        home, base = (
            env.get("CI_MERGE_REQUEST_PROJECT_ID"),
            payload.commit(env, "CI_MERGE_REQUEST_DIFF_BASE_SHA"),
        )
        return Event(
            kind="pull",
            head=payload.commit(env, source if source in env else "CI_COMMIT_SHA"),
            target=payload.branch(env, target) if target in env else None,
            before=base,
            base=base,
            number=payload.number(env, "CI_MERGE_REQUEST_IID"),
            title=env.get("CI_MERGE_REQUEST_TITLE", ""),
            description=env.get("CI_MERGE_REQUEST_DESCRIPTION", ""),
            draft=env.get("CI_MERGE_REQUEST_DRAFT") == "true",
            outside=env.get("CI_MERGE_REQUEST_SOURCE_PROJECT_ID", home) != home,
            privileged=env.get("CI_PROJECT_ID") == home,
        )
    head, default = payload.commit(env, "CI_COMMIT_SHA"), payload.branch(env, "CI_DEFAULT_BRANCH")
    if env.get("CI_COMMIT_BRANCH") == default:
        return Event(kind="landed", head=head, before=payload.commit_if_any(env, "CI_COMMIT_BEFORE_SHA"))
    if "CI_COMMIT_TAG" in env:
        return Event(kind="tag", head=head, target=default)
    return Event(kind="branch", head=head, target=default, branch=env.get("CI_COMMIT_BRANCH"))


class MergeRequest:
    def __init__(self, number: int) -> None:
        if not (token := os.environ.get(TOKEN_VARIABLE, "").strip()):
            raise ForgeError(f"{TOKEN_VARIABLE} is not set, so there is no note and no command is read")
        project = os.environ.get("CI_MERGE_REQUEST_PROJECT_ID") or os.environ.get("CI_PROJECT_ID", "")
        self._api = Rest(os.environ.get("CI_API_V4_URL", ""), {"PRIVATE-TOKEN": token})
        self._project = f"/projects/{quote(project, safe='')}"
        self._path = f"{self._project}/merge_requests/{number}"
        self._accounts: dict[str, int] = {}

    def head(self) -> str:
        return field(self._api.call("GET", self._path), "sha", str)

    def author(self) -> str:
        return field(self._api.call("GET", self._path), "author.username", str)

    def own_comments(self) -> list[Comment]:
        return [self._comment(note) for note in self._notes() if self._is_own(note)]

    def waiting_comments(self) -> list[Comment]:
        return [
            self._comment(note)
            for note in self._notes()
            if not self._is_own(note) and note.get("updated_at") == note.get("created_at")
        ]

    def can_write(self, login: str) -> bool:
        try:
            member = self._api.call("GET", f"{self._project}/members/all/{self._accounts[login]}")
        except ForgeError as error:
            if error.status == 404:
                return False
            raise
        return field(member, "access_level", int) >= _DEVELOPER

    @cached_property
    def _account(self) -> int:
        return field(self._api.call("GET", "/user"), "id", int)

    def _is_own(self, note: object) -> bool:
        return bool(lookup(note, "author.id") == self._account)

    def _notes(self) -> list[Any]:
        """Oldest first, each with the id of its discussion."""
        notes = (
            note | {"discussion": field(discussion, "id", str)}
            for discussion in self._api.pages(f"{self._path}/discussions")
            for note in field(discussion, "notes", list)
            if not note.get("system")
        )
        return sorted(notes, key=lambda note: field(note, "id", int))

    def _comment(self, note: Any) -> Comment:
        by, at = field(note, "author.username", str), field(note, "created_at", str)
        self._accounts[by] = field(note, "author.id", int)
        return Comment(note["id"], note.get("body") or "", by, at, note["discussion"])

    def write(self, body: str, replacing: Comment | None = None) -> None:
        method, note = ("PUT", f"/{replacing.id}") if replacing else ("POST", "")
        self._api.call(method, f"{self._path}/notes{note}", {"body": body})

    def own_discussions(self) -> list[Discussion]:
        threads: dict[str, list[Any]] = {}
        for note in self._notes():
            threads.setdefault(note["discussion"], []).append(note)
        return [
            Discussion(name, [note.get("body") or "" for note in notes if self._is_own(note)])
            for name, notes in threads.items()
            if self._is_own(notes[0])
        ]

    def reply(self, discussion: str, body: str, *, settled: bool) -> None:
        """A project may refuse to merge while a thread is open."""
        path = f"{self._path}/discussions/{quote(discussion, safe='')}"
        self._api.call("POST", f"{path}/notes", {"body": body})
        if settled:
            self._api.call("PUT", path, {"resolved": True})

    def write_inline(self, head: str, comments: Sequence[Inline]) -> None:
        """A line that the change leaves alone would need its old number too. Code Quality shows those."""
        merge_request = self._api.call("GET", self._path)
        diff = {end: field(merge_request, f"diff_refs.{end}", str) for end in ("base_sha", "start_sha")}
        for inline in (each for each in comments if each.is_added):
            body, line = inline.body, inline.line
            if edit := inline.suggestion:
                body += f"\n```suggestion:-{line - edit.first}+{edit.last - line}\n{edit.text}\n```\n"
            place = {"old_path": inline.old_path, "new_path": inline.path, "new_line": line}
            position = {"position_type": "text", "head_sha": head, **diff, **place}
            self._api.call("POST", f"{self._path}/discussions", {"body": body, "position": position})


SERVICE = Service(
    name="GitLab CI",
    variable="GITLAB_CI",
    event=_event,
    ledger_access=f"Set {TOKEN_VARIABLE} to a valid token of a Developer, with the `api` scope. "
    "Or unset it, and turn on “Allow Git push requests to the repository” under the job token permissions.",
    run_variable="CI_PIPELINE_ID",
    actor_variable="GITLAB_USER_LOGIN",
    run_url=lambda: os.environ.get("CI_JOB_URL"),
    thread=MergeRequest,
    after_command="Then run the pipeline again.",
)
