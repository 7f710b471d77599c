"""Open blockers are examined while the seats read, and the ruling counts only if the seats add nothing."""

import threading

import pytest

from tests.support.model_server import FAULTS
from tests.support.reviewing import BUG, BUGGY, finding, ruling, script, seat_of, start_change

GUARD = "    prices = [0, *prices]"
AGAIN = finding(title="The guard hides an empty order")


@pytest.fixture
def guarded(project, model):
    """A blocker whose line is still there, under a new one that may mend it."""

    def start(policy=""):
        project.write(".harness/policy.toml", policy)
        project.commit()
        project.write("tax.py", "RATE = 20\n")
        start_change(project)
        model.respond = script(logic_reviewer=[finding()])
        assert project.run("review").code == 1
        project.write("shop.py", BUGGY.replace(BUG, f"{GUARD}\n{BUG}"))
        model.reset()

    return start


def examinations(model):
    return [seen.task for seen in model.requests if seat_of(seen) == "examiner"]


def test_the_examiner_does_not_wait_for_the_seats(project, model, guarded):
    # With settings of its own, the examiner has no cache entry to wait for.
    guarded('[examiner]\neffort = "low"\n')
    both_asked = threading.Barrier(2, timeout=20)

    def respond(seen):
        both_asked.wait()
        return script(ruling("fixed", GUARD))(seen)

    model.respond = respond
    assert project.run("review").code == 0 and len(model.requests) == 2
    model.reset()
    assert project.run("review").code == 0 and not model.requests


@pytest.mark.parametrize(
    ("unaware", "aware", "seats", "code"),
    [
        (ruling("fixed", GUARD), ruling("stands"), [AGAIN], 1),
        (ruling("fixed", GUARD), FAULTS["400"], [AGAIN], 1),
        (FAULTS["400"], ruling("fixed", GUARD), [AGAIN], 0),
        (FAULTS["400"], None, [], 1),
    ],
)
def test_only_a_ruling_that_saw_all_the_claims_counts(project, model, guarded, unaware, aware, seats, code):
    guarded()
    model.respond = lambda seen: script(
        aware if AGAIN["title"] in seen.task else unaware, logic_reviewer=seats
    )(seen)
    assert project.run("review").code == code
    assert len(examinations(model)) == 1 + len(seats)
    assert project.run("review").code == code


def test_it_takes_no_slot_from_a_seat(project, model, guarded):
    guarded("[limits]\nconcurrency = 1\n")
    model.respond = script(logic_reviewer=[AGAIN])
    assert project.run("review").code == 1
    (task,) = examinations(model)
    assert AGAIN["title"] in task
