"""A hosted repository with one pull request, and a runner that checks it out as CI does."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path
from unittest.mock import patch

import yaml

from tests.support.forge_server import NUMBER, READ_TOKEN, REPOSITORY, WRITE_TOKEN, ForgeServer
from tests.support.project import Project

ROOT = Path(__file__).parents[2]
# A job whose token may read the repository and not write to it.
NO_PUSH = {
    "GIT_CONFIG_COUNT": "1",
    "GIT_CONFIG_KEY_0": "url.file:///refused/.pushInsteadOf",
    "GIT_CONFIG_VALUE_0": "file://",
}
_EXPRESSION = re.compile(r"\$\{\{ (.+?) \}\}")
_PYTHON = f"""#!/bin/sh
[ -n "$HAND_OVER" ] || exec "{sys.executable}" "$@"
shift 3
printf '%s\\0' "$@" >"$HAND_OVER"
env -0 >"$HAND_OVER.env"
"""


@dataclass
class Run:
    code: int
    log: str
    outputs: dict
    summary: str
    checkout: Project
    env: dict
    # What `ci --json` printed; only for runs in this process.
    document: dict | None = None

    @property
    def councils(self):
        return [(v["epic_id"], v["council_type"].removesuffix("_council")) for v in self.document["verdicts"]]


class Pipeline:
    """`project` is the origin. Its `main` is the base, and its `totals` the pull request."""

    def __init__(self, project, folder):
        self.project, self.folder = project, folder
        self.forge = ForgeServer(self.pull, self._diff_lines)
        self.from_fork = False
        self.author = "contributor"
        # Whether jobs run the steps of action.yml, or only the command in this process.
        self.real_steps = False
        # Whether those steps start harnessctl as a process, or hand its arguments and variables to this one.
        self.real_process = False
        # What the workflow passes `with` the action.
        self.inputs = {}
        self.cache = folder / "cache"
        self._runs = count(1)

    def open(self):
        self.project.commit("Prepare the base")
        self.project.git("switch", "--quiet", "--create", "totals")

    def push(self, **files):
        for name, text in files.items():
            self.project.write(f"{name}.py", text)
        self.project.commit()
        return self.check()

    def pull(self):
        base, head = self.project.git("rev-parse", "main", "totals").split()
        source = "contributor/shop" if self.from_fork else REPOSITORY
        return {
            "number": NUMBER,
            "user": {"login": self.author},
            "base": {"sha": base, "ref": "main", "repo": {"full_name": REPOSITORY}},
            "head": {"sha": head, "repo": {"full_name": source}},
        }

    def check(self, *flags, pull=None, env=None):
        """The pull request's job, on the merge commit."""
        pull, git = pull or self.pull(), self.project.git
        base, head = pull["base"]["sha"], pull["head"]["sha"]
        merge = git(
            "commit-tree",
            "-p",
            base,
            "-p",
            head,
            "-m",
            "Merge",
            git("merge-tree", "--write-tree", base, head),
        )
        git("update-ref", f"refs/pull/{NUMBER}/merge", merge)
        keyless = {"ANTHROPIC_API_KEY": "", "GITHUB_TOKEN": READ_TOKEN, **NO_PUSH} if self.from_fork else {}
        return self.job(
            "pull_request", {"pull_request": pull}, f"refs/pull/{NUMBER}/merge", flags, keyless | (env or {})
        )

    def comment(self, body, by="maintainer", seconds_later=5):
        at = (datetime.now(UTC) + timedelta(seconds=seconds_later)).strftime("%Y-%m-%dT%H:%M:%SZ")
        issue = {"number": NUMBER, "pull_request": {}}
        payload = {"action": "created", "issue": issue, "comment": self.forge.say(by, body, at)}
        return self.job("issue_comment", payload, "refs/heads/main")

    def pushed(self, ref, before="0" * 40):
        payload = {"ref": ref, "before": before, "repository": {"default_branch": "main"}}
        return self.job("push", payload, ref)

    @contextmanager
    def meanwhile(self):
        """What is written inside is committed to `main`."""
        self.project.git("switch", "--quiet", "main")
        yield
        self.project.commit("Move the base")
        self.project.git("switch", "--quiet", "totals")

    def squash(self):
        self.project.git("switch", "--quiet", "main")
        self.project.git("merge", "--quiet", "--squash", "totals")
        return self.project.commit("Add totals")

    def checkout(self, ref):
        """One commit and no other ref, as actions/checkout leaves it."""
        number = next(self._runs)
        checkout = Project(self.folder / f"run-{number}" / "shop")
        branches = "+refs/heads/*:refs/remotes/origin/*"
        checkout.init(f'[remote "origin"]\n\turl = {self.project.root.as_uri()}\n\tfetch = {branches}\n')
        checkout.git("fetch", "--quiet", "--no-tags", "--depth=1", "origin", ref)
        checkout.git("checkout", "--quiet", "--detach", "FETCH_HEAD")
        return checkout, number

    def job(self, event, payload, ref, flags=(), env=None):
        checkout, number = self.checkout(ref)
        temp = checkout.root.parent
        (temp / "event.json").write_text(json.dumps(payload))
        env = {
            "CI": "true",
            "RUNNER_TEMP": str(temp),
            "GITHUB_ACTIONS": "true",
            "GITHUB_API_URL": self.forge.url,
            "GITHUB_SERVER_URL": self.forge.url,
            "GITHUB_EVENT_NAME": event,
            "GITHUB_EVENT_PATH": str(temp / "event.json"),
            "GITHUB_OUTPUT": str(temp / "output"),
            "GITHUB_REF": ref,
            "GITHUB_REPOSITORY": REPOSITORY,
            "GITHUB_RUN_ID": str(number),
            "GITHUB_SHA": checkout.head,
            "GITHUB_STEP_SUMMARY": str(temp / "summary"),
            "GITHUB_TOKEN": WRITE_TOKEN,
            "GITHUB_WORKFLOW_REF": f"{REPOSITORY}/.github/workflows/pre-merge.yml@{ref}",
            "GITHUB_WORKSPACE": str(checkout.root),
        } | (env or {})
        (temp / "summary").touch()
        if self.real_steps and not flags:
            code, log, outputs, document = *self._action(checkout, env), None
        else:
            result = checkout.run(*(flags or ["ci"]), "--json", env=env)
            code, log, outputs, document = result.code, result.err, _outputs(temp / "output"), result.json
        return Run(code, log, outputs, (temp / "summary").read_text(), checkout, env, document)

    def _action(self, checkout, env):
        """Runs the shell steps of action.yml as they are, and plays the part of actions/cache."""
        action = yaml.safe_load((ROOT / "action.yml").read_text())
        env = os.environ | env | {"GITHUB_ACTION_PATH": str(self._installed_action())}
        known = {f"github.{name[7:].lower()}": value for name, value in env.items() if name[:7] == "GITHUB_"}
        known |= {"github.token": env.pop("GITHUB_TOKEN")}

        def filled(text):
            return _EXPRESSION.sub(lambda match: known.get(match[1], ""), str(text))

        known |= {
            f"inputs.{name}": filled(about.get("default", "")) for name, about in action["inputs"].items()
        }
        known |= {f"inputs.{name}": value for name, value in self.inputs.items()}
        known["inputs.anthropic-api-key"] = env.pop("ANTHROPIC_API_KEY", "")
        known["steps.libraries.outputs.cache-hit"] = "true"
        code, log, output = 0, "", Path(env["GITHUB_OUTPUT"])
        call = Path(env["RUNNER_TEMP"], "call")
        env |= {} if self.real_process else {"HAND_OVER": str(call)}
        for step in action["runs"]["steps"]:
            if "uses" in step:
                if "outputs.state" in step["with"]["path"] and env["GITHUB_EVENT_NAME"] == "pull_request":
                    ends = [self.cache, Path(filled(step["with"]["path"]))]
                    source, target = ends if "/restore@" in step["uses"] else reversed(ends)
                    if source.exists():
                        shutil.copytree(source, target, dirs_exist_ok=True)
            elif code == 0:
                assert "${{" not in step["run"]
                output.write_text("")
                done = subprocess.run(
                    ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
                    cwd=checkout.root / filled(step.get("working-directory", ".")),
                    env=env | {name: filled(value) for name, value in step.get("env", {}).items()},
                    capture_output=True,
                    encoding="utf-8",
                )
                code, log = done.returncode, log + done.stdout + done.stderr
                if code == 0 and call.exists():
                    result = _handed_over(call)
                    code, log = result.code, log + result.out + result.err
                known |= {f"steps.{step['id']}.outputs.{k}": v for k, v in _outputs(output).items()}
        return code, log, {name: filled(about["value"]) for name, about in action["outputs"].items()}

    def _installed_action(self):
        """The action's files as after a hit in the cache of libraries, so that nothing is downloaded."""
        home = self.folder / "action"
        if not home.exists():
            for name in ("scripts", "requirements"):
                shutil.copytree(ROOT / name, home / name)
            shutil.copy(ROOT / "pyproject.toml", home)
            Project(home).write(".envs/runtime/bin/python", _PYTHON).chmod(0o755)
            (home / ".envs/runtime/secret-rules").symlink_to(os.environ["KF_RULE_CACHE_DIR"])
            stamp = "root=.; . scripts/environment.sh; recipe runtime >.envs/runtime/installed.txt"
            subprocess.run(["sh", "-c", stamp], cwd=home, check=True)
        return home

    def _diff_lines(self):
        lines, path = set(), None
        for row in self.project.git("diff", "main...totals").splitlines():
            path = row.removeprefix("+++ b/") if row.startswith("+++ b/") else path
            if hunk := re.match(r"@@ \S+ \+(\d+)(?:,(\d+))?", row):
                lines |= {(path, int(hunk[1]) + offset) for offset in range(int(hunk[2] or 1))}
        return lines


def _handed_over(call):
    argv, variables = (path.read_text().split("\0")[:-1] for path in (call, call.with_suffix(".env")))
    call.unlink()
    env = dict(variable.split("=", 1) for variable in variables)
    with patch.dict(os.environ, env, clear=True):
        return Project(env["PWD"]).run(*argv)


def _outputs(path):
    text = path.read_text() if path.exists() else ""
    found = re.finditer(r"^([\w-]+)(?:=(.*)|<<(\w+)\n((?s:.*?))\n\3)$", text, re.MULTILINE)
    return {match[1]: match[2] or match[4] for match in found}
