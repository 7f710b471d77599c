"""The `[proof]` settings that `init` proposes, by the files that a project has."""

import json
from collections.abc import Callable

Table = dict[str, str | list[str]]
_PYTEST = ["python3", "-m", "pytest", "--continue-on-collection-errors", "--junitxml={report}"]
_REQUIREMENTS = ("requirements.txt", "requirements-dev.txt", "requirements-test.txt")
_NODE_INSTALLERS = {
    "pnpm-lock.yaml": ["pnpm", "install", "--frozen-lockfile", "--ignore-scripts"],
    "yarn.lock": ["yarn", "install", "--frozen-lockfile", "--ignore-scripts"],
    "package-lock.json": ["npm", "ci", "--ignore-scripts"],
    "package.json": ["npm", "install", "--ignore-scripts"],
}
_GO: Table = {
    # Building once fills the cache, so that a script compiles only what has changed.
    "setup": ["go", "build", "fmt", "testing", "./..."],
    # `go run` would turn the script's 42 into 1.
    "run": ["sh", "-c", "go build -o /tmp/proof {script} && /tmp/proof"],
    "script": "harness_proof/main.go",
    "test": ["go", "test", "./..."],
}
_RUST: Table = {
    "setup": ["cargo", "build", "--tests"],
    "run": ["cargo", "run", "--quiet", "--example", "harness_proof"],
    "script": "examples/harness_proof.rs",
    "test": ["cargo", "test"],
}


def proposal(has: Callable[[str], bool]) -> Table | None:
    """`has` says whether the project has a file."""
    if has("go.mod"):
        return _GO
    if has("Cargo.toml"):
        return _RUST
    if any(map(has, ("pyproject.toml", "setup.py", *_REQUIREMENTS))):
        return {"setup": _python_setup(has), "run": ["python3", "{script}"], "test": _PYTEST}
    if installer := next(filter(has, _NODE_INSTALLERS), None):
        return {"setup": _NODE_INSTALLERS[installer], "run": ["node", "{script}"], "test": ["npm", "test"]}
    return None


def as_toml(table: Table) -> list[str]:
    return ["[proof]", *(f"{key} = {json.dumps(value)}" for key, value in table.items())]


def _python_setup(has: Callable[[str], bool]) -> list[str]:
    if has("uv.lock"):
        return ["uv", "sync", "--frozen", "--no-install-project"]
    # An editable install points at the place where each tree is put, so it is no second copy.
    wanted = " ".join(f"-r {name}" for name in _REQUIREMENTS if has(name)) or "-e ."
    return ["sh", "-c", f"python3 -m venv .venv && .venv/bin/pip install --quiet {wanted} pytest"]
