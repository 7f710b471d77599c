"""A seat that is a program: it runs on the content under review and prints a vote or SARIF."""

import json
import posixpath
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import TYPE_CHECKING, Any
from zlib import crc32

from harnessctl.dossier.model import Dossier
from harnessctl.engines.interface import Request
from harnessctl.engines.programs import Finished, Program, last_lines, without_credentials
from harnessctl.records.base import fingerprint
from harnessctl.records.errors import HarnessError
from harnessctl.records.text import one_line
from harnessctl.records.votes import Problem, Vote
from harnessctl.reviewers.command.files import (
    base_folder,
    committed_over,
    is_installed,
    own_paths,
    reviewed_folder,
)
from harnessctl.reviewers.command.installed import variables_for
from harnessctl.reviewers.interface import Reviewer
from harnessctl.reviewers.seat import Seat
from harnessctl.reviewers.vote_files import MAX_VOTE_BYTES
from harnessctl.workspace.files import decode

if TYPE_CHECKING:
    from harnessctl.reviewers.command.sarif import Reported
    from harnessctl.reviewers.context import ReviewContext

ENGINE = "program"
_BY_HAND = "Run the seat's command by hand; it must print a vote or SARIF, and exit 0 or 1."
_UNDECIDED = "Mend what the tool complains of, or make the command work in a clean copy of the base."


def reviewer(seat: Seat) -> Reviewer:
    assert seat.settings.command
    trusted = seat.trusted
    paths = own_paths(seat.settings.command, trusted)
    installed = [path for path in paths if is_installed(path, trusted)]
    scripts = {
        path: trusted.files.read(path)
        for named in paths
        if named not in installed
        for path in _files_at(named, seat)
    }
    # Git may check a script out with other line endings.
    standard = fingerprint(
        seat.settings.command,
        {path: None if data is None else decode(data) for path, data in scripts.items()},
    )
    missing = [path for path, data in scripts.items() if data is None]
    return ProgramReviewer(seat, standard, list(scripts), missing, installed)


def _files_at(path: str, seat: Seat) -> list[str]:
    in_harness = path.startswith(f"{seat.trusted.harness}/")
    return (in_harness and seat.trusted.files.under(path)) or [path]


