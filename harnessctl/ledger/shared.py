"""The ledger that CI jobs share: a branch of a remote, reached with the checkout's own credentials."""

import os
import random
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property, partial

from harnessctl.ledger.git_store import BRANCH, REF, GitStore, bare_repository, drop_stale_locks
from harnessctl.ledger.store import LedgerError, Lines
from harnessctl.records.base import fingerprint
from harnessctl.workspace.git.repository import Objects
from harnessctl.workspace.git.runner import GitError
from harnessctl.workspace.root import Workspace
from harnessctl.workspace.writing import locked

_REMOTE, _DRAFT = "ledger", "refs/draft"
# Larger pages stay on the server until they are read.
_FILTER = "blob:limit=64k"
# Told which commits we have, a server would take it that we have their pages too.
_FETCH_OBJECTS = ("-c", "fetch.negotiationAlgorithm=noop", "fetch")
_CONNECTION_SETTINGS = (
    "http.",
    "credential.",
    "url.",
    "ssh.",
    "protocol.",
    "core.sshcommand",
    "core.askpass",
)
_REMOTE_SETTINGS = ("url", "pushurl", "proxy", "uploadpack", "receivepack")
_ATTEMPTS = 60


class NoAccess(LedgerError):
    """The remote does not answer at all, as when a job has no credentials for it."""


class SharedStore(GitStore):
    """It works in a repository of its own, so that a shallow fetch leaves the user's clone as it was."""

    def __init__(self, workspace: Workspace, settings: list[tuple[str, str]], access: str) -> None:
        url = dict(settings)[f"remote.{_REMOTE}.url"]
        self._folder = workspace.state_dir / "shared" / f"{fingerprint(url.rpartition('@')[2])[:12]}.git"
        self._format = "sha256" if len(workspace.repository.empty_tree) == 64 else "sha1"
        self._access = access
        environment = {"GIT_DIR": str(self._folder), **_as_variables(settings)}
        git = Objects(workspace.root, environment)
        super().__init__(git, (REF,), self._folder.with_suffix(".json"), "The shared ledger")

    def _find_tip(self) -> str | None:
        options = ("--quiet", "--depth=1", "--no-tags", "--no-auto-gc", f"--filter={_FILTER}")
        fetch = partial(self._git.run, "fetch", *options, _REMOTE, f"+{REF}:{REF}")
        with locked(self._folder):
            bare_repository(self._folder, self._format)
            drop_stale_locks(self._folder)
            try:
                fetch()
            except GitError:
                # A branch that does not exist yet fails as an outage does.
                with self._reaching(NoAccess):
                    if not self._git.run("ls-remote", _REMOTE, REF):
                        return None
                # Another job may have created it a moment ago.
                with self._reaching(LedgerError):
                    fetch()
            return super()._find_tip()

    @contextmanager
    def _reaching(self, failure: type[LedgerError]) -> Iterator[None]:
        try:
            yield
        except GitError as error:
            raise failure(f"The ledger cannot be reached: {error.cause}", self._access) from error

    def shelves(self) -> list[str]:
        """Whoever asks is about to read them all, and git would fetch each large page by itself."""
        # If this fails, reading the page reports it.
        with suppress(GitError):
            listing = self._git.run("rev-list", "--objects", "--missing=print", self.tip) if self.tip else b""
            if missing := [line[1:] for line in listing.splitlines(keepends=True) if line.startswith(b"?")]:
                options = ("--quiet", "--no-tags", "--no-auto-gc", "--filter=blob:none", "--stdin")
                with locked(self._folder):
                    self._git.run(*_FETCH_OBJECTS, *options, _REMOTE, stdin=b"".join(missing))
        return super().shelves()

    def require_writable(self) -> None:
        if self.tip is None:
            self.append({})
        elif refusal := self._trial_push:
            raise refusal

    @cached_property
    def _trial_push(self) -> LedgerError | None:
        # Forced, so that a push by another job is not taken for a lack of access.
        return self._push(str(self.tip), "--dry-run", "--force")

    def append(self, lines: Lines) -> None:
        with locked(self._folder):
            for attempt in range(_ATTEMPTS):
                parent = self.tip
                commit, manifest = self._commit(lines, _DRAFT)
                if (refusal := self._push(commit)) is None:
                    return self._remember(commit, manifest)
                time.sleep(random.uniform(0, min(0.05 * 2**attempt, 2)))
                self.refresh()
                # If nobody else has pushed, it was no race.
                if self.tip == parent and attempt:
                    break
                self._git.run("update-ref", "-d", _DRAFT)
        assert refusal
        raise refusal

    def _push(self, commit: str, *options: str) -> LedgerError | None:
        try:
            self._git.run(
                "push", "--quiet", "--no-verify", "--no-signed", *options, _REMOTE, f"{commit}:{REF}"
            )
        except GitError as error:
            way_out = "To go without a memory, set `shared = false` under [ledger] in the policy."
            return LedgerError(
                f"The branch {BRANCH} cannot be written: {error.cause}", f"{self._access} {way_out}"
            )
        return None


def shared_store(workspace: Workspace, remote: str, access: str) -> SharedStore | None:
    """None if the clone has no remote. `access` says how to get the right to push."""
    listing = workspace.repository.run("config", "--local", "--includes", "--list", "-z")
    pairs = [os.fsdecode(item).partition("\n")[::2] for item in listing.split(b"\0") if item]
    settings = [(key, value) for key, value in pairs if key.startswith(_CONNECTION_SETTINGS)]
    own = [
        (name, value) for key, value in pairs for name in _REMOTE_SETTINGS if key == f"remote.{remote}.{name}"
    ]
    if "url" not in dict(own):
        if remote == "origin" and any(re.fullmatch(r"remote\..+\.url", key) for key, _ in pairs):
            cause = "The ledger is kept on the remote `origin`, and this clone's has another name"
            raise NoAccess(cause, "Run `git remote rename NAME origin` before harnessctl.")
        if remote == "origin":
            return None
        own = [("url", remote)]
    own += [("promisor", "true"), ("partialCloneFilter", _FILTER)]
    return SharedStore(
        workspace, settings + [(f"remote.{_REMOTE}.{key}", value) for key, value in own], access
    )


def _as_variables(settings: list[tuple[str, str]]) -> dict[str, str]:
    """After those that the job has set. On a command line, a token could be read by other processes."""
    first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    variables = {"GIT_CONFIG_COUNT": str(first + len(settings))}
    for number, (key, value) in enumerate(settings, first):
        variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return variables
