"""Running a command in a throwaway copy of a tree, with the dependencies that `setup` installed."""

import posixpath
import threading
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from harnessctl.proof.archives import write_archive
from harnessctl.proof.bubblewrap import Bubblewrap
from harnessctl.proof.container import Container
from harnessctl.proof.installing import BUILT, dependency_files, installed
from harnessctl.proof.sandbox import HOME, PACKAGES, TREE, CannotRun, Job, Mount, Outcome, Sandbox
from harnessctl.records.base import fingerprint
from harnessctl.secrets.masking import Masker
from harnessctl.workspace.git.repository import Entry, TreeFiles
from harnessctl.workspace.policy.proof import ProofSettings
from harnessctl.workspace.root import Workspace

Entries = Mapping[str, Entry]
REPORT = "/tmp/harness-report.xml"
_SOURCE = "/sandbox/source.tar"
_SHOWN_CHARACTERS = 2_000
# The source is stamped with the present time, so that a build tool never takes `setup`'s build of it for
# current. Standard output is kept for the report, so no file has to be shared for it.
_ENTER = f"""
project=$1 script=$2; shift 2
{{
  cd {TREE} && {{ [ ! -s {BUILT} ] || tar -xof {BUILT}; }} && tar -xmof {_SOURCE} &&
  mkdir -p "$project" && cd "$project" &&
  {{ [ -z "$script" ] || {{ mkdir -p "$(dirname "$script")" && rm -f "$script" && cat >"$script"; }}; }}
}} >&2 || exit 125
PATH=$PWD/.venv/bin:$PWD/venv/bin:$PWD/node_modules/.bin:$PATH
[ -z "$script" ] || chmod +x "$script"
"$@" >&2 </dev/null
code=$?
[ ! -f {REPORT} ] || cat {REPORT}
exit $code
"""
_ENVIRONMENT = {
    "HOME": HOME,
    "LANG": "C.UTF-8",
    "NO_COLOR": "1",
    "UV_PYTHON_INSTALL_DIR": f"{PACKAGES}/python",
    "UV_LINK_MODE": "copy",
    "UV_COMPILE_BYTECODE": "1",
    "CARGO_HOME": f"{PACKAGES}/cargo",
    "GOMODCACHE": f"{PACKAGES}/go",
    "GOCACHE": f"{TREE}/.go-cache",
    "GOFLAGS": "-modcacherw",
}
_OFFLINE = {"UV_NO_SYNC": "1", "UV_OFFLINE": "1", "CARGO_NET_OFFLINE": "true", "GOPROXY": "off"}


class Runner:
    """Thread-safe. Nothing starts until `prepare`, which `run` calls and which may raise `CannotRun`."""

    def __init__(self, settings: ProofSettings, local: Workspace, trusted: TreeFiles, masker: Masker) -> None:
        self.settings = settings
        self.state_dir = local.state_dir
        # The folder that holds `.harness/`, where every command starts.
        self.project = posixpath.dirname(local.harness)
        self.local, self._trusted, self.masker = local, trusted, masker
        self._lock = threading.RLock()
        self._archives: dict[str, Path] = {}
        self._ready: list[Mount] | CannotRun | None = None

    @cached_property
    def sandbox(self) -> Sandbox:
        private = [Path.home(), self.local.root, self.state_dir]
        return Container(self.settings) if self.settings.image else Bubblewrap(self.settings, private)

    @cached_property
    def setup_key(self) -> str:
        recipe = self.settings.model_dump(include={"setup", "env", "mounts"})
        return fingerprint(recipe, self.project, self._dependencies(self._trusted), self.sandbox.identity)

    def has_other_dependencies(self, tree: TreeFiles) -> bool:
        """Than those that were installed."""
        return self._dependencies(tree) != self._dependencies(self._trusted)

    def prepare(self) -> list[Mount]:
        """Finds the sandbox and runs `setup`. A failure is not tried again."""
        with self._lock:
            if self._ready is None:
                try:
                    folder = self.state_dir / "setups" / self.setup_key[:32]
                    self._ready = (
                        installed(folder, self._trusted, self._set_up) if self.settings.setup else []
                    )
                except CannotRun as error:
                    self._ready = error
            if isinstance(self._ready, CannotRun):
                raise self._ready
            return self._ready

    def run(self, command: Sequence[str], entries: Entries, seconds: float, script: str = "") -> Outcome:
        mounts = self.prepare()
        shared = tuple(f"{m.target.removeprefix(TREE)[1:]}/" for m in mounts if m.target.startswith(TREE))
        own = {path: entry for path, entry in entries.items() if not f"{path}/".startswith(shared)}
        # Ahead of any installed copy of the project.
        env = _OFFLINE | {"PYTHONPATH": "{project}:{project}/src"}
        try:
            return self.sandbox.run(self._job(command, own, mounts, env, seconds, script))
        except CannotRun as error:
            return Outcome(None, b"", str(error))

    def shown(self, outcome: Outcome) -> str:
        """Masked before it is cut, so that no part of a key is left at the cut."""
        log = outcome.log.replace(f"{TREE}/", "").replace("\0", "")
        return self.masker.mask(log).strip()[-_SHOWN_CHARACTERS:]

    def _set_up(self, mounts: list[Mount]) -> None:
        seconds = self.settings.test_timeout_seconds
        job = self._job(self.settings.setup or (), self._trusted.entries, mounts, {}, seconds, online=True)
        if (outcome := self.sandbox.run(job)).code != 0:
            said = " ".join(self.shown(outcome).split())[-400:] or f"it exited with {outcome.code}"
            raise CannotRun(f"[proof] setup failed: {said}", "Correct it; `harnessctl doctor` tries it.")

    def _job(
        self,
        command: Sequence[str],
        entries: Entries,
        mounts: Sequence[Mount],
        env: dict[str, str],
        seconds: float,
        script: str = "",
        *,
        online: bool = False,
    ) -> Job:
        project, path = posixpath.join(TREE, self.project).rstrip("/"), f"./{self.settings.script_path}"
        words = [word.replace("{script}", path).replace("{report}", REPORT) for word in command]
        variables = _ENVIRONMENT | env | self.settings.env
        return Job(
            argv=["sh", "-c", _ENTER, "sh", project, path if script else "", *words],
            seconds=seconds,
            env={name: value.replace("{project}", project) for name, value in variables.items()},
            mounts=[*mounts, Mount(self._archive(entries), _SOURCE)],
            stdin=script.encode(errors="replace"),
            online=online,
        )

    def _dependencies(self, tree: TreeFiles) -> dict[str, str]:
        return dependency_files(tree, self.settings.setup or (), self.project)

    @cached_property
    def _scratch(self) -> TemporaryDirectory[str]:
        return TemporaryDirectory(prefix="harnessctl-")

    def _archive(self, entries: Entries) -> Path:
        key = fingerprint(entries)
        with self._lock:
            if key not in self._archives:
                target = Path(self._scratch.name, f"{key}.tar")
                write_archive(target, self._trusted.repository, entries, self.settings.memory_mb)
                self._archives[key] = target
            return self._archives[key]
