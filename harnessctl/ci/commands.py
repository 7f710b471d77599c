"""`/harness dispute`, `override`, `waive`, `approve`, `retry` and `review` in a pull request's comments."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from harnessctl.ci.plan import Plan
from harnessctl.ci.threads import MARKER, FindingThreads
from harnessctl.councils import actions
from harnessctl.councils.case import Case
from harnessctl.councils.disputing import NothingToDispute, dispute
from harnessctl.forges.interface import Comment, ForgeError, Thread
from harnessctl.ledger.entries import Noted
from harnessctl.ledger.store import LedgerError
from harnessctl.records.base import fingerprint
from harnessctl.records.errors import HarnessError
from harnessctl.records.findings import finding_id
from harnessctl.records.text import one_line
from harnessctl.records.verdicts import Verdict
from harnessctl.reports.markdown_text import text
from harnessctl.scope.model import Scope

_COMMAND = re.compile(r"\s*/harness(?:\s+(\S+)(.*))?\s*", re.IGNORECASE | re.DOTALL)
_COMMIT = re.compile(r"(?:\S*/commits?/|[`(])?([0-9a-f]{7,64})\W*", re.IGNORECASE)
_FINDING = re.compile(r"`?F-[0-9a-f]{8}[`:,]*", re.IGNORECASE)
# A shorter prefix is cheap to make a second commit for.
SAFE_PREFIX = 12
_USAGE = (
    "Use `/harness override [COMMIT] REASON`, `/harness approve [COMMIT] REASON`, "
    "`/harness dispute FINDING REASON`, `/harness waive FINDING REASON`, "
    "`/harness retry REASON` or `/harness review`."
)


@dataclass(frozen=True)
class Command:
    verb: str
    words: list[str]
    comment: Comment
    # The finding, if this is a plain reply in its thread, which may have been meant for a colleague.
    replies_to: str | None = None


def command_in(comment: Comment, threads: FindingThreads) -> Command | None:
    """In a finding's own thread, anything else that a person writes is taken as an answer to it."""
    match = _COMMAND.fullmatch(comment.body)
    is_reply = comment.discussion and not comment.body.startswith(MARKER)
    finding = threads.finding_in(comment.discussion) if is_reply else None
    if not match:
        return Command("dispute", [finding, *comment.body.split()], comment, finding) if finding else None
    verb, words = (match[1] or "").lower(), (match[2] or "").split()
    if finding and verb in ("dispute", "waive") and not (words and _FINDING.fullmatch(words[0])):
        words.insert(0, finding)
    return Command(verb, words, comment)


class PullRequestLog:
    """What the ledger notes of one pull request: the commits that were shown, and the commands obeyed."""

    def __init__(self, scope: Scope) -> None:
        self._ledger, self._subject = scope.ledger, scope.subject(None)

    def notes(self, about: str) -> list[Noted]:
        return self._ledger.about(f"{self._subject} {about}", Noted)

    def note(self, about: str, value: str, text: str = "") -> None:
        self._ledger.add(Noted(topic=f"{self._subject} {about}", value=value, text=text))

    def answer_to(self, command: Command) -> str | None:
        return next(
            (note.text for note in self.notes("commands") if note.value == str(command.comment.id)), None
        )

    def show(self, head: str, base: str) -> None:
        if (head, base) != self.shown_before(None):
            self.note("shown", head, base)

    def shown_before(self, time: str | None) -> tuple[str, str]:
        """A head and its base. Empty if nothing had been shown."""
        earlier = (
            (note.value, note.text)
            for note in reversed(self.notes("shown"))
            if time is None or datetime.fromisoformat(note.at) < datetime.fromisoformat(time)
        )
        return next(earlier, ("", ""))


