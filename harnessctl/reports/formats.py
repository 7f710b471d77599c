"""The report formats. Each is a module with a `render` function, loaded when it is asked for."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

from harnessctl.councils.next_step import Situation
from harnessctl.records.verdicts import Verdict

if TYPE_CHECKING:
    from harnessctl.reports.epic_view import EpicView

FORMATS = ("markdown", "sarif", "junit", "codequality", "html")


@dataclass(frozen=True)
class Report:
    """What a format is given."""

    verdicts: Sequence[Verdict]
    epics: Sequence["EpicView"]
    strict: bool
    situation: Situation | None


def render(
    format: str,
    verdicts: Sequence[Verdict],
    epics: Sequence["EpicView"] = (),
    *,
    strict: bool = False,
    situation: Situation | None = None,
) -> str:
    """Only the HTML page shows `epics`."""
    module = import_module(f"harnessctl.reports.{format}")
    return str(module.render(Report(verdicts, epics, strict, situation)))
