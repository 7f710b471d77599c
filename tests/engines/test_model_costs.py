import math

import pytest

from harnessctl.engines.interface import Answer
from harnessctl.records.models import ModelChoice, Price
from tests.support.asking import SHARED, FakeTools, ask_all, problem_of, request, seats
from tests.support.model_server import ToolUse


def test_cost_follows_the_list_price(session):
    run = session()
    ask_all(run, seats(2, model="claude-opus-5-6"))
    used = run.usage
    cost = 4 * used.input_tokens + 5 * used.cache_write_tokens + 0.2 * used.cache_read_tokens
    assert used.cache_read_tokens and used.cost_usd == pytest.approx((cost + 20 * used.output_tokens) / 1e6)


def test_policy_prices_win(session):
    used = session(prices={"claude-sonnet-5-6": Price(input=0, output=1000)}).ask(request()).usage
    assert used.cost_usd == used.output_tokens / 1000


def test_long_input_costs_more_where_the_price_says_so(session):
    short, long = (
        session().estimate([request(shared="x" * size, model="claude-haiku-5-5")])
        for size in (290_000, 310_000)
    )
    assert long.cost_usd > 5 * short.cost_usd


def test_an_unknown_price_is_none(session):
    assert session().ask(request(engine="openai", model="local")).usage.cost_usd is None


def test_an_estimate_errs_high_and_leaves_out_replays(session, model):
    estimate = session().estimate(seats(5))
    assert not model.requests
    ask_all(session(), seats(5))
    assert 1 <= estimate.billed_input / model.billed_input < 1.4
    assert session().estimate(seats(6)).requests == 1


def test_an_estimate_over_the_cap_stops_before_the_first_call(session, model):
    assert problem_of(session(max_cost_usd=0.05).require_affordable, seats(5)).kind == "cost-cap"
    assert not model.requests


def test_a_run_that_fits_the_cap_finishes(session):
    run = session(max_cost_usd=session().estimate(seats(5)).cost_usd * 1.01)
    run.require_affordable(seats(5))
    assert all(isinstance(outcome, Answer) for outcome in ask_all(run, seats(5)))


def test_the_cap_stops_a_run_before_a_further_request(session, model):
    model.respond = lambda _: ToolUse("read", {"path": "big"})
    run = session(max_cost_usd=0.14)
    assert problem_of(run.ask, request(tools=FakeTools(big="word " * 20_000))).kind == "cost-cap"
    assert len(model.requests) == 2 and run.usage.cost_usd < 0.14


def test_a_cap_with_an_unknown_price_stops_with_the_remedy(session, model):
    run, local = session(max_cost_usd=100), request(engine="openai", model="local")
    for problem in (problem_of(run.require_affordable, [request(), local]), problem_of(run.ask, local)):
        assert problem.kind == "cost-cap" and '[prices."local"]' in problem.remedy
    assert not model.requests


def test_an_estimate_covers_tool_turns_and_the_examiner(session, model):
    tools = FakeTools(a="word " * 1200)
    model.respond = lambda seen: ToolUse("read", {"path": "a"}) if len(seen.tool_results) < 2 else None
    estimate = session().estimate(seats(5, tools=tools), ModelChoice())
    ask_all(session(), [*seats(5, tools=tools), request("Examine.", tools=tools)])
    assert estimate.requests == len(model.requests) == 18
    assert 1 <= estimate.billed_input / model.billed_input < 1.6
    assert session().estimate(seats(5, tools=tools), ModelChoice()).requests == 0


def test_the_default_cap_stops_a_runaway_but_not_a_model_with_no_price(session, model):
    dear, local = {"claude-sonnet-5-6": Price(input=2000, output=0)}, request(engine="openai", model="local")
    run = session(prices=dear)
    run.require_affordable([local])
    run.ask(local)
    for problem in (problem_of(run.require_affordable, [local, request()]), problem_of(run.ask, request())):
        assert problem.kind == "cost-cap" and "cap of $10" in problem.cause
    session(prices=dear, max_cost_usd=math.inf).require_affordable([local, request()])


def test_what_was_spent_still_counts_beside_a_model_with_no_price(session):
    run = session(prices={"claude-sonnet-5-6": Price(input=1000, output=0)})
    run.ask(request(engine="openai", model="local"))
    run.ask(request())
    assert problem_of(run.ask, request(shared=SHARED + "Another part.")).kind == "cost-cap"


@pytest.mark.parametrize(
    "name", ["anthropic.claude-opus-5-6", "us.anthropic.claude-opus-5-6-v1:0", "claude-opus-5-6@20261221"]
)
def test_a_clouds_name_for_a_model_has_its_price(session, name):
    wrapped, plain = (session().estimate([request(model=one)]) for one in (name, "claude-opus-5-6"))
    assert wrapped.cost_usd == plain.cost_usd > 0
