import socket

import pytest

from harnessctl.engines.rate_limits import RateLimiter
from tests.support.asking import in_turn, problem_of, request
from tests.support.model_server import FAULTS, SLOW_FAULTS, Reply, Status

# Each fault's kind, and how many requests are made before giving up.
EXPECTED = {
    "400": ("bad-request", 1),
    "401": ("credentials", 1),
    "402": ("billing", 1),
    "403": ("permission", 1),
    "404": ("model", 1),
    "408": ("timeout", 4),
    "409": ("server", 4),
    "413": ("too-large", 1),
    "429": ("rate-limit", 12),
    "429-long-wait": ("rate-limit", 1),
    "500": ("server", 4),
    "529": ("overloaded", 12),
    "prompt-too-long": ("too-large", 1),
    "dropped": ("connection", 4),
    "empty-body": ("bad-response", 4),
    "html-body": ("bad-response", 4),
    "error-event": ("overloaded", 12),
    "cut": ("connection", 4),
    "early-end": ("incomplete", 4),
    "bad-event": ("bad-response", 4),
    "stall": ("deadline", 1),
    "trickle": ("deadline", 1),
    "refusal": ("refusal", 1),
    "max-tokens": ("truncated", 2),
    "stop-sequence": ("incomplete", 4),
    "pause-turn": ("incomplete", 4),
    "context-window": ("too-large", 1),
    "schema-enforcement": ("invalid-reply", 3),
    "cut-off-json": ("invalid-reply", 3),
    "not-json": ("invalid-reply", 3),
    "wrong-schema": ("invalid-reply", 3),
    "no-text": ("invalid-reply", 3),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_every_fault_ends_unanswered_and_is_not_kept(session, model, via, fault):
    model.respond = lambda _: FAULTS[fault]
    slow = fault in SLOW_FAULTS
    problem = problem_of(session(deadline_seconds=0.3 if slow else 60).ask, request(**via))

    kind, attempts = ("server", 4) if (via["engine"], fault) == ("openai", "error-event") else EXPECTED[fault]
    assert problem.kind == kind
    assert slow or len(model.requests) == attempts
    assert problem.cause.startswith("claude-sonnet-5-6 ")
    assert problem.remedy
    assert session().estimate([request(**via)]).requests == 1


@pytest.mark.parametrize("fault", ["529", "cut", "early-end", "not-json"])
def test_a_passing_fault_is_retried_and_paid_for(session, model, via, fault):
    model.respond = in_turn(FAULTS[fault])
    run = session()
    answer = run.ask(request(**via))
    assert answer.reply.summary == "No findings."
    assert answer.usage.requests == run.usage.requests == 2


def test_a_stream_that_is_cut_is_still_billed(session, model):
    model.respond = lambda _: FAULTS["cut"]
    run = session()
    problem_of(run.ask, request("logic"))
    assert run.usage_of("logic").billed_input == pytest.approx(model.billed_input)
    assert run.usage.cost_usd > 0


def test_a_refusal_names_its_category(session, model):
    model.respond = lambda _: Reply(stop="refusal", category="cyber")
    assert "cyber" in problem_of(session().ask, request()).cause


def test_an_unknown_model_is_named(session):
    problem = problem_of(session().ask, request(model="claude-nonesuch"))
    assert (problem.kind, problem.cause.split()[0]) == ("model", "claude-nonesuch")


@pytest.mark.parametrize(
    ("engine", "error"),
    [
        ("openai", Status(429, "insufficient_quota", "You exceeded your quota.")),
        ("openai", Status(429, "error", "Stopped.", extra={"code": "project_spend_limit_exceeded"})),
        ("anthropic", Status(429, extra={"details": {"error_code": "enforced_spend_limit_reached"}})),
        ("anthropic", Status(400, message="You have reached your specified workspace API usage limits.")),
    ],
)
def test_a_spend_limit_is_billing_whatever_its_status(session, model, engine, error):
    model.respond = lambda _: error
    assert problem_of(session().ask, request(engine=engine)).kind == "billing"
    assert len(model.requests) == 1


@pytest.mark.parametrize(("deadline", "least", "most"), [(900, 120, 180), (20, 9, 20)])
def test_an_overload_is_waited_out_for_minutes_within_the_deadline(
    session, model, monkeypatch, deadline, least, most
):
    waits = []
    monkeypatch.setattr("harnessctl.engines.dispatch.BACKOFF_SECONDS", 0.4)
    monkeypatch.setattr(RateLimiter, "sleep", lambda _self, _choice, seconds: waits.append(seconds))
    monkeypatch.setattr(RateLimiter, "remaining", property(lambda _: deadline - sum(waits)))
    model.respond = lambda _: FAULTS["529"]
    assert problem_of(session().ask, request()).kind == "overloaded"
    assert least < sum(waits) < most


@pytest.mark.parametrize("padding", [0, 280])
def test_a_key_echoed_in_an_error_is_hidden(session, model, via, monkeypatch, padding):
    key = "zq" + "7f3k" * 10
    monkeypatch.setenv(f"{via['engine'].upper()}_API_KEY", key)
    model.respond = lambda seen: Status(401, message="." * padding + seen.headers["authorization"])
    assert key[:6] not in problem_of(session().ask, request(**via)).cause


def test_a_key_pasted_with_a_newline_works(session, model, via, monkeypatch):
    monkeypatch.setenv(f"{via['engine'].upper()}_API_KEY", "dummy-key\n")
    session().ask(request(**via))
    assert model.requests[0].headers["authorization"] == "Bearer dummy-key"


@pytest.mark.parametrize("key", ["", "“dummy”", "two\nlines"])
def test_without_a_usable_key_nothing_is_sent(session, model, monkeypatch, key):
    monkeypatch.setenv("ANTHROPIC_API_KEY", key)
    problem = problem_of(session().ask, request())
    assert problem.kind == "credentials"
    assert "ANTHROPIC_API_KEY" in problem.cause + problem.remedy
    assert not model.requests


def test_a_profile_that_does_not_exist_is_a_credentials_problem(session, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.setenv("ANTHROPIC_PROFILE", "absent")
    assert problem_of(session().ask, request()).kind == "credentials"


def test_a_server_that_is_down_is_unreachable(session, via, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv(f"{via['engine'].upper()}_BASE_URL", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        assert problem_of(session().ask, request(**via)).kind == "unreachable"


def test_the_rules_engine_calls_no_model(session, model):
    assert problem_of(session().ask, request(engine="rules")).kind == "configuration"
    assert not model.requests