@dataclass(frozen=True)
class ProgramReviewer:
    seat: Seat
    standard: str
    # The seat's own files in the repository, those of them that the trusted side lacks, and ignored ones.
    scripts: Sequence[str]
    missing: Sequence[str]
    installed: Sequence[str]
    choice: None = None

    @property
    def role(self) -> str:
        return self.seat.role

    @property
    def argv(self) -> list[str]:
        return list(self.seat.settings.command or ())

    def _argv_in(self, folder: Path) -> list[str]:
        """What is installed in the checkout, and not in that folder, is named in full."""
        lacking = [path for path in self.installed if not (folder / path).exists()]
        root = self.seat.trusted.root
        return [str(root / word) if posixpath.normpath(word) in lacking else word for word in self.argv]

    def require_files(self) -> None:
        """For `doctor`, which looks at the work tree."""
        program = self.argv[0]
        if self.missing or not shutil.which(self.seat.trusted.root / program if "/" in program else program):
            cause = f"The seat {self.role!r} cannot run {(*self.missing, program)[0]}"
            raise HarnessError(cause, f"Install it, or correct `command` under [seats.{self.role}].")

    def requests(self, context: "ReviewContext") -> Sequence[Request[Any]]:
        return []

    def review(self, context: "ReviewContext") -> Vote:
        if not self.seat.run_programs:
            remedy = "Review the commits, then run the council from a branch of this repository, or override."
            return self._unanswered("untrusted", "was not run, since the commits come from a fork", remedy)
        if missing := [*self.missing, *committed_over(self.installed, context.dossier)]:
            remedy = "Correct `command` in the policy. Under --policy-ref, merge the script first."
            cause = f"needs {missing[0]}, which the trusted side lacks"
            return self._unanswered("configuration", cause, remedy)
        context.ran_programs = True
        try:
            with reviewed_folder(context.dossier, self.scripts, staged=self.seat.staged) as folder:
                return self._vote(folder, context).model_copy(update={"engine": ENGINE})
        except subprocess.TimeoutExpired:
            cause = f"was stopped after {self.seat.settings.timeout_seconds:g} seconds"
            return self._unanswered("timeout", cause, f"Raise timeout_seconds under [seats.{self.role}].")
        except (OSError, ValueError, HarnessError) as error:
            remedy = f"Install it, or correct `command` under [seats.{self.role}]."
            return self._unanswered("configuration", f"could not be started: {error}", remedy)

    def _run(self, folder: Path, dossier: Dossier, *, on_base: bool) -> Finished:
        keys = dossier.policy.key_variables
        # A git hook's variables would point the program at the checkout, whichever folder it runs in.
        env = {
            name: value for name, value in without_credentials(keys).items() if not name.startswith("GIT_")
        }
        env |= variables_for(folder, dossier, env)
        with NamedTemporaryFile("w", encoding="utf-8", prefix="harnessctl-", suffix=".json") as case:
            json.dump(_case(dossier, on_base=on_base), case)
            case.flush()
            with Program(self._argv_in(folder), folder, env | {"HARNESS_CASE": case.name}) as program:
                return program.finish(MAX_VOTE_BYTES, self.seat.settings.timeout_seconds)

    def _vote(self, folder: Path, context: "ReviewContext") -> Vote:
        # Loaded here because `gate` needs only the seat's standard.
        from harnessctl.reviewers.command.output import with_findings

        def at_base() -> list["Reported"]:
            with base_folder(context.dossier, self.scripts) as base:
                return self._answer(base, context, on_base=True)[1]

        remedy, as_given = _BY_HAND, _reviewed_files(folder, context.dossier)
        try:
            vote, reported = self._answer(folder, context, on_base=False)
            if edited := sorted(as_given.items() - _reviewed_files(folder, context.dossier).items()):
                remedy = "Turn off its fixes, as with ruff's `--no-fix`, so that it reports them."
                raise ValueError(f"edited {edited[0][0]}, so it did not judge the change as it is")
            remedy = _UNDECIDED
            return with_findings(vote, reported, folder, at_base, context)
        except ValueError as error:
            return self._unanswered("command", context.dossier.masker.mask(str(error)), remedy)

    def _answer(
        self, folder: Path, context: "ReviewContext", *, on_base: bool
    ) -> tuple[Vote, list["Reported"]]:
        from harnessctl.reviewers.command.output import read_output

        run = self._run(folder, context.dossier, on_base=on_base)
        ending = f"exited with code {run.code}" if run.code >= 0 else f"was killed by signal {-run.code}"
        if run.too_long:
            ending += f", and printed over {MAX_VOTE_BYTES:,} bytes"
        elif run.code in (0, 1):
            try:
                return read_output(run.output, run.code, self.role, folder, context)
            except ValueError as error:
                ending += f", and {error}"
        opening = "was also run on the base, to tell old complaints from new, and there " * on_base
        complaint = last_lines(context.dossier.masker.mask(decode(run.complaint)))
        raise ValueError(f"{opening}{ending.rstrip('.')}. {complaint}")

    def _unanswered(self, kind: str, cause: str, remedy: str) -> Vote:
        sentence = one_line(f"{posixpath.basename(self.argv[0])} {cause}", 1000)
        return Vote(role=self.role, engine=ENGINE, problem=Problem(kind=kind, cause=sentence, remedy=remedy))


def _reviewed_files(folder: Path, dossier: Dossier) -> dict[str, int]:
    paths = (file.path for file in dossier.change.readable) if dossier.change else ()
    return {path: crc32((folder / path).read_bytes()) for path in paths if (folder / path).is_file()}


def _case(dossier: Dossier, *, on_base: bool) -> dict[str, Any]:
    change = dossier.change
    files = [{"path": file.path, "change": file.kind} for file in change.files] if change else []
    if change and on_base:
        files = [
            {"path": file.old_path or file.path, "change": "modified"} for file in change.files if file.old
        ]
    return {
        "schema_version": 1,
        "council_type": dossier.council.type,
        "epic_id": dossier.plan.epic_id if dossier.plan else None,
        "risk_level": dossier.risk,
        "base": change.base if change else None,
        "documents": sorted(dossier.plan.paths) if dossier.plan else [],
        "side": "base" if on_base else "head",
        "files": files,
    }
