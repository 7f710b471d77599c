"""What the runs on an epic's code have left failing. Pure."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from harnessctl.ledger.entries import Judged
from harnessctl.records.councils import COUNCILS


class FailedCommand(NamedTuple):
    # When its receipt was made.
    ran_at: str
    run: Judged


class Failures(NamedTuple):
    """What a review with no epic would not see."""

    # As text by id.
    criteria: dict[str, str]
    commands: dict[str, FailedCommand]

    @property
    def by_name(self) -> dict[str, str]:
        return self.criteria | {f"`{command}`": command for command in self.commands}


def rounds_on_code(runs: Iterable[Judged]) -> list[Judged]:
    """What one seat or a draft's job has seen fail counts too."""
    return [run for run in _on_code(runs) if run.is_round or has_failure(run)]


def has_failure(run: Judged) -> bool:
    return bool(run.promised and not run.passed and (run.promised.unmet or run.promised.has_failed_command))


def is_kept(runs: Sequence[Judged]) -> bool:
    """Whether the last round of each council that judges the epic's code has passed."""
    return all({run.council: run.passed for run in rounds_on_code(runs)}.values())


def was_released(runs: Iterable[Judged]) -> bool:
    return any(run.council == "release_council" and run.passed and run.on_tag for run in runs)


def standing_failures(runs: Iterable[Judged]) -> Failures:
    """Since the last pass. A run that left a criterion or a command out says nothing about it."""
    criteria: dict[str, str] = {}
    commands: dict[str, FailedCommand] = {}
    for run in _on_code(runs):
        if run.is_round and run.passed and not run.override:
            criteria = {}
            commands = {name: each for name, each in commands.items() if _is_unaware(run, name, each)}
        elif promised := run.promised:
            settled = {text for name, text in promised.criteria.items() if name not in promised.unanswered}
            criteria = {
                name: text for name, text in criteria.items() if not (run.is_round and text in settled)
            }
            criteria |= {name: promised.criteria[name] for name in promised.unmet}
            for command, passed in promised.commands.items():
                ran_at = promised.ran_at.get(command, "")
                if not passed:
                    commands[command] = FailedCommand(ran_at, run)
                elif command in commands and ran_at >= commands[command].ran_at:
                    del commands[command]
    return Failures(criteria, commands)


def _is_unaware(run: Judged, command: str, failed: FailedCommand) -> bool:
    """Another branch passes on a receipt from before the failure."""
    ran_at = run.promised.ran_at.get(command) if run.promised else None
    return ran_at is not None and ran_at < failed.ran_at and run.branch != failed.run.branch


def _on_code(runs: Iterable[Judged]) -> Iterator[Judged]:
    """A pass on older work, as by a job that ends late, says nothing of a failure since."""
    return (run for run in runs if COUNCILS[run.council].judges_change and not run.is_behind)
