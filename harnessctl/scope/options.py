"""What a caller can say about a run. Most fields have a command-line flag of the same name."""

from dataclasses import dataclass
from pathlib import Path

from harnessctl.records.councils import RiskLevel
from harnessctl.records.errors import HarnessError


@dataclass(frozen=True, kw_only=True)
class Options:
    directory: Path | str = "."
    base: str | None = None
    head: str | None = None
    staged: bool = False
    policy_ref: str | None = None
    # For `review`; an epic's risk is in its state.
    risk_level: RiskLevel | None = None
    engine: str | None = None
    model: str | None = None
    fresh: bool = False
    report_only: bool = False
    junit: tuple[Path, ...] = ()
    # Files and folders named in flags, which may be untracked without counting as unread.
    exempt: tuple[Path, ...] = ()
    # Whether command seats may run. Off for commits from a fork; such a seat is then unanswered.
    run_programs: bool = True
    # Whose rounds these are, for `review`. The default is the pull request or the branch.
    memory: str | None = None
    # For an agent in a job: judge its own work, and not the commit that the job's event names.
    work_tree: bool = False

    def __post_init__(self) -> None:
        for name in ("junit", "exempt"):
            if isinstance(paths := getattr(self, name), str | Path):
                raise HarnessError(f"`{name}` takes a tuple of paths", f"Write {name}=({str(paths)!r},).")
