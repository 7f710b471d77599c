"""The other tests mean little unless the loopback server is as strict as the real one."""

import threading

import httpx2
import pytest

from harnessctl.engines.parallel import in_parallel
from tests.support.asking import SHARED

MARKED = {"type": "text", "text": SHARED, "cache_control": {"type": "ephemeral"}}
USER = {"role": "user", "content": "Hello."}
FORGED = {"role": "assistant", "content": [{"type": "thinking", "thinking": "Edited.", "signature": "s"}]}


def post(server, key="dummy", **changes):
    body = {"model": "claude-sonnet-5-6", "max_tokens": 100, "messages": [USER]} | changes
    headers = {"authorization": f"Bearer {key}"} if key else {}
    return httpx2.post(f"{server.url}/v1/messages", json=body, headers=headers).status_code


@pytest.mark.parametrize(
    ("changes", "code"),
    [
        ({}, 200),
        ({"key": ""}, 401),
        ({"model": "claude-2"}, 404),
        ({"temperature": 0}, 400),
        ({"tool_choice": {"type": "any"}}, 400),
        ({"messages": [USER, {"role": "assistant", "content": "{"}]}, 400),
        ({"messages": [USER, FORGED, USER]}, 400),
        ({"system": [MARKED] * 5}, 400),
        ({"output_config": {"format": {"type": "json_schema", "schema": {"type": "object"}}}}, 400),
    ],
)
def test_it_rejects_what_the_real_service_rejects(model, changes, code):
    assert post(model, **changes) == code


def test_an_entry_is_readable_only_once_its_response_has_started(model):
    together = threading.Barrier(3)
    model.respond = lambda _: str(together.wait(timeout=20))
    in_parallel([lambda: post(model, system=[MARKED])] * 3)
    model.respond = None
    post(model, system=[MARKED])
    assert model.billed_input / model.one_read == pytest.approx(3 * 1.25 + 0.1, rel=0.01)
