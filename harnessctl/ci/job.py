"""One CI job on one event: plan, obey, judge, publish."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

from harnessctl.changes.change import READ_BEFORE
from harnessctl.ci import github_runner, judging, presentation
from harnessctl.ci.commands import Command, Commands, PullRequestLog, command_in
from harnessctl.ci.comment import SummaryComment
from harnessctl.ci.outcome import Outcome
from harnessctl.ci.plan import Plan
from harnessctl.ci.planning import plan_for
from harnessctl.ci.upgrade import import_comment
from harnessctl.councils.projects import only_reports
from harnessctl.forges.interface import Event, ForgeError, Service
from harnessctl.ledger.git_store import BRANCH
from harnessctl.ledger.store import LedgerError
from harnessctl.records.errors import ExitCode, HarnessError, IncompleteError
from harnessctl.records.verdicts import Verdict
from harnessctl.scope.approvers import forbidden
from harnessctl.scope.loosenings import BrokenStandard
from harnessctl.scope.model import Scope
from harnessctl.scope.options import Options
from harnessctl.scope.resolve import resolve

_COMMANDS_SHOWN = 10
_LOST_FINDINGS = IncompleteError(
    "The summary comment of version 0.1 is damaged or was too small, so blockers may be forgotten",
    "Someone with write access can go on without them: `/harness retry REASON`.",
)
_ANSWERABLE = (ExitCode.BLOCKED, ExitCode.REVISE, ExitCode.ESCALATED)
_WITHOUT_COMMENTS = (
    "To waive, approve, override or retry, run `git fetch` in your own clone, then that command, "
    "then `harnessctl ledger push`. Then run this job again. "
    "A dispute on your machine does not count here, so waive a finding that is wrong."
)
_IN_A_QUEUE = (
    "This job judged the pull request as it would be merged. Bring its branch up to date, "
    "answer the findings there, and queue it again."
)


@dataclass(frozen=True, kw_only=True)
class Settings:
    options: Options
    # Tells this job's comments from another's on the same pull request.
    name: str
    reports: Path
    strict: bool = False
    votes: Path | None = None
    # Epics that a tag releases even if their files are as at the last release.
    releases: tuple[str, ...] = ()


class Job:
    def __init__(self, service: Service | None, event: Event | None, settings: Settings) -> None:
        self._service, self._event, self._settings = service, event, settings
        self._notices: list[str] = []
        self._is_on_record = False
        self._has_lost_findings = False
        self._unread_comment: HarnessError | None = None
        self._comment: SummaryComment | None = None
        if service and service.thread and event and event.number and event.kind == "pull":
            try:
                self._comment = SummaryComment(service.thread(event.number), settings.name)
            except ForgeError as error:
                self._notices.append(str(error))

    @cached_property
    def scope(self) -> Scope:
        options, event = self._settings.options, self._event
        options = options if event and event.head else replace(options, head=options.head or "HEAD")
        return resolve(options, event, self._service)

    @cached_property
    def plan(self) -> Plan:
        plan = replace(plan_for(self.scope, self._settings.releases), strict=self._settings.strict)
        size = memory = None
        try:
            size, memory = map(self._comment.note, ("ledger", "memory")) if self._comment else (None, None)
        except ForgeError as error:
            self._unread_comment = error
        if size and size.isdecimal() and self.scope.is_shared and self._ledger_is_smaller(int(size)):
            raise LedgerError(
                "The shared ledger was rewritten or deleted, so blockers may be missing from it",
                f"Put {BRANCH} back from a clone. To go on without them, delete the summary comment.",
            )
        if self._comment and not self._unread_comment:
            self._has_lost_findings = not self._take_in(plan, memory)
        return plan

    def judge(self) -> Outcome:
        settings = self._settings
        outcome = Outcome(takes_commands=self._comment is not None)
        report_only = settings.options.report_only
        try:
            report_only, outcome.forbidden = only_reports(self.scope), forbidden(self.scope)
            with self._recording(outcome):
                self._obey_waiting_commands()
                if settings.votes:
                    judging.refuse_stray_votes(self.plan, settings.votes)
                for run, result in self.plan.carry_out(partial(judging.judge, votes=settings.votes)):
                    if isinstance(result, HarnessError):
                        is_spared = _is_spared(result, self.plan.scope_of(run.project))
                        outcome.fail(result, run, report_only=is_spared)
                    elif run.epic_id or _has_a_say(result, is_alone=_is_first(result, outcome)):
                        outcome.add(result, strict=settings.strict)
                    elif not outcome.verdicts:
                        outcome.notices += result.notices
                outcome.notices += self.plan.notices
                if self._comment:
                    self._note_shown(outcome)
                elif outcome.enforced_code in _ANSWERABLE and self.scope.is_shared:
                    is_queued = self._event and self._event.kind == "queue"
                    outcome.notices.append(_IN_A_QUEUE if is_queued else _WITHOUT_COMMENTS)
        except HarnessError as error:
            outcome.fail(error, report_only=report_only)
        outcome.notices += self._notices
        return outcome

    def obey(self, command: Command) -> str:
        with self.scope.ledger.batch():
            return self._commands().obey(command)

    def publish(self, outcome: Outcome) -> None:
        """Nothing here changes the outcome."""
        settings, plan = self._settings, self.__dict__.get("plan")
        page = partial(presentation.page, self._service, self._event, outcome, strict=settings.strict)
        github_runner.set_outputs(presentation.outputs(outcome) | {"report-path": str(settings.reports)})
        github_runner.annotate(outcome.verdicts, outcome.notices)
        github_runner.write_summary(page(github_runner.SUMMARY_LIMIT))
        with _tolerating("The pull request was not updated; the job's summary has every finding"):
            # A comment of version 0.1 may be the only copy of its blockers.
            is_imported = self._is_on_record and not self._unread_comment
            if (comment := self._comment) and (is_imported or not comment.note("memory")):
                head, earlier = self._event and self._event.head, comment.note("ledger") or ""
                if comment.thread.head() != head:
                    raise HarnessError("It has a newer commit than this job's")
                size = self.scope.ledger.store.size() * self.scope.is_shared if self._is_on_record else 0
                comment.write(size or (int(earlier) if earlier.isdecimal() else 0), page)
                if plan:
                    comment.threads.open(str(head), presentation.inline_comments(outcome, plan.change))
                    comment.threads.follow(str(head), outcome.verdicts)
        with _tolerating("The reports were not all written"):
            presentation.write_reports(settings.reports, page(None), outcome, plan, settings.strict)

    def _take_in(self, plan: Plan, memory: str | None) -> bool:
        """False if it has lost findings. Only the first reading counts, since writers can edit a comment."""
        log, place = PullRequestLog(self.scope), f"{self._event and self._event.number}/{self._settings.name}"
        if not log.notes(place):
            log.note(place, "whole" if not memory or import_comment(plan, memory, place) else "")
        return bool(log.notes(place)[0].value or not memory or log.notes("lost findings"))

    def _note_shown(self, outcome: Outcome) -> None:
        log = PullRequestLog(self.scope)
        # Until the ledger knows the pull request, only the comment can show that it lacks blockers.
        if (error := self._unread_comment) and self.scope.is_shared and not log.notes("shown"):
            raise IncompleteError(f"The pull request's comments cannot be read: {error.cause}", error.remedy)
        log.show(str(self.plan.change.head), self.plan.change.base)
        outcome.notices += [note.text for note in log.notes("commands") if note.text][-_COMMANDS_SHOWN:]
        if self._has_lost_findings and not log.notes("lost findings"):
            raise _LOST_FINDINGS

    @contextmanager
    def _recording(self, outcome: Outcome) -> Iterator[None]:
        is_judged = False
        try:
            with self.scope.ledger.batch():
                yield
                is_judged = True
            self._is_on_record = True
        except LedgerError as error:
            if not ((notice := self.scope.go_unrecorded(error)) and is_judged):
                raise
            outcome.notices.append(notice)

    def _ledger_is_smaller(self, size: int) -> bool:
        store = self.scope.ledger.store
        if store.size() < size:
            store.refresh()  # Another job may have pushed and commented since it was fetched.
        return store.size() < size

    def _commands(self) -> Commands:
        assert self._comment
        return Commands(
            self.plan,
            self._comment.thread,
            self._comment.threads,
            self._settings.strict,
            self._has_lost_findings,
        )

    def _obey_waiting_commands(self) -> None:
        """One that is refused is noted too, or it would take effect on some later commit."""
        commands = []
        with _tolerating("Commands in the comments were not read"):
            if comment := self._comment:
                commands = [command_in(each, comment.threads) for each in comment.thread.waiting_comments()]
        for command in filter(None, commands):
            try:
                self._commands().obey(command)
            except (ForgeError, LedgerError):
                raise
            except HarnessError as refusal:
                PullRequestLog(self.scope).note(
                    "commands", str(command.comment.id), f"To {command.comment.by}: {refusal}"
                )


def _is_spared(error: HarnessError, scope: Scope) -> bool:
    """A policy that cannot be read would end shadow mode, and stop even its own repair."""
    return scope.report_only_flag if isinstance(error, BrokenStandard) else scope.report_only


def _is_first(review: Verdict, outcome: Outcome) -> bool:
    """Whether no other council of its project has sat. One with no files looks at the other projects too."""
    return not any(each.project == review.project or not review.files for each in outcome.verdicts)


def _has_a_say(review: Verdict, *, is_alone: bool) -> bool:
    """`review` is not shown if it found nothing in bookkeeping, or in what other councils have read."""
    work = [file for file in review.files if file.rule != "harness-data"]
    own = (
        work
        if is_alone
        else [file for file in work if file.status != "excluded" and file.rule != READ_BEFORE]
    )
    is_a_return = is_alone and not review.files
    return bool(own or is_a_return or review.override or review.advisory_findings or not review.passed)


@contextmanager
def _tolerating(consequence: str) -> Iterator[None]:
    try:
        yield
    except (HarnessError, OSError) as error:
        github_runner.warn(f"{consequence}. {error}")
