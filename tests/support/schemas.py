"""Holds the files that harnessctl writes against the published schemas."""

import json
import tomllib
from functools import cache
from pathlib import Path

from jsonschema import Draft202012Validator

SCHEMAS = Path(__file__).parents[2] / "schemas"
FILES = {
    "policy": "policy.toml",
    "config": "config.json",
    "waivers": "waivers.json",
    "epic": "epics/*.json",
    "task": "tasks/*.json",
    "state": "features/*/state.json",
    "receipt": "features/*/receipts/*.json",
    "verdict": "**/verdict-*.json",
    "vote": "**/votes-*/*.json",
}


@cache
def validator(name):
    return Draft202012Validator(json.loads((SCHEMAS / f"{name}.schema.json").read_bytes()))


def assert_valid_files(root):
    """Checks the project's `.harness/` and returns the names of the schemas that had a file to check."""
    checked, errors = set(), []
    for name, pattern in FILES.items():
        for path in (Path(root) / ".harness").glob(pattern):
            parse = tomllib.loads if path.suffix == ".toml" else json.loads
            found = validator(name).iter_errors(parse(path.read_text(encoding="utf-8")))
            errors += [f"{path}: {error.json_path}: {error.message}" for error in found]
            checked.add(name)
    assert checked, f"There is nothing to check under {root}/.harness"
    assert not errors, "\n".join(errors)
    return checked
