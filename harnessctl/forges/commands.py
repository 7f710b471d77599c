"""`/harness override`, `waive`, `retry` and `review` in a pull request's comments."""

import re
from contextlib import suppress
from dataclasses import dataclass

from harnessctl import api
from harnessctl.forges.github import GitHub, PullRequest, own_workflow
from harnessctl.forges.job import Job, Settings
from harnessctl.forges.judging import work_of
from harnessctl.forges.memory import Pardon
from harnessctl.forges.summary_comment import Forgotten
from harnessctl.records.errors import HarnessError
from harnessctl.records.text import one_line
from harnessctl.reports.markdown import text
from harnessctl.workspace.event import field

_COMMAND = re.compile(r"\s*/harness(?:\s+(\S+)(.*))?\s*", re.IGNORECASE | re.DOTALL)
_COMMIT = re.compile(r"`?([0-9a-f]{7,64})`?", re.IGNORECASE)
# A shorter prefix is cheap to make a second commit for.
_SAFE_PREFIX = 12
_USAGE = (
    "Use `/harness override [COMMIT] REASON`, `/harness waive FINDING REASON`, "
    "`/harness retry REASON` or `/harness review`."
)


@dataclass(frozen=True)
class Command:
    verb: str
    words: list[str]
    by: str
    at: str
    id: int
    number: int


def command_in(payload: object) -> Command | None:
    """Only a new comment counts: anyone with write access can edit another person's."""
    if field(payload, "action", str) != "created" or "pull_request" not in field(payload, "issue", dict):
        return None
    match = _COMMAND.fullmatch(field(payload, "comment.body", str))
    if not match:
        return None
    return Command(
        verb=(match[1] or "").lower(),
        words=(match[2] or "").split(),
        by=field(payload, "comment.user.login", str),
        at=field(payload, "comment.created_at", str),
        id=field(payload, "comment.id", int),
        number=field(payload, "issue.number", int),
    )


def obey(command: Command, settings: Settings, workflow: str | None) -> str:
    """Records the decision, then runs the required check again so that it shows the result."""
    github = GitHub()
    if not github.can_write(command.by):
        raise HarnessError(f"{command.by} has no write access, so the command was ignored")
    try:
        job = Job(github.pull(command.number), settings)
        done = job.memory.commands.get(command.id) or _record(command, job)
        try:
            github.run_again(workflow or own_workflow(), job.event.head)
        except HarnessError as error:
            cause = f"That is on record, but the check was not run again: {error.cause}"
            raise HarnessError(cause, f"{error.remedy} Then re-run the check by hand.") from error
    except HarnessError as error:
        with suppress(HarnessError):
            PullRequest(github, command.number).write(
                f"harnessctl, to {text(command.by)}: {text(str(error))}"
            )
        raise
    return done


def _record(command: Command, job: Job) -> str:
    if command.verb not in _VERBS:
        raise HarnessError(f"There is no command {one_line(command.verb, 40)!r}", _USAGE)
    if job.doubt and not (isinstance(job.doubt, Forgotten) and command.verb in ("retry", "override")):
        raise job.doubt
    job.docket()
    done = f"{command.by} {_VERBS[command.verb](command, job)}"
    job.record(command.id, done)
    # The job of a fork's pull request has no key and cannot write, so this one does its work.
    if job.event.outside:
        job.publish(job.judge())
    return done


def _override(command: Command, job: Job) -> str:
    head, memory = job.event.head, job.memory
    named = _COMMIT.fullmatch(command.words[0]) if command.words else None
    prefix = named[1].lower() if named else ""
    reason = _reason(command.words[1:] if named else command.words)
    was_shown = memory.head == head and memory.since < command.at
    if not (head.startswith(prefix) and (was_shown or len(prefix) >= _SAFE_PREFIX)):
        raise HarnessError(
            f"The pull request is at {head[:_SAFE_PREFIX]}, which may not be the commit that you saw",
            f"Look at it, then comment `/harness override {head[:_SAFE_PREFIX]} REASON`.",
        )
    passed = [key for key, verdict in memory.verdicts.items() if not verdict.exit_code(job.settings.strict)]
    spares = passed if memory.head == head and not memory.overflowed else []
    docket = job.docket()
    covers = {item.key: work_of(item) for item in docket.items if item.key not in spares}
    memory.pardon = Pardon(by=command.by, reason=reason, content=docket.identity, covers=covers)
    return f"overrode {head[:_SAFE_PREFIX]}: {reason}"


def _waive(command: Command, job: Job) -> str:
    reason = _reason(command.words[1:])
    waivers, _ = api.waive(command.words[0].strip("`:,"), reason, job.docket().options, by=command.by)
    return f"waived {waivers[0].finding.id}: {reason}"


def _retry(command: Command, job: Job) -> str:
    reason = _reason(command.words)
    if job.doubt or job.memory.overflowed:
        job.memory.overflowed = False
        return f"started afresh without the findings that were lost: {reason}"
    histories = job.memory.histories
    escalated = [
        item for item in job.docket().items if item.key in histories and histories[item.key].escalated
    ]
    if not escalated:
        raise HarnessError("No council has escalated", "To run the check again, comment `/harness review`.")
    for item in escalated:
        api.retry(item.council.type, item.subject, reason, item.options, by=command.by)
    return f"allowed a new set of rounds: {reason}"


def _review(command: Command, job: Job) -> str:
    return f"asked for a review of {job.event.head[:_SAFE_PREFIX]}"


def _reason(words: list[str]) -> str:
    reason = one_line(" ".join(words).removeprefix("--reason").strip(), 300)
    if not reason:
        raise HarnessError("The command gives no reason", _USAGE)
    return reason


_VERBS = {"override": _override, "waive": _waive, "retry": _retry, "review": _review}
