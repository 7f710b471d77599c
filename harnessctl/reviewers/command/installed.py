"""What a copy of the tree gets of the checkout's ignored files. Without them, both sides would fail alike."""

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from harnessctl.dossier.model import Dossier
from harnessctl.workspace.git.names import name_from_git, records
from harnessctl.workspace.git.repository import Repository

_PACKAGES = ("node_modules", "vendor", ".venv", "venv")
_MODULES = (".py", ".pyi", ".so", ".pyd")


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
    stale = {folder for path in outdated for folder in Path(path).parents}
    for path in (path for path in ignored if path.name not in _PACKAGES):
        package = next((folder for folder in path.parents if folder in own), None)
        is_module = path.suffix in _MODULES and (top / path).with_name("__init__.py").exists()
        if is_module or (package is not None and package not in stale):
            if (root / path).is_dir():
                shutil.copytree(root / path, top / path, symlinks=True)
            else:
                shutil.copy2(root / path, top / path, follow_symlinks=False)


def variables_for(folder: Path, dossier: Dossier, env: Mapping[str, str]) -> dict[str, str]:
    """They keep a program in a copy from importing the checkout, or installing into it."""
    checkout, hook = dossier.workspace.root.resolve(), str(Path(__file__).with_name("in_a_copy"))
    if folder == checkout or not dossier.tree:
        return {}
    search = os.pathsep.join(filter(None, [hook, env.get("PYTHONPATH")]))
    variables = {"PYTHONPATH": search, "HARNESS_CHECKOUT": str(checkout), "HARNESS_COPY": str(folder)}
    projects = (folder / path for path in dossier.tree.entries if path.endswith("pyproject.toml"))
    environments = (each.parent / env.get("UV_PROJECT_ENVIRONMENT", ".venv") for each in projects)
    is_shared = any(each.exists() and folder not in each.resolve().parents for each in environments)
    return variables | {"UV_NO_SYNC": "1"} if is_shared else variables


def _ignored(repository: Repository, top: Path) -> list[Path]:
    """What git ignores in the checkout, and that copy has a place for."""
    listed = repository.run("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    paths = map(Path, map(name_from_git, records(listed)))
    return [path for path in paths if (top / path).parent.is_dir() and not os.path.lexists(top / path)]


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
