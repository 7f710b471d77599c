"""Jobs that wait on the network, run side by side. Daemon threads, so Ctrl-C never waits for them."""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, wait
from functools import partial
from typing import TypeVar

from harnessctl.engines.interface import Unanswered

T = TypeVar("T")
MAX_THREADS = 64


def in_background(job: Callable[[], T]) -> Future[T]:
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(job())
        except BaseException as error:  # Raised again for whoever asks for the result.
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def in_parallel(jobs: Sequence[Callable[[], T]]) -> list[T]:
    """Results in the order of `jobs`. The first exception is raised at once, and no new job starts."""
    waiting = deque(enumerate(jobs))
    results: dict[int, T] = {}

    def work() -> None:
        while True:
            try:
                index, job = waiting.popleft()
            except IndexError:
                return
            results[index] = job()

    try:
        unfinished = {in_background(work) for _ in range(min(len(jobs), MAX_THREADS))}
        while unfinished:
            # A signal that lands on another thread is handled only when the main one wakes.
            done, unfinished = wait(unfinished, timeout=0.2, return_when=FIRST_EXCEPTION)
            for worker in done:
                worker.result()
    finally:
        waiting.clear()
    return [results[index] for index in range(len(jobs))]


def attempts(jobs: Sequence[Callable[[], T]]) -> list[T | Unanswered]:
    """Every job runs to its end, so that one failure wastes no reply that is being paid for."""

    def attempt(job: Callable[[], T]) -> T | Unanswered:
        try:
            return job()
        except Unanswered as failure:
            return failure

    return in_parallel([partial(attempt, job) for job in jobs])
