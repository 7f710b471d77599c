import io
import json
import sys

import pytest

from harnessctl.cli.main import run
from harnessctl.deliberation.consulting import SafeStream
from harnessctl.records.text import inert
from tests.support.advisors import keep
from tests.support.distilling import NOTES, script


def test_one_answer_comes_from_the_whole_persona(project, model):
    keep(project)
    model.respond = lambda seen: "Keep a way back."
    result = project.run("advisor", "ask", "keeper", "Drop the column?", "--no-look-up", "--json")
    assert (result.code, result.json["answer"]) == (0, "Keep a way back.")
    assert "lighthouse" in model.requests[0].system


def test_a_conversation_remembers_and_gives_its_notice_once(project, model):
    keep(project)
    model.respond = lambda seen: f"Answer {len(model.requests)}."
    result = project.run(
        "advisor", "ask", "keeper", "--no-look-up", input="First?\n\nSecond?\nexit\nUnasked?\n"
    )
    assert (result.code, result.out.count("simulation"), len(model.requests)) == (0, 1, 2)
    assert "Answer 2." in result.out
    assert "First?" in model.requests[1].text and "Answer 1." in model.requests[1].text


def test_what_is_sent_is_masked_and_what_is_shown_is_inert(project, model):
    keep(project)
    token = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"
    model.respond = lambda seen: "\x1b[2J\n::error::no"
    result = project.run("advisor", "ask", "keeper", f"Is token = '{token}' safe?", "--no-look-up")
    assert token not in model.requests[0].text
    assert result.out.endswith("\\x1b[2J\n: :error::no\n")


def test_a_program_is_given_a_schema_and_the_files(project):
    keep(project)
    project.write("walk.rs", "fn walk() {}\n")
    project.commit()
    program = """import json, sys
asked = sys.stdin.read()
assert "must fit this schema" in asked and "1\\tfn walk()" in asked
print(json.dumps({"answer": "See walk.rs:1 and walk.rs:9."}))"""
    project.write(
        ".harness/policy.toml",
        f"engine = 'command'\nengine_command = {json.dumps([sys.executable, '-c', program])}",
    )
    result = project.run("advisor", "ask", "keeper", "Is walk.rs sound?", "--no-look-up")
    assert result.out.endswith("See walk.rs:1 and walk.rs:9 (unchecked).\n")


@pytest.mark.parametrize("size", [1, 2, 5])
def test_a_command_cannot_arrive_in_pieces(size):
    text, shown = "a :: b ##[x]\n  ::stop::中文\x07\n::end", []
    stream = SafeStream(shown.append, str)
    for start in range(0, len(text), size):
        stream.write(text[start : start + size])
    assert "".join(shown).startswith("a :: b")
    stream.close()
    assert "".join(shown) == inert(text) + "\n"


def test_an_unknown_name_gives_the_command_to_distil_it(project):
    result = project.run("advisor", "ask", "release manager", "Ship?")
    assert result.code == 2
    assert "harnessctl advisor distill 'release manager'" in result.err


@pytest.mark.parametrize(
    "words",
    [
        ("advisor", "ask", "second", "Ship?"),
        ("advisor", "ask", "second"),
        ("advisor", "suggest", "fewer outages"),
        ("advisor", "distill", "Lead", "--web", "--yes"),
        ("deliberate", "Ship?", "--advisors", "auto"),
        ("deliberate", "Ship?", "--quick", "api"),
    ],
)
def test_no_credentials_is_exit_4_and_the_checks_are_not_offered(project, words):
    keep(project)
    keep(project, slug="second")
    result = project.run(*words)
    assert (result.code, result.out) == (4, "")
    assert "ANTHROPIC_API_KEY" in result.err and "rules" not in result.err


@pytest.mark.parametrize(
    ("typed", "code"), [("y\ntypo.md\n'{notes}' \n\n\n\n\n", 0), ("y\n\nn\n", 2), ("n\n", 2)]
)
def test_a_terminal_offers_to_distil_and_then_asks(project, model, monkeypatch, capsys, typed, code):
    terminal = io.StringIO(typed.format(notes=project.write("my notes.md", NOTES)))
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stdin", terminal)
    model.respond = lambda seen: "Not yet." if seen.task == "Ship?" else script()(seen)
    assert run(["-C", str(project.root), "advisor", "ask", "newcomer", "Ship?"]) == code
    assert capsys.readouterr().out.endswith("Not yet.\n") == (code == 0)
    assert len(model.requests) == (18 if code == 0 else 0)
