from harnessctl.engines.interface import Message
from harnessctl.records.models import ModelChoice
from harnessctl.secrets.masking import Masker
from tests.support.asking import FakeTools, in_turn, request
from tests.support.model_server import ToolUse
from tests.support.secrets import token


def test_a_request_is_masked_even_if_its_caller_forgot(session, model):
    run, key = session(mask=Masker().mask), token(1)
    model.respond = in_turn(ToolUse("read", {"path": "a"}), {"summary": "Fine.", "findings": []})
    run.ask(request(key, system=key, shared=key, tools=FakeTools(a=key)))
    model.respond = lambda _: "Hello."
    run.chat(ModelChoice(), key, [Message("user", key)])
    sent = [str(seen.body) for seen in model.requests]
    assert [text.count("[MASKED:") for text in sent] == [3, 4, 2]
    assert "api03" not in "".join(sent)
