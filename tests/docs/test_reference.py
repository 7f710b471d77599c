"""The manual agrees with the code."""

import re
import shlex
import tomllib
from itertools import takewhile

import click
import pytest

from harnessctl.cli.main import cli
from harnessctl.reviewers.checks import CHECKS
from harnessctl.workspace.policy.model import Policy
from scripts.write_reference import ROOT, reference_pages

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def blocks(language):
    for page in PAGES:
        yield from re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def test_the_generated_pages_are_current():
    for page, text in reference_pages().items():
        assert page.read_text(encoding="utf-8") == text, "Run .envs/dev/bin/python scripts/write_reference.py"


def test_every_check_is_described():
    section = (ROOT / "docs/reference/checks.md").read_text().split("\n## ")[1]
    assert re.findall(r"^\| `(.+?)`", section, re.MULTILINE) == [check.id for check in CHECKS]


@pytest.mark.parametrize("example", list(blocks("toml")), ids=lambda example: example.split("\n")[0])
def test_every_policy_example_loads(example):
    assert Policy.model_validate(tomllib.loads(example)) != Policy()


def test_every_example_names_a_real_command_and_its_flags():
    lines = re.findall(r"^harnessctl (.+)", "".join(blocks("sh")).replace("\\\n", ""), re.MULTILINE)
    assert lines
    for line in lines:
        command, words = cli, shlex.split(line, comments=True)
        while isinstance(command, click.Group):
            command = command.get_command(None, words.pop(0))
        assert command, line
        flags = {word for word in takewhile("--".__ne__, words) if word.startswith("-")}
        assert flags <= {flag for param in command.params for flag in param.opts + param.secondary_opts}, line
