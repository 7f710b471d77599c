"""The files that a command seat runs on, and those of its own that a change must not be able to rewrite."""

import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from itertools import dropwhile, pairwise
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from harnessctl.dossier.model import Dossier
from harnessctl.engines.programs import is_path
from harnessctl.records.base import fingerprint
from harnessctl.reviewers.command.installed import add_installed
from harnessctl.workspace.files import has_file
from harnessctl.workspace.git.repository import SUBMODULE, Repository, TreeFiles
from harnessctl.workspace.names import is_inside
from harnessctl.workspace.own_files import is_harness_data
from harnessctl.workspace.root import Workspace
from harnessctl.workspace.writing import write_atomic

_INTERPRETER = re.compile(r"python[\d.]*|(ba|da|z)?sh|node|deno|bun|tsx|ruby|perl|php|pwsh|lua|Rscript")
_RUNNERS = ("uv", "poetry", "pipenv", "pdm", "hatch", "pipx", "go")
# What may stand before the real program: a wrapper, or its option, variable or time limit.
_WRAPPING = re.compile(r"(/\S*/)?(env|timeout|nice|nohup|time|exec|stdbuf)|-\S*|\w+=.*|[\d.]+[smh]?")
# After these the code is a module or inline, and any file that follows is what it looks at.
_NO_SCRIPT = re.compile(r"-[a-z]*[mc]|--eval")
_SCRIPT_NAME = re.compile(r"[\w./-]*(/[\w.-]+|\.(py|sh|bash|[cm]?[jt]s|rb|pl|php|ps1|lua|R|go))")


def own_paths(argv: Sequence[str], trusted: Workspace) -> list[str]:
    """The program, an interpreter's script and all in `.harness/`. Any other file named is its subject."""
    return sorted({path for command in _started_by(argv) for path in _own_paths(command, trusted)})


def _started_by(argv: Sequence[str]) -> Iterator[Sequence[str]]:
    """The command, and those that it starts as a wrapper or as a shell's inline script."""
    yield argv
    if rest := list(dropwhile(_WRAPPING.fullmatch, argv)):
        yield rest
    for shell, flag, script in zip(argv, argv[1:], argv[2:], strict=False):
        if posixpath.basename(shell).endswith("sh") and _NO_SCRIPT.fullmatch(flag):
            for line in re.split(r"[;&|\n]+", script):
                if words := [word.strip("\"'()") for word in line.split()]:
                    yield from _started_by(words)


def _own_paths(argv: Sequence[str], trusted: Workspace) -> list[str]:
    words = [argv[0]] if "/" in argv[0] and not _WRAPPING.fullmatch(argv[0]) else []
    wants_script = False
    for before, word in zip(["", *argv], argv, strict=False):
        is_interpreter = _INTERPRETER.fullmatch(posixpath.basename(word)) and not before.startswith("-")
        if is_interpreter or (before in _RUNNERS and word == "run"):
            wants_script = True
        elif wants_script and (
            _SCRIPT_NAME.fullmatch(word) or has_file(trusted.files, posixpath.normpath(word))
        ):
            words.append(word)
            wants_script = False
        elif _NO_SCRIPT.fullmatch(word) or (before == "run" and not word.startswith("-")):
            wants_script = False
    modules = (word.replace(".", "/") for before, word in pairwise(argv) if before == "-m")
    files = (name for module in modules for name in (f"{module}.py", f"{module}/__main__.py"))
    words += (name for name in files if is_inside(name) and has_file(trusted.files, name))
    paths = [posixpath.normpath(word) for word in words]
    values = (posixpath.normpath(word.rpartition("=")[2]) for word in argv)
    paths += [path for path in values if path.startswith(f"{trusted.harness}/") and not is_harness_data(path)]
    return list(filter(is_inside, paths))


def is_installed(path: str, trusted: Workspace) -> bool:
    """Whether git ignores it, like `.venv/bin/ruff`: it is then the machine's, and on neither side."""
    if not trusted.in_git or (isinstance(trusted.files, TreeFiles) and trusted.files.blob_id(path)):
        return False
    return bool(Repository(trusted.root).run("check-ignore", "--", path, ok=(0, 1, 128)))


def committed_over(installed: Sequence[str], dossier: Dossier) -> list[str]:
    """Those that the judged content would supply itself, as a file or through a link above it."""
    tracked = dossier.tree.entries if dossier.tree else {}
    return [
        path
        for path in installed
        if not tracked.keys().isdisjoint([path, *map(str, PurePosixPath(path).parents)])
    ]