@dataclass(frozen=True)
class Commands:
    plan: Plan
    thread: Thread
    threads: FindingThreads
    strict: bool
    # An older version's comment has lost some findings, and a person may choose to go on without them.
    has_lost_findings: bool

    def obey(self, command: Command) -> str:
        """Each comment is obeyed once, however often a job is run. Empty if there was nothing to do."""
        log, by = PullRequestLog(self.plan.scope), command.comment.by
        if (done := log.answer_to(command)) is not None:
            return done
        try:
            done = self._done(command)
        except (ForgeError, LedgerError):
            raise
        except HarnessError as refusal:
            if not command.replies_to:
                raise
            if self.thread.can_write(by) and not isinstance(refusal, NothingToDispute):
                kind = f"refused-{fingerprint(refusal.cause)[:8]}"
                self.threads.say(command.replies_to, kind, text(str(refusal)))
            done = ""
        log.note("commands", str(command.comment.id), done)
        return done

    def _done(self, command: Command) -> str:
        by = command.comment.by
        if not self.thread.can_write(by):
            raise HarnessError(f"{by} has no write access, so the command was ignored")
        verbs: dict[str, Callable[[Command], str]] = {
            "dispute": self._dispute,
            "override": self._override,
            "approve": self._approve,
            "waive": self._waive,
            "retry": self._retry,
            "review": lambda _: f"asked for a review of {self._head[:SAFE_PREFIX]}",
        }
        if command.verb not in verbs:
            raise HarnessError(f"There is no command {one_line(command.verb, 40)!r}", _USAGE)
        return self.plan.scope.masker.mask_known(f"{by} {verbs[command.verb](command)}")

    @property
    def _head(self) -> str:
        return str(self.plan.change.head)

    def _dispute(self, command: Command) -> str:
        reason = _reason(command.words[1:], None)
        disputed = dispute(self.plan.cases(), command.words[0].strip("`:,"), command.comment.by, reason)
        answer = f"To {text(disputed.by)}: {text(disputed.answer, in_table=False)}"
        # The summary comment has the answer too.
        with suppress(ForgeError):
            kind = f"dispute-{command.comment.id}"
            if not self.threads.say(disputed.finding.id, kind, answer, settled=disputed.upheld):
                self.thread.write(answer)
        return f"disputed a finding: {disputed.answer}"

    def _override(self, command: Command) -> str:
        reason = self._reason_for_what_was_seen(command)
        by, at = command.comment.by, command.comment.at
        # One project's refusal must not leave another overridden.
        for case in self.plan.cases() if self.plan.inner else ():
            if not self._pass_of(case):
                actions.require_may_override(case, by)
        self._each(lambda case: self._pass_of(case) or actions.override(case, by, reason, commented_at=at))
        self._give_up_lost_findings()
        return f"overrode {self._head[:SAFE_PREFIX]}: {reason}"

    def _pass_of(self, case: Case) -> Verdict | None:
        with suppress(HarnessError):
            if not (verdict := case.accepted()).exit_code(self.strict):
                return verdict
        return None

    def _approve(self, command: Command) -> str:
        reason = self._reason_for_what_was_seen(command)
        approved = actions.approve(self.plan.scope, self.plan.cases(), command.comment.by, reason)
        return f"approved {one_line('; '.join(each.summary for each in approved), 200)} ({reason})"

    def _waive(self, command: Command) -> str:
        reason, name = _reason(command.words[1:]), command.words[0].strip("`:,")
        # An inner project says who may waive a finding on its epic. Another's error is no matter.
        cases: list[Case] = []
        if self.plan.inner:
            list(self.plan.carry_out(cases.append))
        holding = (
            case.scope
            for case in cases
            if any(blocker.finding.id == finding_id(name) for blocker in case.owed.blockers)
        )
        waiver = actions.waive(next(holding, self.plan.scope), name, command.comment.by, reason, None)
        return f"waived {waiver.finding.id}: {reason}"

    def _retry(self, command: Command) -> str:
        reason = _reason(command.words)
        if self._give_up_lost_findings():
            return f"went on without the findings that were lost: {reason}"
        if not (escalated := [case for case in self.plan.cases() if case.owed.loop.escalated]):
            raise HarnessError(
                "No council has escalated", "To run the check again, comment `/harness review`."
            )
        for case in escalated:
            actions.retry(case, command.comment.by, reason)
        return f"allowed a new set of rounds: {reason}"

    def _give_up_lost_findings(self) -> bool:
        if self.has_lost_findings:
            PullRequestLog(self.plan.scope).note("lost findings", "given up")
        return self.has_lost_findings

    def _each(self, act: Callable[[Case], Verdict | None]) -> None:
        for _, result in self.plan.carry_out(act):
            if isinstance(result, HarnessError):
                raise result

    def _reason_for_what_was_seen(self, command: Command) -> str:
        """A push or a new base must not slip in between a person's look and their word."""
        head, named = self._head, _COMMIT.fullmatch(command.words[0]) if command.words else None
        prefix = named[1].lower() if named else ""
        reason = _reason(command.words[1:] if named else command.words)
        seen, seen_base = PullRequestLog(self.plan.scope).shown_before(command.comment.at)
        if (
            seen == head
            and self.plan.change.tree.repository.merge_base(seen_base, self.plan.change.base) != seen_base
        ):
            raise HarnessError(
                "The pull request has a new base, and holds changes that you had not been shown",
                f"Once a job has judged them, look, then comment `/harness {command.verb} REASON` again.",
            )
        if not (head.startswith(prefix) and (seen == head or len(prefix) >= SAFE_PREFIX)):
            raise HarnessError(
                f"The pull request is at {head[:SAFE_PREFIX]}, which may not be the commit that you saw",
                f"Look at it, then comment `/harness {command.verb} {head[:SAFE_PREFIX]} REASON`.",
            )
        return reason


def _reason(words: list[str], limit: int | None = 300) -> str:
    reason = " ".join(words).removeprefix("--reason").strip()
    if not reason:
        raise HarnessError("The command gives no reason", _USAGE)
    return one_line(reason, limit) if limit else reason
