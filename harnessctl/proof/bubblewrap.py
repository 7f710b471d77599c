"""The sandbox on Linux: new namespaces that see the system's programs and nothing of the user's."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from harnessctl.proof.process import watched
from harnessctl.proof.registries import registry_files, registry_variables
from harnessctl.proof.sandbox import SCRATCH, CannotRun, Job, Outcome
from harnessctl.workspace.policy.proof import ProofSettings

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store")
_SETTINGS = ("alternatives", "ld.so.cache", "passwd", "group", "hosts", "localtime", "os-release")
_SETTINGS_OF_TOOLS = ("mime.types", "protocols", "services", "ssl/certs", "ssl/openssl.cnf")
# Where version managers keep their programs. None of these holds a user's settings or tokens.
_TOOLCHAINS = (
    "/opt/hostedtoolcache",
    "~/.pyenv",
    "~/.nvm/versions",
    "~/.rustup",
    "~/.cargo/bin",
    "~/.local/share/uv/python",
    "~/.local/share/mise/installs",
)
_ISOLATION = ("--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL", "--die-with-parent")
_INSTALL = "Install bubblewrap 0.8 or later, or name a container `image` under [proof]."
_PERMIT = "It needs version 0.8 or later, and user namespaces; docs/proof.md says how to allow them."


class Bubblewrap:
    name = "bubblewrap"

    def __init__(self, settings: ProofSettings, private: Sequence[Path]) -> None:
        """`private` folders stay hidden even where they lie in a system folder, as /usr/src/app does."""
        if not (program := shutil.which("bwrap")):
            raise CannotRun("There is no sandbox: bubblewrap is not installed", _INSTALL)
        self._program, self._settings = program, settings
        wanted = (Path(name).expanduser() for name in (*_TOOLCHAINS, *settings.mounts))
        self._system = [path for path in map(Path, _SYSTEM) if path.exists()]
        self._hidden = [path for path in private if path.is_dir() and _is_within(path, self._system)]
        self._tools = [path for path in wanted if path.exists()]
        folders = [folder for folder in os.get_exec_path() if self._sees(Path(folder))]
        self._path = os.pathsep.join(dict.fromkeys([*folders, "/usr/bin", "/bin", "/sandbox/bin"]))
        trial = self.run(Job(argv=["true"], seconds=30))
        if trial.code != 0:
            raise CannotRun(f"There is no sandbox: {' '.join(trial.log.split())}", _PERMIT)

    @property
    def identity(self) -> object:
        found = (shutil.which(name, path=self._path) for name in ("python3", "node", "go", "cargo"))
        return [program and os.path.realpath(program) for program in found]

    def run(self, job: Job) -> Outcome:
        # Its own environment is readable inside, so it gets no more than the command does.
        env = {"PATH": self._path, "RUSTUP_HOME": str(Path.home() / ".rustup")}
        env |= {**(registry_variables() if job.online else {}), **job.env}
        argv = [self._program, *_ISOLATION, *self._options(job), "--", *job.argv]
        return watched(argv, env, job, self._excess)

    def _options(self, job: Job) -> Iterator[str]:
        yield from ("--proc", "/proc", "--dev", "/dev")
        for folder in (*SCRATCH, "/dev/shm"):
            yield from ("--size", str(self._settings.memory_mb << 20), "--tmpfs", folder)
        for path in self._system:
            yield from ("--ro-bind", str(path), str(path))
        for path in self._hidden:
            yield from ("--tmpfs", str(path))
        settings = [f"/etc/{name}" for name in (*_SETTINGS, *_SETTINGS_OF_TOOLS)]
        for name in (*map(str, self._tools), *(["/etc", "/run/systemd/resolve"] if job.online else settings)):
            yield from ("--ro-bind-try", name, name)
        # Such as `uv` in ~/.local/bin, without whatever else is kept there.
        for command in (self._settings.setup, self._settings.run, self._settings.test):
            if command and "/" not in command[0] and (program := shutil.which(command[0])):
                yield from ("--ro-bind", program, f"/sandbox/bin/{command[0]}")
        for source, target, writable in (*(registry_files() if job.online else ()), *job.mounts):
            if not (job.online and target.startswith("/etc/")):
                yield from ("--bind" if writable else "--ro-bind", str(source), target)
        for name in (*map(str, self._hidden), "/dev", "/"):
            yield from ("--remount-ro", name)
        yield from ["--share-net"] * job.online

    def _sees(self, folder: Path) -> bool:
        in_system = _is_within(folder, self._system) and not _is_within(folder, self._hidden)
        return in_system or _is_within(folder, self._tools)

    def _excess(self, pid: int) -> str | None:
        """The kernel's own limits count one process at a time, and let root off."""
        count = pages = 0
        with suppress(OSError, IndexError):
            first = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()[0]
            inside = Path(f"/proc/{first}/root/proc")
            # Until the sandbox is assembled, this is still the machine's list.
            if inside.stat().st_dev == Path("/proc").stat().st_dev:
                return None
            for process in inside.glob("[0-9]*"):
                count += 1
                with suppress(OSError, ValueError):
                    _, resident, shared, *_ = (process / "statm").read_text().split()
                    pages += int(resident) - int(shared)
        if count > self._settings.processes:
            return f"{self._settings.processes} processes"
        is_too_big = pages * os.sysconf("SC_PAGE_SIZE") > self._settings.memory_mb << 20
        return f"{self._settings.memory_mb} MB of memory" if is_too_big else None


def _is_within(path: Path, folders: Sequence[Path]) -> bool:
    return any(path.is_relative_to(folder) for folder in folders)
