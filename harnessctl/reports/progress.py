"""A row for each seat while a council sits, drawn on stderr and erased afterwards."""

import sys
import threading
import time
from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from harnessctl.records.text import one_line

if TYPE_CHECKING:
    from rich.live import Live
    from rich.table import Table

_AT_REST = {"waiting": (".", "dim"), "done": ("+", "green"), "failed": ("x", "red")}
_MOST_ROWS = 15


@dataclass
class _Row:
    state: str
    started: float | None = None
    ended: float | None = None


class LiveProgress:
    """Call it with a seat's name and state, from any thread. Draws only if stderr is a terminal."""

    def __init__(self, enabled: bool = True) -> None:
        self._enabled = enabled and sys.stderr.isatty()
        self._rows: dict[str, _Row] = {}
        self._lock = threading.Lock()
        self._live: Live | None = None

    def __enter__(self) -> Self:
        if self._enabled:
            from rich.console import Console
            from rich.live import Live

            self._live = Live(
                console=Console(stderr=True),
                get_renderable=self._table,
                transient=True,
                refresh_per_second=8,
                redirect_stdout=False,
            )
            self._live.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if self._live:
            self._live.stop()

    def __call__(self, name: str, state: str) -> None:
        now = time.monotonic()
        with self._lock:
            row = self._rows.setdefault(name, _Row(state))
            row.state = state
            row.ended = now if state in _AT_REST else None
            if row.started is None and state not in _AT_REST:
                row.started = now

    def _table(self) -> "Table":
        from rich.spinner import Spinner
        from rich.table import Table
        from rich.text import Text

        now = time.monotonic()
        with self._lock:
            rows = list(self._rows.items())
        table = Table.grid(padding=(0, 2))
        crowded = len(rows) > _MOST_ROWS
        busy_first = sorted(rows, key=lambda item: item[1].state in _AT_REST) if crowded else rows
        for name, row in busy_first[:_MOST_ROWS]:
            spinner = Spinner("line", style="cyan")
            spinner.start_time = 0
            mark = Text(*_AT_REST[row.state]) if row.state in _AT_REST else spinner
            elapsed = "" if row.started is None else f"{(row.ended or now) - row.started:.0f}s"
            table.add_row(mark, Text(one_line(name, limit=50)), Text(row.state), Text(elapsed, "dim"))
        if crowded:
            states = Counter(row.state for _, row in rows)
            table.add_row("", Text(", ".join(f"{count} {state}" for state, count in states.items()), "dim"))
        return table
