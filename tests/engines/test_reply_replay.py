import subprocess
import sys
from datetime import date
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.support.asking import FakeTools, in_turn, request
from tests.support.model_server import ToolUse

BLOCKER = {"summary": "Bad.", "findings": [{"severity": "high", "title": "Refunds twice"}]}


def stored(tmp_path):
    (path,) = (tmp_path / "state" / "replies").iterdir()
    return path


def test_a_reply_replays_free_on_another_day_with_no_key(session, model, monkeypatch):
    model.respond = in_turn(BLOCKER)
    first = session().ask(request())
    monkeypatch.setattr("harnessctl.engines.session.date", SimpleNamespace(today=lambda: date(2100, 1, 1)))
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    again = session().ask(request())
    assert (again.reply, again.model, again.replayed) == (first.reply, first.model, True)
    assert (again.usage.requests, len(model.requests)) == (0, 1)


@pytest.mark.parametrize(
    "change",
    [
        {"task": "Another brief."},
        {"system": "Another prompt."},
        {"shared": "Another change."},
        {"tools": FakeTools()},
        {"model": "claude-opus-5-6"},
        {"effort": "max"},
        {"engine": "openai"},
    ],
    ids=lambda change: next(iter(change)),
)
def test_any_other_input_is_asked_anew(session, change):
    session().ask(request())
    assert not session().ask(request(**change)).replayed


def test_another_server_is_asked_anew(session, model, via, monkeypatch):
    session().ask(request(**via))
    monkeypatch.setenv(f"{via['engine'].upper()}_BASE_URL", f"{model.url}/other")
    assert not session().ask(request(**via)).replayed


def test_fresh_asks_again_and_replaces_the_reply(session, model):
    model.respond = in_turn(None, BLOCKER)
    session().ask(request())
    assert not session(fresh=True).ask(request()).replayed
    assert session().ask(request()).reply.summary == "Bad."


def test_a_reply_holds_only_while_what_it_read_is_unchanged(session, model):
    model.respond = in_turn(ToolUse("read", {"path": "a"}))
    session().ask(request(tools=FakeTools(a="alpha", b="beta")))
    assert session().ask(request(tools=FakeTools(a="alpha", b="edited"))).replayed
    assert not session().ask(request(tools=FakeTools(a="edited", b="beta"))).replayed


@pytest.mark.parametrize(
    "damage",
    [lambda _: b"", lambda _: b"[]", lambda _: b"\xff\x00", lambda data: data.replace(b"high", b"low")],
)
def test_a_damaged_entry_is_ignored(session, model, tmp_path, damage):
    model.respond = lambda _: BLOCKER
    session().ask(request())
    stored(tmp_path).write_bytes(damage(stored(tmp_path).read_bytes()))
    assert not session().ask(request()).replayed


def test_replies_are_masked_before_they_are_returned_or_stored(session, model, tmp_path):
    model.respond = in_turn(ToolUse("read", {"path": "hunter2"}), {"summary": "Is hunter2.", "findings": []})
    run = session(mask=lambda text: text.replace("hunter2", '"masked"'))
    assert run.ask(request(tools=FakeTools())).reply.summary == 'Is "masked".'
    assert "hunter2" not in stored(tmp_path).read_text()


def test_a_failure_to_store_keeps_the_answer(session, tmp_path):
    (tmp_path / "state").write_text("a file where the folder should be")
    assert session().ask(request()).reply.summary == "No findings."


def test_a_replay_and_an_estimate_import_no_sdk(session, tmp_path):
    session().ask(request())
    program = f"""
import sys, pathlib
from harnessctl.engines.session import Session
from harnessctl.records.models import Limits
from tests.support.asking import request
session = Session(Limits(), state_dir=pathlib.Path({str(tmp_path / "state")!r}))
print(session.ask(request()).replayed, session.estimate([request("New.")]).requests)
print({{"anthropic", "httpx2"}} & set(sys.modules))
"""
    root = Path(__file__).parents[2]
    out = subprocess.run([sys.executable, "-c", program], cwd=root, capture_output=True, text=True).stdout
    assert out.split() == ["True", "1", "set()"]
