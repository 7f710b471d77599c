"""The manual's recipes, each run against a stand-in that reads and prints as the real program is said to."""

import os
import re
import sys
import tomllib
from pathlib import Path

import pytest

from harnessctl.engines.interface import Message
from harnessctl.workspace.policy.model import Policy
from tests.support.asking import FakeTools, problem_of, request

MANUAL = (Path(__file__).parents[2] / "docs/reference/engines.md").read_text(encoding="utf-8")
STAND_IN = """
import json, os, sys
words, prompt = sys.argv[1:], sys.stdin.read()
after = lambda flag: words[words.index(flag) + 1]
is_claude = sys.argv[0].endswith("claude")
if is_claude:
    assert "-p" in words and (after("--tools"), after("--output-format")) == ("", "json")
    schema = json.loads(after("--json-schema"))
else:
    assert (words[0], words[-1]) == ("exec", "-") and "--skip-git-repo-check" in words
    schema = json.load(open(after("--output-schema")))
calls = [] if "alpha" in prompt else [{"name": "read", "arguments": '{"path": "a"}'}]
known = {"tool_calls": calls, "summary": "Read it.", "findings": [], "answer": "Ship it."}
reply = {name: known[name] for name in schema["required"]}
print("working...", file=sys.stderr)
envelope = {"type": "result", "is_error": False, "structured_output": reply}
print(os.environ.get("PRINTS") or json.dumps(envelope if is_claude else reply))
"""


@pytest.fixture
def recipe(tmp_path, monkeypatch):
    """A program's settings from the manual. Only the stand-in is on the path."""
    monkeypatch.setenv("PATH", str(tmp_path))

    def settings(program):
        (tmp_path / program).write_text(f"#!{os.path.realpath(sys.executable)} -IS\n{STAND_IN}")
        (tmp_path / program).chmod(0o755)
        (block,) = (text for text in re.findall(r"```toml\n(.*?)```", MANUAL, re.S) if f'"{program}"' in text)
        return Policy.model_validate(tomllib.loads(block)).choice()

    return settings


@pytest.mark.parametrize("program", ["claude", "codex"])
def test_a_recipe_reviews_with_look_ups_and_can_talk(session, recipe, program):
    choice = recipe(program)
    answer = session().ask(request(tools=FakeTools(a="alpha"), **dict(choice)))
    assert (answer.reply.summary, answer.model, answer.usage.requests) == ("Read it.", program, 2)
    assert session().chat(choice, "Advise.", [Message("user", "Well?")]) == "Ship it."


@pytest.mark.parametrize(
    "printed",
    [
        '{"is_error": true, "result": "Not logged in"}',
        '[{}, {"is_error": true, "result": "Not logged in", "structured_output": {}}]',
    ],
)
def test_an_envelope_with_an_error_is_no_answer(session, recipe, monkeypatch, printed):
    monkeypatch.setenv("PRINTS", printed)
    problem = problem_of(session().ask, request(**dict(recipe("claude"))))
    assert problem.kind == "command" and "Not logged in" in problem.cause
