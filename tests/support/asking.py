"""Requests, sessions and tools for the engine tests."""

from functools import partial
from typing import Literal

import pytest
from pydantic import BaseModel, Field

from harnessctl.engines.interface import Request, Unanswered
from harnessctl.engines.parallel import in_parallel
from harnessctl.records.models import ModelChoice

SHARED = "The refund handler takes an amount and an order.\n" * 400


class Note(BaseModel):
    severity: Literal["high", "low"]
    title: str = Field("", max_length=80)


class Review(BaseModel):
    summary: str
    findings: list[Note]


class FakeTools:
    """A toolbox over a dict of files."""

    def __init__(self, **files):
        self.files = files
        schema = {"type": "object", "properties": {"path": {"type": "string"}}}
        self.definitions = [{"name": "read", "description": "Reads a file.", "input_schema": schema}]

    def call(self, name, arguments):
        return self.files.get(arguments.get("path"), "No such file.")


def request(task="Review it.", *, system="You review.", shared=SHARED, tools=None, reply=Review, **choice):
    return Request(task, ModelChoice(**choice), system, shared, task, reply, tools)


def seats(count, **options):
    return [request(f"You are seat {number}.", **options) for number in range(count)]


def ask_all(session, requests):
    """Each request's Answer, or its Unanswered."""

    def ask(one):
        try:
            return session.ask(one)
        except Unanswered as error:
            return error

    return in_parallel([partial(ask, one) for one in requests])


def problem_of(call, *arguments):
    with pytest.raises(Unanswered) as caught:
        call(*arguments)
    return caught.value.problem


def in_turn(*actions):
    """A `respond` that plays `actions` in order, then gives the default reply."""
    waiting = list(actions)
    return lambda _: waiting.pop(0) if waiting else None
