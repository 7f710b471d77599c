import re
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
RUNTIME = PYPROJECT["project"]["dependencies"]
EXTRAS = PYPROJECT["project"]["optional-dependencies"]["personas"]
DEV = RUNTIME + EXTRAS + PYPROJECT["dependency-groups"]["dev"]


def locked(name):
    return (ROOT / "requirements" / f"{name}.txt").read_text().splitlines()


@pytest.mark.parametrize(("name", "wanted"), [("runtime", RUNTIME), ("dev", DEV)])
def test_the_lock_satisfies_pyproject(name, wanted):
    pins = dict(re.match(r"(\S+)==(\S+)", row).groups() for row in locked(name))
    for requirement in map(Requirement, wanted):
        version = pins.get(canonicalize_name(requirement.name))
        assert version and version in requirement.specifier, f"Run scripts/lock for {requirement}"


def test_the_lock_holds_pins_and_no_address():
    assert [row for row in locked("dev") if not re.fullmatch(r"[a-z0-9-]+==[\w.]+( ; [^/]+)?", row)] == []


def test_users_get_the_versions_that_were_tested():
    assert set(locked("runtime")) <= set(locked("dev"))


def test_every_library_that_the_source_imports_is_installed_for_users():
    source = "\n".join(path.read_text() for path in (ROOT / "harnessctl").rglob("*.py"))
    imported = set(re.findall(r"^ *(?:from|import) (\w+)", source, re.MULTILINE)) - {"harnessctl"}
    installed = {canonicalize_name(Requirement(text).name) for text in locked("runtime") + EXTRAS}
    missing = {
        module
        for module, distributions in packages_distributions().items()
        if module in imported and not installed & set(map(canonicalize_name, distributions))
    }
    assert missing == set()
