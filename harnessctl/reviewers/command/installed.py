"""What a copy of the tree gets of the checkout's ignored files. Without them, both sides would fail alike."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from harnessctl.dossier.anchoring import is_prose
from harnessctl.dossier.model import Dossier
from harnessctl.workspace.git.names import name_from_git, records
from harnessctl.workspace.git.repository import Repository

_PACKAGES = ("node_modules", "vendor")
_ENVIRONMENTS = (".venv", "venv")
_MODULES = (".py", ".pyi", ".so", ".pyd")
# The files of an environment that may name the checkout, or be written in place.
_POINTERS = ("*", "bin/*", "lib/*/site-packages/*.pth", "lib/*/site-packages/__editable__*.py")


def add_installed(repository: Repository, top: Path, outdated: Iterable[str] = ()) -> None:
    """Other people's packages are linked. What a build wrote is copied, since the program may build again.

    The copy has other versions of the `outdated` files, so it gets no build of their packages.
    """
    root, ignored = repository.root, _ignored(repository, top)
    own = {
        package
        for path in ignored
        if path.name in _PACKAGES
        for package in _link_packages(root / path, top / path, root, top)
    }
    stale = {folder for path in outdated if not is_prose(path) for folder in Path(path).parents}
    for path in (path for path in ignored if path.name not in _PACKAGES):
        package = next((folder for folder in path.parents if folder in own), None)
        is_module = path.suffix in _MODULES and (top / path).with_name("__init__.py").exists()
        if path.name in _ENVIRONMENTS and (root / path).is_dir():
            _link_environment(path, root, top)
        elif is_module or (package is not None and package not in stale):
            _copy(root / path, top / path)


def variables_for(folder: Path, dossier: Dossier, env: Mapping[str, str]) -> dict[str, str]:
    """They keep a program in a copy from importing the checkout, or installing into it."""
    checkout, hook = dossier.workspace.root.resolve(), str(Path(__file__).with_name("in_a_copy"))
    if folder == checkout or not dossier.tree:
        return {}
    search = os.pathsep.join(filter(None, [hook, env.get("PYTHONPATH")]))
    variables = {"PYTHONPATH": search, "HARNESS_CHECKOUT": str(checkout), "HARNESS_COPY": str(folder)}
    for name in env.keys() & {"PATH", "VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT"}:
        variables[name] = _led_to_the_copy(env[name], checkout, folder)
    # To sync is to build the project again, which may need a password or a folder that the copy lacks.
    projects = (folder / path for path in dossier.tree.entries if path.endswith("pyproject.toml"))
    is_synced = any((each.parent / env.get("UV_PROJECT_ENVIRONMENT", ".venv")).exists() for each in projects)
    return variables | {"UV_NO_SYNC": "1"} if is_synced else variables


def _ignored(repository: Repository, top: Path) -> list[Path]:
    """What git ignores in the checkout, and that copy has a place for."""
    listed = repository.run("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    paths = map(Path, map(name_from_git, records(listed)))
    return [path for path in paths if (top / path).parent.is_dir() and not os.path.lexists(top / path)]


def _copy(source: Path, target: Path) -> None:
    """Without sockets and pipes, which a running tool may have left."""
    if source.is_symlink() or source.is_file():
        shutil.copy2(source, target, follow_symlinks=False)
    elif source.is_dir():
        target.mkdir()
        for each in source.iterdir():
            _copy(each, target / each.name)


def _link_packages(source: Path, target: Path, root: Path, top: Path) -> Iterator[Path]:
    """Yields the workspace's own packages, whose links lead to the copy's."""
    real = source.resolve() if source.is_symlink() else source
    package = real.relative_to(root) if real.is_relative_to(root) else None
    if package is not None and set(_PACKAGES).isdisjoint(package.parts) and (top / package).is_dir():
        target.symlink_to(top / package)
        yield package
    elif source.is_dir() and (source.name == "node_modules" or source.name.startswith("@")):
        target.mkdir()
        for each in source.iterdir():
            yield from _link_packages(each, target / each.name, root, top)
    else:
        target.symlink_to(source)


def _link_environment(path: Path, root: Path, top: Path) -> None:
    """File by file, so that an installer replaces the copy's links and leaves the checkout's files alone."""
    shutil.copytree(root / path, top / path, symlinks=True, copy_function=os.symlink)
    for source in (each for pattern in _POINTERS for each in (root / path).glob(pattern)):
        if source.is_file() and not source.is_symlink():
            target, data = top / source.relative_to(root), source.read_bytes()
            target.unlink()
            is_text = b"\0" not in data
            target.write_bytes(
                os.fsencode(_led_to_the_copy(os.fsdecode(data), root, top)) if is_text else data
            )
            shutil.copymode(source, target)


def _led_to_the_copy(text: str, root: Path, top: Path) -> str:
    """The text with the copy's path for each path of the checkout that the copy has too."""
    paths = re.compile(rf"""(?<![\w./-]){re.escape(str(root))}(?![\w.-])([^\s'":]*)""")
    return paths.sub(lambda path: own if Path(own := f"{top}{path[1]}").exists() else path[0], text)