def trusted_words(argv: Sequence[str], local: Workspace, trusted: Workspace) -> tuple[str, ...]:
    """An engine's command, in which each file that the checkout has altered is the trusted side's copy."""

    def trusted_word(word: str) -> str:
        if not is_path(word):
            return word
        named = Path(word).parent.resolve() / Path(word).name
        if local.root not in named.parents:
            return word
        path = named.relative_to(local.root).as_posix()
        data = trusted.files.read(path)
        if is_installed(path, trusted) or data == named.read_bytes():
            return word
        copy = local.state_dir / "programs" / fingerprint(path, data and data.hex()) / named.name
        # With no trusted version there is no copy, and the engine reports that it could not run.
        if data is not None and not copy.exists():
            write_atomic(copy, data)
            copy.chmod(0o700)
        return str(copy)

    return tuple(map(trusted_word, argv))


@contextmanager
def reviewed_folder(dossier: Dossier, scripts: Sequence[str], *, staged: bool) -> Iterator[Path]:
    """The content under review, with the trusted side's scripts and `.harness/` settings."""
    content, trusted = dossier.workspace, dossier.trusted
    is_on_disk = not (staged or isinstance(content.files, TreeFiles) or _lacks_a_changed_file(dossier))
    if is_on_disk and (
        not isinstance(trusted.files, TreeFiles) or _standard(content, scripts) == _standard(trusted, scripts)
    ):
        yield content.root.resolve()
        return
    assert dossier.tree
    untracked = [doc.path for doc in dossier.documents if not dossier.tree.blob_id(doc.path)]
    with _exported(
        dossier.tree, dossier, scripts, {path: content.files.read(path) for path in untracked}
    ) as top:
        yield top


def base_folder(dossier: Dossier, scripts: Sequence[str]) -> AbstractContextManager[Path]:
    assert dossier.change
    return _exported(dossier.change.base_tree, dossier, scripts, {})


def _lacks_a_changed_file(dossier: Dossier) -> bool:
    """A sparse checkout may."""
    written = (file.path for file in dossier.change.files if file.new) if dossier.change else ()
    root = dossier.workspace.root
    return dossier.workspace.is_sparse and not all(os.path.lexists(root / path) for path in written)


def _share_objects(source: Repository, top: Path, tree: TreeFiles) -> None:
    """Makes `top` a repository whose index lists the tree, for `git ls-files`."""
    copy, own_index = Repository(top), {"GIT_INDEX_FILE": str(top / ".git/index")}
    facts = source.run("rev-parse", "--show-object-format", "--path-format=absolute", "--git-path", "objects")
    object_format, objects = facts.split(b"\n", 1)
    copy.run("init", "--quiet", "--template=", f"--object-format={object_format.decode()}")
    write_atomic(top / ".git/objects/info/alternates", objects)
    copy.run("-c", f"core.hooksPath={os.devnull}", "read-tree", tree.id, env=own_index)


@contextmanager
def _exported(
    tree: TreeFiles, dossier: Dossier, scripts: Sequence[str], extra: dict[str, bytes | None]
) -> Iterator[Path]:
    content, is_base = dossier.workspace, tree is not dossier.tree
    with TemporaryDirectory(prefix="harnessctl-", ignore_cleanup_errors=True) as name:
        copy = replace(content, root=Path(name).resolve())
        _check_out(tree, copy.root, is_base=is_base)
        for path in _settings(content.viewing(tree)):
            (copy.root / path).unlink(missing_ok=True)
        for path, data in (extra | _standard(dossier.trusted, scripts)).items():
            if data is not None:
                target = copy.disk(path)
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(data)
                target.chmod(0o700)
        add_installed(
            tree.repository, copy.root, dossier.change.edits() if is_base and dossier.change else ()
        )
        _share_objects(tree.repository, copy.root, tree)
        yield copy.root


def _check_out(tree: TreeFiles, folder: Path, *, is_base: bool) -> None:
    """With the submodules that the checkout has, each at the commit that the tree names."""
    with tree.repository.scratch_index() as index:
        index.run("read-tree", tree.id)
        index.run("checkout-index", "--all", f"--prefix={folder}{os.sep}")
    for path, (mode, commit) in tree.entries.items():
        if mode == SUBMODULE and (tree.repository.root / path / ".git").exists():
            inner = Repository(tree.repository.root / path)
            if inner.commit(commit) or inner.fetch(commit, depth=1):
                _check_out(inner.tree(commit), folder / path, is_base=is_base)
            elif not is_base:  # Without it, the base only forgives less.
                raise ValueError(f"the submodule {path} lacks commit {commit[:12]}; fetch it")


def _standard(workspace: Workspace, scripts: Sequence[str]) -> dict[str, bytes | None]:
    return {path: workspace.files.read(path) for path in (*scripts, *_settings(workspace))}


def _settings(workspace: Workspace) -> list[str]:
    return [path for path in workspace.files.under(workspace.harness) if not is_harness_data(path)]
