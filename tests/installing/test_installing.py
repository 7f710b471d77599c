"""What `init` writes for agents and pipelines, and the plugin."""

import json
import os
import re
import shlex
from pathlib import Path

import click
import pytest
import yaml

from harnessctl.cli.main import cli
from harnessctl.installing.hooks import AGENTS, PLUGIN
from harnessctl.installing.origin import checkout_origin, installed_origin, named_origin

ROOT = Path(__file__).parents[2]
COMMIT = "ab" * 20
SOURCE = f"https://user:secret@github.com/acme/harnessctl.git@{COMMIT}"
SETTINGS = {
    "permissions": {"deny": ["Read(./clé)"]},
    "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "make lint"}]}], "PreToolUse": []},
}


@pytest.mark.parametrize("name", AGENTS)
def test_an_agent_gets_the_hook_and_the_skill_once(project, name):
    agent = AGENTS[name]
    assert agent.settings in project.run("init", "--agent", name, "--json").json["created"]
    assert project.read_json(agent.settings)["hooks"] == {agent.event: [agent.entry]}
    skill = "harnessctl-gate/SKILL.md"
    assert (project.root / agent.skills / skill).read_text() == (PLUGIN / "skills" / skill).read_text()
    assert project.run("init", "--agent", name, "--json").json["status"] == "unchanged"


def test_settings_keep_their_values_and_layout(project):
    def saved(settings):
        return (json.dumps(settings, indent="\t", ensure_ascii=False) + "\n").replace("\n", "\r\n").encode()

    file = project.write(".claude/settings.json", b"\xef\xbb\xbf" + saved(SETTINGS))
    assert project.run("init", "--agent", "claude").code == 0
    stops = [*SETTINGS["hooks"]["Stop"], AGENTS["claude"].entry]
    assert file.read_bytes() == saved(SETTINGS | {"hooks": SETTINGS["hooks"] | {"Stop": stops}})


@pytest.mark.parametrize("text", ["{ // mine\n}", "[]", '{"hooks": {"Stop": {}}}', '{"a": 1, "a": 2}'])
def test_settings_that_cannot_be_kept_whole_stop_everything(project, text):
    file = project.write(".claude/settings.json", text)
    result = project.run("init", "--agent", "codex", "--agent", "claude")
    assert result.code == 2 and ".claude/settings.json" in result.err
    assert file.read_text() == text
    assert project.git("status", "--porcelain") == "?? .claude/"


def test_a_pre_push_hook_is_never_replaced(project):
    project.run("init", "--pre-push")
    hook = project.root / ".git/hooks/pre-push"
    assert os.access(hook, os.X_OK) and "harnessctl hook pre-push" in hook.read_text()
    hook.write_text("make test\n")
    assert "left as it is" in project.run("init", "--pre-push").out
    assert hook.read_text() == "make test\n"


def test_pipelines_name_the_source_and_the_project(project):
    project.write("shop/README.md", "")
    result = project.run("-C", "shop", "init", "--github", "--gitlab", "--source", SOURCE, "--json").json
    files = {path: (project.root / path).read_text() for path in result["created"] if path.endswith(".yml")}
    assert not re.search("YOUR-ORG|placeholder|user:", "".join(files.values()))
    for name in ("pre-merge", "commands"):
        (job,) = yaml.safe_load(files[f".github/workflows/{name}.yml"])["jobs"].values()
        assert job["permissions"]["contents"] == "write"
        assert job["steps"][-1]["uses"] == f"acme/harnessctl@{COMMIT}"
        assert job["steps"][-1]["with"]["directory"] == "shop"
    (included,) = yaml.safe_load(files[".gitlab-ci.yml"])["include"]
    job = yaml.safe_load(files[included["local"]])["harness"]
    assert job["variables"]["HARNESSCTL_SOURCE"] == f"git+https://github.com/acme/harnessctl.git@{COMMIT}"
    assert job["script"][-1].startswith("harnessctl -C shop ci")


def test_an_action_that_github_cannot_reach_stays_a_placeholder(project):
    result = project.run("init", "--github", "--source", f"git@gitlab.com:acme/harnessctl@{COMMIT}")
    assert "Replace the placeholder" in result.out


@pytest.mark.parametrize(
    ("text", "is_extended"),
    [
        ("# Ours\r\nlint:\r\n  script: !reference [.a, b]", True),
        ("include: other.yml\n", False),
        ("stages: [build]\n", False),
        ("{lint: {script: make}}\n", False),
    ],
)
def test_a_gitlab_pipeline_is_only_added_to(project, text, is_extended):
    file = project.write(".gitlab-ci.yml", text)
    result = project.run("init", "--gitlab", "--source", SOURCE)
    assert file.read_bytes().startswith(text.encode())
    assert (b"harnessctl" in file.read_bytes(), "left as it is" in result.out) == (
        is_extended,
        not is_extended,
    )


def test_the_origin_is_what_pip_recorded_or_a_pushed_checkout(project, monkeypatch):
    record = {"url": "ssh://git@github.com/acme/harnessctl.git", "vcs_info": {"commit_id": COMMIT}}
    monkeypatch.setattr("importlib.metadata.PathDistribution.read_text", lambda *_: json.dumps(record))
    assert installed_origin() == named_origin(SOURCE) == ("github.com", "acme/harnessctl", COMMIT)
    project.git("remote", "add", "origin", "git@github.com:acme/harnessctl.git")
    assert checkout_origin(project.root) is None
    project.git("update-ref", "refs/remotes/origin/main", "HEAD")
    assert checkout_origin(project.root) == (
        "github.com",
        "acme/harnessctl",
        project.git("rev-parse", "HEAD"),
    )


def test_the_marketplace_lists_the_plugin():
    (listed,) = json.loads((ROOT / ".claude-plugin/marketplace.json").read_text())["plugins"]
    manifest = json.loads((ROOT / listed["source"] / ".claude-plugin/plugin.json").read_text())
    assert manifest["name"] == listed["name"]


@pytest.mark.parametrize("skill", sorted(PLUGIN.glob("skills/*/SKILL.md")), ids=lambda path: path.parent.name)
def test_a_skill_is_well_formed_and_names_real_commands(skill):
    _, header, body = skill.read_text().split("---\n", 2)
    header = yaml.safe_load(header)
    assert header["name"] == skill.parent.name and 0 < len(header["description"]) <= 1024
    for line in re.findall(r"(?:`|^ *)harnessctl ([^`\n\\]+)", body, re.MULTILINE):
        command, words = cli, shlex.split(line)
        while words and isinstance(command, click.Group):
            command = command.get_command(None, words.pop(0))
        assert command, line
        flags = {flag for parameter in command.params for flag in parameter.opts}
        assert {word for word in words if re.match(r"--\w", word)} <= flags, line
