import threading

import pytest

from harnessctl.engines.interface import Answer
from harnessctl.engines.parallel import in_parallel
from tests.support.asking import ask_all, in_turn, problem_of, request, seats
from tests.support.model_server import FAULTS, Status


@pytest.mark.parametrize(("count", "reads"), [(5, 2.0), (7, 2.3)])
def test_a_council_writes_the_cache_once(session, model, count, reads):
    model.latency = model.first_token = 0.1
    run = session()
    ask_all(run, seats(count))
    first, *rest = model.requests
    assert first.cache_write and all(seen.started > first.answering and seen.cache_read for seen in rest)
    assert model.billed_input / model.one_read < reads
    assert run.usage.billed_input == pytest.approx(model.billed_input)


def test_the_rest_go_while_the_first_is_still_answering(session, model, via):
    run, everyone = session(), threading.Barrier(3)

    def respond(seen):
        if seen is model.requests[0]:
            return FAULTS["stall"]
        if everyone.wait(timeout=20) == 0:
            run.cancel()
        return FAULTS["stall"]

    model.respond = respond
    assert [error.problem.kind for error in ask_all(run, seats(4, **via))] == ["cancelled"] * 4
    assert len(model.requests) == 4


def test_when_the_first_fails_another_takes_over_alone(session, model):
    model.latency = model.first_token = 0.05
    model.respond = in_turn(FAULTS["400"])
    outcomes = ask_all(session(), seats(5))
    assert sum(isinstance(outcome, Answer) for outcome in outcomes) == 4
    assert sum(seen.cache_write > 0 for seen in model.requests) == 1


def test_a_bad_key_fails_the_waiting_requests_unsent(session, model):
    model.respond = lambda _: FAULTS["401"]
    assert {error.problem.kind for error in ask_all(session(), seats(7))} == {"credentials"}
    assert len(model.requests) == 1


def test_a_missing_model_does_not_fail_another(session):
    run = session()
    problem_of(run.ask, request(model="claude-nonesuch"))
    assert run.ask(request()).model == "claude-sonnet-5-6"


def test_concurrency_is_capped(session, model):
    model.latency = 0.05
    assert all(isinstance(outcome, Answer) for outcome in ask_all(session(concurrency=2), seats(6)))
    assert model.most_at_once <= 2


def test_everyone_obeys_one_retry_after(session, model, via):
    model.respond = in_turn(Status(429, headers={"retry-after": "0.25"}))
    assert all(isinstance(outcome, Answer) for outcome in ask_all(session(), seats(4, **via)))
    limited, *rest = model.requests
    assert min(seen.started for seen in rest) - limited.started >= 0.25


def test_a_wait_past_the_deadline_fails_everyone_without_waiting(session, model):
    model.respond = lambda _: Status(429, headers={"retry-after": "Fri, 01 Jan 2100 00:00:00 GMT"})
    assert {error.problem.kind for error in ask_all(session(), seats(4))} == {"rate-limit"}
    assert len(model.requests) == 1


def test_parallel_results_keep_their_order():
    assert in_parallel([lambda n=n: n * n for n in range(200)]) == [n * n for n in range(200)]
    assert in_parallel([]) == []


def test_a_jobs_exception_is_raised_without_waiting_for_the_others():
    release = threading.Event()
    with pytest.raises(ZeroDivisionError):
        in_parallel([release.wait, lambda: 1 / 0])
    release.set()
