"""A repository's commits, trees and blobs."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property, lru_cache, partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, TYPE_CHECKING, NamedTuple, TypeVar
from weakref import WeakValueDictionary

from harnessctl.records.errors import HarnessError, IncompleteError
from harnessctl.workspace.files import decode
from harnessctl.workspace.git.blobs import BATCH, Blobs
from harnessctl.workspace.git.folders import git_common_dir, own_git_dir
from harnessctl.workspace.git.names import name_for_git, name_from_git, records
from harnessctl.workspace.git.runner import GitError, GitRunner, failure_of
from harnessctl.workspace.names import starting_with

if TYPE_CHECKING:
    from git import Git

T = TypeVar("T")
SUBMODULE, SYMLINK, EXECUTABLE = "160000", "120000", "100755"

_USUAL_DEFAULT_BRANCHES = ("main", "master", "trunk", "develop")
FETCH_DEPTHS = (50, 500, 5_000, 50_000)
SHALLOW_REMEDY = (
    "This clone is shallow: run `git fetch --unshallow`, "
    "or set `fetch-depth: 0` (GitHub) or `GIT_DEPTH: 0` (GitLab)."
)
_EMPTY_TREES = (
    "4b825dc642cb6eb9a060e54bf8d69288fbee4904",
    "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321",
)
_SEARCH_SECONDS = 20


class Match(NamedTuple):
    path: str
    line: int
    text: str


class NoHistory(IncompleteError):
    """An outage must not look like the start of history."""

    def __init__(self, commit: str) -> None:
        cause = f"The history of {commit[:12]} could not be fetched from origin"
        super().__init__(cause, f"Run the job again. {SHALLOW_REMEDY}")


class Entry(NamedTuple):
    mode: str
    blob: str


class Objects(GitRunner):
    """A git directory, with or without a work tree. Its readers stay open, so a look-up costs no process."""

    def __init__(self, folder: Path, environment: Mapping[str, str]) -> None:
        super().__init__(folder, environment)
        # Bound to no method of ours: a cycle would keep the readers alive until the next collection.
        self._blobs = Blobs(partial(_reader, GitRunner(folder, self._environment), {}))

    def resolve(self, name: str) -> str | None:
        """The id of an object, by any name that git knows, such as `main^{tree}` or `main:README.md`."""
        try:
            # On standard input a name can never be taken for an option.
            return self._blobs.resolve(name) if name.isprintable() else None
        except EOFError:
            self.run("rev-parse", "--git-dir")  # Raises if the repository is at fault, not the name.
            return None

    def blob(self, blob_id: str) -> bytes:
        return _readable(blob_id, self._blobs.read(blob_id))


def repository_at(root: Path) -> "Repository":
    """Whoever asks while it is in use shares its readers."""
    return _in_use.get(root) or _in_use.setdefault(root, Repository(root))


class Repository(Objects):
    def __init__(self, root: Path) -> None:
        # A hook exports these for its own repository, which need not be the one at `root`.
        places = {"GIT_DIR": str(root / ".git"), "GIT_WORK_TREE": str(root)}
        super().__init__(root, places if places.keys() & os.environ.keys() else {})
        self.root = root
        self._merge_bases: dict[tuple[str, ...], str] = {}

    def _line(self, *args: str, ok: Sequence[int] = (0, 1)) -> str | None:
        return os.fsdecode(self.run(*args, ok=ok)).removesuffix("\n") or None

    def commit(self, ref: str) -> str | None:
        return self.resolve(f"{ref}^{{commit}}") if ref else None

    @property
    def head(self) -> str | None:
        """None before the first commit."""
        return self.commit("HEAD")

    @property
    def branch(self) -> str | None:
        """None when HEAD is detached."""
        ref = self.run("symbolic-ref", "--quiet", "HEAD", ok=(0, 1)).strip()
        return name_from_git(ref).removeprefix("refs/heads/") or None

    @cached_property
    def git_dir(self) -> Path:
        return own_git_dir(self.root).resolve()

    @cached_property
    def empty_tree(self) -> str:
        """Git knows it without being given it, by SHA-1 or by SHA-256."""
        return _EMPTY_TREES[self.resolve(_EMPTY_TREES[0]) != _EMPTY_TREES[0]]

    @property
    def is_shallow(self) -> bool:
        return bool(self._shallow_boundary())

    def _shallow_boundary(self) -> set[str]:
        path = git_common_dir(self.root) / "shallow"
        return set(path.read_text().split()) if path.is_file() else set()

    def config(self, key: str) -> str | None:
        return self._line("config", "--get", key)

    def default_branch(self) -> str | None:
        """The full ref of the branch that work is merged into; the remote's copy if there is one."""
        listing = self.run("for-each-ref", "--format=%(refname) %(symref)", "refs/heads", "refs/remotes")
        refs = dict(name_from_git(line).split(" ") for line in listing.splitlines())
        remotes = sorted({ref.split("/")[2] for ref in refs if ref.startswith("refs/remotes/")})
        homes = [f"refs/remotes/{remote}" for remote in (["origin"] if "origin" in remotes else remotes)]
        candidates = [refs.get(f"{home}/HEAD") for home in homes]
        candidates += [
            f"{home}/{name}" for name in _USUAL_DEFAULT_BRANCHES for home in (*homes, "refs/heads")
        ]
        if found := next((ref for ref in candidates if ref in refs), None):
            return found
        if len(refs) == 1 and not remotes:
            return next(iter(refs))
        configured = f"refs/heads/{self.config('init.defaultBranch')}"
        return configured if configured in refs else None

    def origin_default(self) -> str | None:
        """As `origin` itself names it. In a work tree, HEAD may be only what is checked out."""
        said = self.run("ls-remote", "--symref", "origin", "HEAD", ok=range(256)).split()
        if said[:1] != [b"ref:"]:
            return None
        branch = name_from_git(said[1]).removeprefix("refs/heads/")
        folder = self.root / str(self.config("remote.origin.url")).removeprefix("file://")
        is_default = branch in _USUAL_DEFAULT_BRANCHES or not (folder / ".git").exists()
        return f"refs/remotes/origin/{branch}" if is_default else None

    def remote_tip(self, remote: str, branch: str) -> str | None:
        """Of an `origin/` branch. None if the remote does not answer, or lacks it."""
        source = _refspec(branch, None).removeprefix("+").partition(":")[0]
        said = self.run("ls-remote", "--end-of-options", remote, source, ok=range(256)).split()
        return said[0].decode() if said else None

    def merge_base(self, a: str, b: str, *merging: str) -> str | None:
        """Where `b`, merged with `merging`, left `a`. None also if a shallow clone lacks some of the rest."""
        commits = tuple(filter(None, map(self.commit, (a, b, *merging))))
        if len(commits) < 2 + len(merging):
            return None
        if len(set(commits)) == 1:
            return commits[0]
        commits = commits if merging else tuple(sorted(commits))
        if found := self._merge_bases.get(commits):
            return found
        found = self._line("merge-base", *commits)
        if found and (boundary := self._shallow_boundary()):
            since = self.run("rev-list", *commits[:2], f"^{found}").decode().split()
            found = None if boundary.intersection(since) else found
        return found and self._merge_bases.setdefault(commits, found)

    def ancestry(self, commit: str, limit: int) -> list[tuple[str, str]]:
        """The commit and its ancestors, newest first, each with its tree."""
        options = ("--topo-order", "--format=%T", f"--max-count={limit}")
        words = self.run("rev-list", *options, commit, "--").decode().split()
        return list(zip(words[1::3], words[2::3], strict=True))

    def messages(self, commits: str, limit: int, *options: str) -> list[str]:
        """Newest first. Empty if git cannot tell in good time."""
        args = ["log", "--format=%x00%B", "--no-patch", "--no-show-signature", "--no-notes"]
        args += ["--no-ext-diff", "--no-textconv", "--encoding=UTF-8", f"--max-count={limit}"]
        with self.started([*args, *options, commits, "--"], None, _SEARCH_SECONDS) as process:
            output, _ = process.communicate()
        return [] if process.returncode else [text.strip() for text in decode(output).split("\0")[1:]]

    def fetch(self, *commits: str, depth: int = FETCH_DEPTHS[0]) -> bool:
        """Commit ids, tags or `origin/` branches. Whoever needs one that did not come says it is missing."""
        options = ["--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--no-auto-gc"]
        if self.is_shallow:  # On a full clone, --depth would cut history off.
            options.append(f"--depth={depth}")
        wanted = [_refspec(name, self.commit(name)) for name in commits]
        try:
            self.run("fetch", *options, "--end-of-options", "origin", *wanted)
        except GitError:
            return False
        return True

    def deepen(self, commit: str, other: str) -> None:
        """Fetches until both and their merge base are here. `origin` may have lost `other`."""
        for depth in FETCH_DEPTHS:
            if self.merge_base(commit, other):
                return
            was_shallow = self.is_shallow
            is_fetched = self.fetch(commit, other, depth=depth)
            if not was_shallow:
                # One that does not come is taken as lost, so a dropped connection gets a second try.
                if not is_fetched:
                    self.fetch(other)
                return
            if not (is_fetched or self.fetch(commit, depth=depth) or self._fetch_parents(commit, depth)):
                raise NoHistory(commit)

    def _fetch_parents(self, commit: str, depth: int) -> bool:
        """Of a merge that the job made itself, and that `origin` therefore lacks."""
        parents = self.run("rev-parse", f"{commit}^@", ok=range(256)).decode().split()
        return len(parents) > 1 and self.fetch(*parents, depth=depth)

    def tree(self, ref: str) -> "TreeFiles":
        tree = self.resolve(f"{ref}^{{tree}}") if ref else None
        if tree is None:
            raise HarnessError(f"git has no commit {ref!r} here", "Check the name, or fetch it first.")
        return TreeFiles(self, tree)

    def blob_size(self, blob_id: str) -> int:
        return _readable(blob_id, self._blobs.size(blob_id))

    def read_ahead(self, items: Iterable[T], *entries_of: Callable[[T], Entry | None]) -> Iterator[T]:
        """The same items, each once its entries' blobs are quick to read."""
        remaining = iter(items)
        while batch := list(islice(remaining, BATCH // len(entries_of))):
            entries = (entry_of(item) for item in batch for entry_of in entries_of)
            self._blobs.expect([entry.blob for entry in entries if entry and entry.mode != SUBMODULE])
            yield from batch

    @contextmanager
    def scratch_index(self) -> Iterator["ScratchIndex"]:
        with TemporaryDirectory(prefix="harnessctl-") as folder:
            yield ScratchIndex(self, Path(folder, "index"))


_in_use: WeakValueDictionary[Path, Repository] = WeakValueDictionary()


def _reader(
    git: GitRunner, started: dict[str, "Git.AutoInterrupt"], mode: str
) -> tuple[IO[bytes], IO[bytes]]:
    # GitPython's own reader rejects SHA-256 ids.
    if mode not in started or (running := started[mode].proc) is None or running.poll() is not None:
        started[mode] = git.client.execute(
            ["git", "cat-file", mode], as_process=True, istream=subprocess.PIPE
        )
    process = started[mode].proc
    assert process and process.stdin and process.stdout
    return process.stdin, process.stdout


def _readable(blob_id: str, answer: T | None) -> T:
    if answer is None:
        raise GitError(f"git cannot read object {blob_id}", "Run `git fetch`, then `git fsck`.")
    return answer


def _refspec(name: str, commit: str | None) -> str:
    branch = name.removeprefix("refs/remotes/").removeprefix("origin/")
    if branch != name:
        source = "HEAD" if branch == "HEAD" else f"refs/heads/{branch}"
        return f"+{source}:refs/remotes/origin/{branch}"
    name = name.partition(":")[0]  # With a colon it would write to any ref.
    return commit or (f"{name}:{name}" if name.startswith("refs/tags/") else name)


class ScratchIndex(NamedTuple):
    """An index of our own, so that the user's is never written."""

    repository: Repository
    path: Path

    def run(self, *args: str, stdin: bytes = b"") -> bytes:
        off = ("splitIndex", "fsmonitor", "ignoreStat", "safecrlf", "sparseCheckout")
        settings = [*(f"core.{name}=false" for name in off), f"core.hooksPath={os.devnull}"]
        options = [word for setting in settings for word in ("-c", setting)]
        return self.repository.run(*options, *args, stdin=stdin, env={"GIT_INDEX_FILE": str(self.path)})


class _Listing(NamedTuple):
    entries: Mapping[str, Entry]
    sorted_files: list[str]
    sorted_links: list[str]


@lru_cache(maxsize=4)
def _list_tree(root: Path, tree_id: str) -> _Listing:
    """A CI job's councils open the same few trees. An id stands for its content, so none goes stale."""
    entries = {}
    for record in records(repository_at(root).run("ls-tree", "-r", "-z", "--full-tree", tree_id)):
        about, _, name = record.partition(b"\t")
        mode, _, blob = about.decode().split()
        entries[name_from_git(name)] = Entry(sys.intern(mode), blob)
    files = sorted(path for path, entry in entries.items() if entry.mode != SUBMODULE)
    links = sorted(path for path, entry in entries.items() if entry.mode in (SYMLINK, SUBMODULE))
    return _Listing(entries, files, links)


class TreeFiles:
    """The files of one git tree. A symbolic link reads as its target's name and is never followed."""

    def __init__(self, repository: Repository, tree_id: str) -> None:
        self.repository = repository
        self.id = tree_id

    @cached_property
    def _listing(self) -> _Listing:
        return _list_tree(self.repository.root, self.id)

    @property
    def entries(self) -> Mapping[str, Entry]:
        """Every path, submodules included."""
        return self._listing.entries

    def object_id(self, path: str) -> str | None:
        """Of its blob, or of a submodule's commit."""
        entry = self.entries.get(path)
        return entry.blob if entry else None

    def blob_id(self, path: str) -> str | None:
        entry = self.entries.get(path)
        return entry.blob if entry and entry.mode != SUBMODULE else None

    def read(self, path: str) -> bytes | None:
        blob = self.blob_id(path)
        return self.repository.blob(blob) if blob else None

    def size(self, path: str) -> int | None:
        blob = self.blob_id(path)
        return self.repository.blob_size(blob) if blob else None

    def read_ahead(self, paths: Iterable[str]) -> Iterator[str]:
        return self.repository.read_ahead(paths, self.entries.get)

    def under(self, folder: str) -> list[str]:
        return starting_with(f"{folder.rstrip('/')}/" if folder else "", self._listing.sorted_files)

    def links_at(self, path: str) -> list[str]:
        """Symbolic links and submodules, at or below `path`."""
        alike = starting_with(path, self._listing.sorted_links)
        return [link for link in alike if f"{link}/".startswith(f"{path}/")]

    @cached_property
    def attribute_files(self) -> dict[str, Entry]:
        return {path: entry for path, entry in self.entries.items() if path.endswith(".gitattributes")}

    def search(
        self,
        patterns: Sequence[str],
        *,
        regex: bool = False,
        word: bool = False,
        paths: Sequence[str] = (),
        limit: int = 200,
    ) -> list[Match]:
        """Lines that match any pattern, in path order. `paths` are files, folders or globs.

        A bad regular expression or a search that takes too long is a GitError.
        """
        patterns = [pattern for pattern in patterns if pattern and "\0" not in pattern]
        if not patterns:
            return []
        # --text, because with -I an attribute in the work tree could hide a file.
        args = ["grep", "--text", "-z", "-n", "--no-color", "--no-column", "--no-textconv"]
        args += ["--no-recurse-submodules", "-E" if regex else "-F", *(["-w"] if word else [])]
        args += ["-f", "-", self.id, "--"]
        args += [f":(top){os.fsdecode(name_for_git(path))}" for path in paths if "\0" not in path]
        with self.repository.started(args, None, _SEARCH_SECONDS) as process:
            assert process.stdin and process.stdout and process.stderr
            process.stdin.write("\n".join(patterns).encode(errors="replace"))
            process.stdin.close()
            matches = list(islice(self._matches(process.stdout), limit))
            if len(matches) < limit and process.wait() not in (0, 1):
                raise failure_of(process.returncode, process.stderr.read())
        return matches

    def _matches(self, output: Iterable[bytes]) -> Iterator[Match]:
        pending = b""
        for line in output:
            pending += line
            if pending.count(b"\0") < 2:  # The newline was part of the file's name.
                continue
            name, number, text = pending.split(b"\0", 2)
            pending = b""
            if b"\0" not in text:
                yield Match(name_from_git(name[len(self.id) + 1 :]), int(number), decode(text).rstrip("\n"))
