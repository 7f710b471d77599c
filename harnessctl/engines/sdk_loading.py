"""Shortens the import of the `anthropic` SDK, which would be most of a run's own time."""

import ast
import gc
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import find_spec
from types import ModuleType
from typing import Any

_SDK = "anthropic"
# The generated indexes. Elsewhere the SDK imports a package to learn whether an optional library is there.
_INDEXES = (f"{_SDK}.types", f"{_SDK}.resources")


@contextmanager
def without_collection() -> Iterator[None]:
    """An import makes much that lives for ever, so searching that for garbage only wastes time."""
    collecting, is_first = gc.isenabled(), _SDK not in sys.modules
    gc.disable()
    try:
        yield
        if is_first:
            gc.freeze()
    finally:
        if collecting:
            gc.enable()


def load_sdk_on_demand() -> None:
    """From now on, a name that the SDK re-exports is imported when it is first used.

    That leaves out thousands of modules for APIs that harnessctl never calls. It changes imports for the
    whole process, so the command line asks for it and the Python API does not.
    """
    sys.meta_path.insert(0, _Finder())


class _Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if name != _SDK and not name.startswith(_INDEXES):
            return None
        spec = PathFinder.find_spec(name, path)
        if spec and spec.submodule_search_locations and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _PackageLoader(name, spec.loader.path)
        return spec


class _PackageLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        statements = ast.parse(self.get_data(self.path)).body
        # All else that the top package does is to rename classes and to obey ANTHROPIC_LOG.
        if self.name != _SDK and not all(map(_only_exports, statements)):
            super().exec_module(module)
            return
        origins = {
            alias.asname or alias.name: ("." * statement.level + statement.module, alias.name)
            for statement in statements
            if isinstance(statement, ast.ImportFrom) and statement.module
            for alias in statement.names
        }

        def attribute(name: str) -> Any:
            if name in origins:
                source, original = origins[name]
                setattr(module, name, getattr(import_module(source, self.name), original))
            elif find_spec(f".{name}", self.name):
                return import_module(f".{name}", self.name)
            elif vars(module).pop("__getattr__", None):
                SourceFileLoader.exec_module(self, module)
            return getattr(module, name)

        vars(module)["__getattr__"] = attribute


def _only_exports(statement: ast.stmt) -> bool:
    match statement:
        case ast.ImportFrom() | ast.Expr(ast.Constant()) | ast.Assign([ast.Name("__all__")]):
            return True
    return False
