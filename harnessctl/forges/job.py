"""One CI job on one event: recall, judge, publish."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from harnessctl import api
from harnessctl.councils.tampering import tampering
from harnessctl.councils.venue import Venue, options_for
from harnessctl.forges import gitlab, presentation, runner
from harnessctl.forges.docket import Docket, docket_for, release_docket
from harnessctl.forges.github import GitHub, PullRequest
from harnessctl.forges.gitlab import TOKEN_VARIABLE, MergeRequest
from harnessctl.forges.handover import hand_over
from harnessctl.forges.interface import Comment, ForgeError
from harnessctl.forges.judging import Bench, Outcome
from harnessctl.forges.memory import Memory
from harnessctl.forges.summary_comment import Forgotten, SummaryComment
from harnessctl.forges.tags import LastRelease, last_released
from harnessctl.records.base import utc_now
from harnessctl.records.errors import HarnessError, IncompleteError
from harnessctl.reports.markdown import text
from harnessctl.workspace.event import Event
from harnessctl.workspace.git import Repository
from harnessctl.workspace.root import find_workspace


@dataclass(frozen=True, kw_only=True)
class Settings:
    options: api.Options
    # Tells this job's comments from another's on the same pull request.
    name: str
    reports: Path
    strict: bool = False
    votes: Path | None = None
    # Epics that a tag releases even if their files are as at the last release.
    releases: tuple[str, ...] = ()


class Job:
    def __init__(self, event: Event, settings: Settings) -> None:
        self.event, self.settings = event, settings
        self.memory = Memory()
        self.comment: SummaryComment | None = None
        self._recalled: Comment | None = None
        # Why the memory may be less than it should be.
        self.doubt: HarnessError | None = None
        self._docket: Docket | None = None
        self._notices: list[str] = []
        try:
            self.comment = self._find_comment()
            if self.comment:
                self._recalled, self.memory, _, self.doubt = self.comment.read()
        except HarnessError as error:
            cause = f"The pull request's earlier findings could not be read: {error.cause}"
            self.doubt = IncompleteError(cause, error.remedy)

    @cached_property
    def venue(self) -> Venue:
        options = self.settings.options
        local = find_workspace(Path(options.directory), required=False)
        return api.venue("acceptance", None, options_for(self.event, local, options))

    def docket(self) -> Docket:
        """Also puts the memory where the councils will look for it."""
        if self._docket is None:
            venue = self.venue
            if self.event.kind == "tag":
                self._docket = release_docket(venue, self._last_release(), self.settings.releases)
            elif venue.options.base is None:
                remedy = "The next push will be judged. For this one, run `harnessctl review --base REF`."
                raise HarnessError("This push has no earlier commit to measure from", remedy)
            else:
                self._docket = docket_for(venue)
                hand_over(self.memory, self._docket)
            self.memory.restore(venue.private)
        return self._docket

    def bench(self) -> Bench:
        return Bench(self.event, self.docket(), self.memory)

    def judge(self) -> Outcome:
        try:
            outcome = self.bench().judge(strict=self.settings.strict, votes=self.settings.votes)
            if not any(verdict.digest for verdict in outcome.verdicts):
                outcome.notices += tampering(self.venue)
            self.memory.collect(self.venue.private)
        except HarnessError as error:
            outcome = Outcome()
            outcome.fail(error)
        outcome.notices += self._notices + (self._docket.notices if self._docket else [])
        overridden = any(verdict.override for verdict in outcome.verdicts)
        if self.doubt:
            outcome.fail(self.doubt)
        elif self.memory.overflowed and not (outcome.exit_code or overridden):
            outcome.fail(Forgotten("There were too many findings for the summary comment to keep"))
        return outcome

    def publish(self, outcome: Outcome) -> None:
        """Nothing here changes the outcome."""
        settings = self.settings
        runner.set_outputs(presentation.outputs(outcome) | {"report-path": str(settings.reports)})
        runner.annotate(outcome.verdicts, outcome.notices)
        runner.write_summary(self._page(outcome, runner.SUMMARY_LIMIT))
        if self.comment and self.event.kind == "pull" and not self.doubt:
            with _tolerating("The pull request was not updated; the job's summary has every finding"):
                self._post(self.comment, outcome)
        with _tolerating("The reports were not all written"):
            page = self._page(outcome, None)
            presentation.write_reports(settings.reports, page, outcome, self._docket, settings.strict)

    def record(self, comment_id: int, decision: str) -> None:
        """Saves what a command did. Unlike a verdict, it is lost if it cannot be written."""
        assert self.comment
        latest = self.comment.read()
        if latest.comment != self._recalled:
            raise HarnessError("Another job changed the summary meanwhile", "Give the command again.")
        self.doubt, self.memory.commands[comment_id] = None, decision
        self.memory.collect(self.venue.private)
        self.comment.write(self.memory, lambda room: f"{text(decision)}\n\n{latest.text}", latest.comment)

    def _last_release(self) -> LastRelease:
        repository, head = Repository(self.venue.local.root), str(self.venue.options.head)
        passed = GitHub().tag_passed if self.event.forge == "github" else gitlab.tag_passed
        try:
            return last_released(repository, head, passed)
        except ForgeError as error:
            needs = "the permission `actions: read`" if self.event.forge == "github" else TOKEN_VARIABLE
            cause = f"It is not known whether the tag before this one passed: {error.cause}"
            unknown = IncompleteError(cause, f"Give the job {needs}, and run it again.")
            if not self.settings.releases:
                raise unknown from error
            # Those who name what they release do not depend on the answer.
            self._notices.append(str(unknown))
            return last_released(repository, head, lambda tag, commit: True)

    def _post(self, comment: SummaryComment, outcome: Outcome) -> None:
        if comment.thread.head() != self.event.head:
            raise HarnessError("It has a newer commit than this job's")
        latest = comment.read()
        if latest.damage:
            raise latest.damage
        # A person may have decided something while the councils sat.
        decided = {name: getattr(latest.memory, name) for name in ("waivers", "pardon", "commands")}
        memory = self.memory.model_copy(update=decided)
        if memory.head != self.event.head:
            memory.head, memory.since = self.event.head, utc_now()
        memory.verdicts = outcome.finished
        comment.write(memory, lambda room: self._page(outcome, room), latest.comment)
        if self._docket:
            comment.write_inline(self.event.head, presentation.inline_comments(outcome, self._docket))

    def _page(self, outcome: Outcome, limit: int | None) -> str:
        return presentation.page(self.event, outcome, self.memory, strict=self.settings.strict, limit=limit)

    def _find_comment(self) -> SummaryComment | None:
        event, name = self.event, self.settings.name
        if event.forge == "gitlab":
            token = os.environ.get(TOKEN_VARIABLE, "").strip()
            if event.number and token:
                return SummaryComment(MergeRequest(event.number, token), event.number, name, runner.warn)
            if event.number:
                self._notices.append(
                    f"{TOKEN_VARIABLE} is not set: there is no note and no memory of rounds."
                )
            return None
        github, number = GitHub(), event.number
        if event.kind in ("landed", "tag"):
            # What a person decided on the pull request holds for the same content once it is merged.
            with _tolerating("The commit's pull request was not found"):
                number = github.merged_by(event.head)
        return SummaryComment(PullRequest(github, number), number, name, runner.warn) if number else None


@contextmanager
def _tolerating(consequence: str) -> Iterator[None]:
    try:
        yield
    except (HarnessError, OSError) as error:
        runner.warn(f"{consequence}. {error}")
