"""When a request may go: priming, the concurrency cap, shared back-off and the deadline."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import TypeVar

from harnessctl.engines.failures import Failure
from harnessctl.engines.parallel import in_background
from harnessctl.records.models import Limits, ModelChoice

T = TypeVar("T")


class RateLimiter:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._changed = threading.Condition()
        self._deadline: float | None = None
        self._cancelled = False
        self._in_flight = 0
        self._priming: set[str] = set()
        self._primed: set[str] = set()
        self._paused: dict[ModelChoice, tuple[float, Failure]] = {}
        self._closed: dict[ModelChoice, Failure] = {}

    @property
    def remaining(self) -> float:
        """Seconds left. The clock starts with the first request."""
        with self._changed:
            if self._deadline is None:
                self._deadline = time.monotonic() + self._limits.deadline_seconds
            return min(self._deadline - time.monotonic(), threading.TIMEOUT_MAX / 2)

    def restart_clock(self) -> None:
        with self._changed:
            self._deadline = None

    @contextmanager
    def slot(self, choice: ModelChoice, prefix: str | None, longest_wait: float) -> Iterator[bool]:
        """Waits for this request's turn, and says whether its prefix is cached by now."""
        with self._changed:
            while True:
                self._require_time()
                pause = self._pause_left(choice, longest_wait)
                if pause <= 0 and self._in_flight < self._limits.concurrency and prefix not in self._priming:
                    break
                self._changed.wait(pause if pause > 0 else self.remaining)
            self._in_flight += 1
            cached = prefix in self._primed
            if prefix and not cached:
                self._priming.add(prefix)
        try:
            yield cached
        finally:
            with self._changing():
                self._in_flight -= 1
                if prefix and not cached:
                    self._priming.discard(prefix)

    def primed(self, prefix: str) -> None:
        with self._changing():
            self._primed.add(prefix)
            self._priming.discard(prefix)

    def pause(self, choice: ModelChoice, seconds: float, reason: Failure) -> None:
        """Holds back every request to this model."""
        until = time.monotonic() + seconds
        with self._changing():
            if choice not in self._paused or until > self._paused[choice][0]:
                self._paused[choice] = (until, reason)

    def close(self, choice: ModelChoice, reason: Failure) -> None:
        """Fails every waiting and later request to this model."""
        with self._changing():
            self._closed[choice] = reason

    def cancel(self) -> None:
        with self._changing():
            self._cancelled = True

    def sleep(self, choice: ModelChoice, seconds: float) -> None:
        with self._changed:
            self._changed.wait_for(
                lambda: self._cancelled or choice in self._closed, min(seconds, self.remaining)
            )

    def within_deadline(self, job: Callable[[], T]) -> T:
        """Runs `job` on its own thread: a socket timeout cannot end a stream that keeps trickling."""
        future = in_background(job)
        future.add_done_callback(self._wake)
        with self._changed:
            while not future.done():
                self._require_time()
                self._changed.wait(self.remaining)
            if future.exception():
                self._require_time()
        return future.result()

    def _wake(self, _: Future[T]) -> None:
        with self._changed:
            self._changed.notify_all()

    @contextmanager
    def _changing(self) -> Iterator[None]:
        with self._changed:
            yield
            self._changed.notify_all()

    def _pause_left(self, choice: ModelChoice, longest_wait: float) -> float:
        if choice in self._closed:
            raise self._closed[choice]
        if choice not in self._paused:
            return 0
        until, reason = self._paused[choice]
        left = until - time.monotonic()
        if left > min(self.remaining, longest_wait):
            cause = f"{reason.cause}, and a wait of {left:.0f} s is too long"
            raise Failure(reason.kind, cause, reason.remedy, reason.detail)
        return left

    def _require_time(self) -> None:
        if self._cancelled:
            raise Failure("cancelled", "was interrupted")
        if self.remaining <= 0:
            cause = f"did not answer within the deadline of {self._limits.deadline_seconds:g} s"
            raise Failure("deadline", cause, "Run it again, or raise limits.deadline_seconds in the policy.")
