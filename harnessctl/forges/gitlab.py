"""GitLab: its pipelines, its API for one merge request, and its job."""

import json
import os
import re
import shlex
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any
from urllib.parse import quote

from harnessctl.forges import payload
from harnessctl.forges.interface import Comment, Discussion, Event, ForgeError, Inline, Pipeline, Service
from harnessctl.forges.payload import field, lookup
from harnessctl.forges.pipelines import UNKNOWN_ORIGIN, Origin, template
from harnessctl.forges.rest import Rest
from harnessctl.workspace.pending_files import PendingFiles
from harnessctl.workspace.root import Workspace

TOKEN_VARIABLE = "HARNESS_GITLAB_TOKEN"
_DEVELOPER = 30
_PACKAGE = re.compile(r"(?: *# A placeholder.*\n)?( *HARNESSCTL_SOURCE:) .*")
_PIPELINE, _JOB = ".gitlab-ci.yml", ".gitlab/harnessctl.gitlab-ci.yml"


def _event(workspace: Workspace) -> Event | None:
    if not payload.is_checkout(workspace, "CI_PROJECT_DIR", "CI_PROJECT_PATH"):
        return None
    env = payload.variables()
    if "CI_MERGE_REQUEST_IID" in env:
        return _merge_request_event(env)
    head, default = payload.commit(env, "CI_COMMIT_SHA"), payload.branch(env, "CI_DEFAULT_BRANCH")
    if env.get("CI_COMMIT_BRANCH") == default:
        before = payload.commit_if_any(env, "CI_COMMIT_BEFORE_SHA")
        return Event(kind="landed", head=head, before=before, branch=default)
    if "CI_COMMIT_TAG" in env:
        return Event(kind="tag", head=head, target=default)
    return Event(kind="branch", head=head, target=default, branch=env.get("CI_COMMIT_BRANCH"))


def _merge_request_event(env: dict[str, str]) -> Event:
    # In a merged-results pipeline CI_COMMIT_SHA is the merge.
    source, target = "CI_MERGE_REQUEST_SOURCE_BRANCH_SHA", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
    home, base = env.get("CI_MERGE_REQUEST_PROJECT_ID"), payload.commit(env, "CI_MERGE_REQUEST_DIFF_BASE_SHA")
    event = Event(
        kind="pull",
        head=payload.commit(env, source if source in env else "CI_COMMIT_SHA"),
        target=payload.branch(env, target) if target in env else None,
        before=base,
        base=base,
        number=payload.number(env, "CI_MERGE_REQUEST_IID"),
        source=env.get("CI_MERGE_REQUEST_SOURCE_BRANCH_NAME"),
        title=env.get("CI_MERGE_REQUEST_TITLE", ""),
        description=env.get("CI_MERGE_REQUEST_DESCRIPTION", ""),
        draft=env.get("CI_MERGE_REQUEST_DRAFT") == "true",
        outside=env.get("CI_MERGE_REQUEST_SOURCE_PROJECT_ID", home) != home,
        privileged=(is_at_home := env.get("CI_PROJECT_ID") == home),
        upstream=None if is_at_home else env.get("CI_MERGE_REQUEST_PROJECT_URL"),
    )
    if env.get("CI_MERGE_REQUEST_EVENT_TYPE") != "merge_train":
        return event
    # What will land is the train's commit. It builds on that of the request ahead, or on the branch.
    head, ahead = (
        payload.commit(env, name) for name in ("CI_COMMIT_SHA", "CI_MERGE_REQUEST_TARGET_BRANCH_SHA")
    )
    return replace(event, kind="queue", head=head, before=ahead, base=None, target=None, branch=event.target)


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


def _add_pipeline(pending: PendingFiles, origin: Origin | None) -> None:
    text = template("harnessctl.gitlab-ci.yml")
    if origin:
        text = _PACKAGE.sub(rf"\1 git+https://{origin.host}/{origin.path}.git@{origin.commit}", text)
    else:
        pending.notes.append(UNKNOWN_ORIGIN.format(_JOB))
    if pending.project:
        folder = shlex.quote(pending.project)
        command = f'harnessctl -C {folder} ci --report-dir "$PWD/harness-reports"'
        text = text.replace(
            "harnessctl ci --report-dir harness-reports", json.dumps(command, ensure_ascii=False)
        )
    pending.add(_JOB, text)
    _include(pending)
    pending.notes.append(
        f"On GitLab, add the masked variables ANTHROPIC_API_KEY and {TOKEN_VARIABLE}, "
        'and turn on "Pipelines must succeed".'
    )


def _include(pending: PendingFiles) -> None:
    present = pending.workspace.files.read(_PIPELINE) or b""
    if _JOB.encode() in present:
        return
    addition = f"\n\ninclude:\n  - local: {_JOB}\n".encode()
    ends = b"\r\n" if b"\r\n" in present else b"\n"
    kept = present.removesuffix(ends)
    extended = kept + addition.replace(b"\n", ends) if present else addition.lstrip()
    if _only_gains_the_job(present, extended):
        pending.replace(pending.workspace.disk(_PIPELINE), extended)
    else:
        pending.notes.append(
            f"{_PIPELINE} was left as it is. Add `local: {_JOB}` to its `include`, and make sure that it has "
            "a `test` stage and that its `workflow` runs for merge requests."
        )


def _only_gains_the_job(present: bytes, extended: bytes) -> bool:
    import yaml

    try:
        # This loader makes strings of everything, and so accepts GitLab's own tags.
        before, after = (yaml.load(data, yaml.BaseLoader) or {} for data in (present, extended))
    except yaml.YAMLError:
        return False
    return (
        isinstance(before, dict)
        and not before.keys() & {"include", "workflow", "harness"}
        and "test" in before.get("stages", ["test"])
        and after == before | {"include": [{"local": _JOB}]}
    )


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
    own_variables=r"(^|_)(GITLAB|GLAB)_|^CI_|^GL_TOKEN$",
    # The users behind tokens, and service accounts.
    bots=r"(project|group)_?\d+_bot.*|service_account_.*",
    user_address=r"\d+-(.+)@users\.noreply\.(?!github\.com).+",
    pipeline=Pipeline("gitlab", "Write the job for merge requests, and include it.", _add_pipeline),
)
