"""Pipelines for GitHub and GitLab, from the templates in `examples/`."""

import json
import re
import shlex
from pathlib import Path

import yaml

from harnessctl.installing.origin import Origin, located
from harnessctl.installing.pending_files import PendingFiles

# Links to `examples/`. A wheel holds their text.
_TEMPLATES = Path(__file__).with_name("templates")
_ACTION = re.compile(r"YOUR-ORG/harnessctl@0+.*")
_PACKAGE = re.compile(r"(?: *# A placeholder.*\n)?( *HARNESSCTL_SOURCE:) .*")
_PIPELINE, _JOB = ".gitlab-ci.yml", ".gitlab/harnessctl.gitlab-ci.yml"
_UNKNOWN = "Replace the placeholder YOUR-ORG in {} with your copy of harnessctl and its commit."


def add_github(pending: PendingFiles, origin: Origin | None) -> None:
    workspace = pending.workspace
    own = located(workspace.repository.config("remote.origin.url") or "") if workspace.in_git else None
    # An action can only come from GitHub itself, or from the project's own server.
    usable = origin if origin and origin.host in ("github.com", own and own[0]) else None
    for name in ("pre-merge.yml", "commands.yml"):
        text = _template(name)
        if usable:
            text = _ACTION.sub(f"{usable.path}@{usable.commit}", text)
        if pending.project:
            folder = f"directory: {json.dumps(pending.project, ensure_ascii=False)}\n          "
            text = text.replace("anthropic-api-key:", f"{folder}anthropic-api-key:")
        pending.add(f".github/workflows/{name}", text)
    if not usable:
        pending.notes.append(_UNKNOWN.format("both workflows"))
    pending.notes.append("On GitHub, add the secret ANTHROPIC_API_KEY and require the `harness` check.")


def add_gitlab(pending: PendingFiles, origin: Origin | None) -> None:
    text = _template("harnessctl.gitlab-ci.yml")
    if origin:
        text = _PACKAGE.sub(rf"\1 git+https://{origin.host}/{origin.path}.git@{origin.commit}", text)
    else:
        pending.notes.append(_UNKNOWN.format(_JOB))
    if pending.project:
        folder = shlex.quote(pending.project)
        command = f'harnessctl -C {folder} ci --report-dir "$PWD/harness-reports"'
        text = text.replace(
            "harnessctl ci --report-dir harness-reports", json.dumps(command, ensure_ascii=False)
        )
    pending.add(_JOB, text)
    _include(pending)
    pending.notes.append(
        "On GitLab, add the masked variables ANTHROPIC_API_KEY and HARNESS_GITLAB_TOKEN, "
        'and turn on "Pipelines must succeed".'
    )


def _include(pending: PendingFiles) -> None:
    present = pending.workspace.files.read(_PIPELINE) or b""
    if _JOB.encode() in present:
        return
    addition = f"\n\ninclude:\n  - local: {_JOB}\n".encode()
    ends = b"\r\n" if b"\r\n" in present else b"\n"
    kept = present.removesuffix(ends)
    extended = kept + addition.replace(b"\n", ends) if present else addition.lstrip()
    if _only_gains_the_job(present, extended):
        pending.replace(pending.workspace.disk(_PIPELINE), extended)
    else:
        pending.notes.append(
            f"{_PIPELINE} was left as it is. Add `local: {_JOB}` to its `include`, and make sure that it has "
            "a `test` stage and that its `workflow` runs for merge requests."
        )


def _only_gains_the_job(present: bytes, extended: bytes) -> bool:
    try:
        # This loader makes strings of everything, and so accepts GitLab's own tags.
        before, after = (yaml.load(data, yaml.BaseLoader) or {} for data in (present, extended))
    except yaml.YAMLError:
        return False
    return (
        isinstance(before, dict)
        and not before.keys() & {"include", "workflow", "harness"}
        and "test" in before.get("stages", ["test"])
        and after == before | {"include": [{"local": _JOB}]}
    )


def _template(name: str) -> str:
    return (_TEMPLATES / name).read_text(encoding="utf-8")
