"""The CI event that started this run. Its payload is untrusted: only validated fields are kept."""

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar

from harnessctl.records.errors import HarnessError
from harnessctl.workspace.git import Repository
from harnessctl.workspace.root import Workspace

COMMIT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_BRANCH = re.compile(r"(?!.*\.\.|.*@\{)[^\x00-\x20\x7f~^:?*\[\\\ud800-\udfff]{1,255}")
_QUEUED = re.compile(r"/pr-([0-9]{1,9})-[0-9a-f]+\Z")
_Value = TypeVar("_Value")


@dataclass(frozen=True, kw_only=True)
class Event:
    forge: Literal["github", "gitlab"]
    # `landed` is a push to the default branch, and `branch` a push to any other.
    kind: Literal["pull", "queue", "branch", "landed", "tag"]
    head: str
    # A commit or an `origin/` branch; None for the first push to a repository.
    base: str | None
    # Where the standard comes from, if that is not the base.
    target: str | None = None
    # The `origin/` branch whose tip `base` may lag behind.
    base_branch: str | None = None
    # Of the pull request.
    number: int | None = None
    # The commits come from a fork or from Dependabot.
    outside: bool = False
    # The job may hold the repository's secrets although the commits are from outside.
    privileged: bool = False

    @property
    def memory(self) -> str:
        return f"pull request {self.number}" if self.number else f"{self.kind} {self.head}"


def current_event(workspace: Workspace) -> Event | None:
    """None outside CI, for an event that names no change, and in any repository but the event's own."""
    if is_github_checkout(workspace):
        return github_event(os.environ.get("GITHUB_EVENT_NAME", ""), github_payload())
    if os.environ.get("GITLAB_CI") and _is_checkout(workspace, "CI_PROJECT_DIR", "CI_PROJECT_PATH"):
        return _gitlab_event()
    return None


def is_github_checkout(workspace: Workspace) -> bool:
    has_event = bool(os.environ.get("GITHUB_EVENT_NAME"))
    return has_event and _is_checkout(workspace, "GITHUB_WORKSPACE", "GITHUB_REPOSITORY")


def github_payload() -> object:
    path = os.environ.get("GITHUB_EVENT_PATH", "")
    try:
        return json.loads(Path(path).read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise HarnessError(f"The CI event cannot be read: {error}", "Check GITHUB_EVENT_PATH.") from error


def github_event(name: str, payload: object) -> Event | None:
    if name in ("pull_request", "pull_request_target"):
        return pull_event(field(payload, "pull_request", dict), privileged=name == "pull_request_target")
    if name == "merge_group":
        queued = _QUEUED.search(field(payload, "merge_group.head_ref", str))
        head, base = (_commit(payload, f"merge_group.{end}_sha") for end in ("head", "base"))
        return Event(forge="github", kind="queue", head=head, base=base, number=queued and int(queued[1]))
    ref = os.environ.get("GITHUB_REF", "")
    if name != "push" and not ref.startswith("refs/tags/"):
        return None
    ref = field(payload, "ref", str) if name == "push" else ref
    # For an annotated tag the payload's `after` is the tag, and this is its commit.
    head = _commit(dict(os.environ), "GITHUB_SHA")
    default = _branch(payload, "repository.default_branch")
    if ref == f"refs/heads/{default}":
        return Event(forge="github", kind="landed", head=head, base=_earlier(payload, "before"))
    is_tag = ref.startswith("refs/tags/")
    return Event(forge="github", kind="tag" if is_tag else "branch", head=head, base=f"origin/{default}")


def pull_event(pull: object, *, privileged: bool) -> Event:
    """From GitHub's pull request object. The head's repository is null once a fork is deleted."""
    is_fork = _lookup(pull, "head.repo.full_name") != field(pull, "base.repo.full_name", str)
    return Event(
        forge="github",
        kind="pull",
        head=_commit(pull, "head.sha"),
        base=_commit(pull, "base.sha"),
        base_branch=f"origin/{_branch(pull, 'base.ref')}" if _lookup(pull, "base.ref") else None,
        number=field(pull, "number", int),
        outside=is_fork or _lookup(pull, "user.login") == "dependabot[bot]",
        privileged=privileged,
    )


def field(data: object, path: str, kind: type[_Value]) -> _Value:
    value = _lookup(data, path)
    if type(value) is not kind:
        raise _invalid(path)
    return value


def _gitlab_event() -> Event:
    env = {name: value for name, value in os.environ.items() if value}
    if number := env.get("CI_MERGE_REQUEST_IID"):
        if not re.fullmatch(r"[0-9]{1,9}", number):
            raise _invalid("CI_MERGE_REQUEST_IID")
        # In a merged-results pipeline CI_COMMIT_SHA is the merge.
        source, target = "CI_MERGE_REQUEST_SOURCE_BRANCH_SHA", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
        home = env.get("CI_MERGE_REQUEST_PROJECT_ID")
        return Event(
            forge="gitlab",
            kind="pull",
            head=_commit(env, source if source in env else "CI_COMMIT_SHA"),
            base=_commit(env, "CI_MERGE_REQUEST_DIFF_BASE_SHA"),
            # The diff base is where the branch left, so an old branch would bring an old policy.
            target=f"origin/{_branch(env, target)}" if target in env else None,
            number=int(number),
            outside=env.get("CI_MERGE_REQUEST_SOURCE_PROJECT_ID", home) != home,
            privileged=env.get("CI_PROJECT_ID") == home,
        )
    head, default = _commit(env, "CI_COMMIT_SHA"), _branch(env, "CI_DEFAULT_BRANCH")
    if env.get("CI_COMMIT_BRANCH") == default:
        return Event(forge="gitlab", kind="landed", head=head, base=_earlier(env, "CI_COMMIT_BEFORE_SHA"))
    is_tag = "CI_COMMIT_TAG" in env
    return Event(forge="gitlab", kind="tag" if is_tag else "branch", head=head, base=f"origin/{default}")


def _is_checkout(workspace: Workspace, folder_variable: str, name_variable: str) -> bool:
    """The job's own folder, or a clone of the event's repository that is checked out below it."""
    folder, name = os.environ.get(folder_variable), os.environ.get(name_variable)
    if not (workspace.in_git and folder):
        return False
    if workspace.root == Path(folder).resolve():
        return True
    if not name or Path(folder).resolve() not in workspace.root.parents:
        return False
    origin = (Repository(workspace.root).config("remote.origin.url") or "").lower().removesuffix(".git")
    return origin.endswith((f"/{name.lower()}", f":{name.lower()}"))


def _lookup(data: Any, path: str) -> Any:
    for key in path.split("."):
        data = data.get(key) if isinstance(data, dict) else None
    return data


def _commit(data: object, path: str) -> str:
    if not COMMIT_ID.fullmatch(value := field(data, path, str)):
        raise _invalid(path)
    return value


def _earlier(data: object, path: str) -> str | None:
    """All zeros stands for no commit."""
    commit = _commit(data, path)
    return commit if commit.strip("0") else None


def _branch(data: object, path: str) -> str:
    if not _BRANCH.fullmatch(value := field(data, path, str)):
        raise _invalid(path)
    return value


def _invalid(path: str) -> HarnessError:
    return HarnessError(f"The CI event has no valid `{path}`", "Check the event that starts this job.")
