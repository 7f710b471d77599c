"""What the ledger holds. An entry never changes, and is filed under the one topic that it is about."""

from datetime import UTC, datetime
from functools import cached_property
from typing import ClassVar, Literal

from pydantic import ConfigDict, Field

from harnessctl.records.base import Record
from harnessctl.records.councils import CouncilType, RiskLevel
from harnessctl.records.disputes import Dispute
from harnessctl.records.evidence import TestResult
from harnessctl.records.findings import Finding, Fix, Severity, Waiver
from harnessctl.records.usage import Usage
from harnessctl.records.verdicts import Loosening, Override
from harnessctl.records.votes import Problem, Vote

_EXACT = "%Y-%m-%dT%H:%M:%S.%fZ"


def exact_now() -> str:
    return datetime.now(UTC).strftime(_EXACT)


def exact_time(written: str) -> str:
    """A forge's time, in the form that sorts with an entry's."""
    return datetime.fromisoformat(written).astimezone(UTC).strftime(_EXACT)


class Entry(Record):
    model_config = ConfigDict(frozen=True)

    topic: str
    at: str = Field(default_factory=exact_now)
    by_job: bool = Field(False, description="On findings and runs. Only a job settles what a job has found.")


# The topic of these is a finding's id.


class Raised(Entry):
    """A finding that held up this content."""

    kind: Literal["raised"] = "raised"
    finding: Finding
    council: CouncilType
    epic_id: str | None = None
    content: str
    tree: str | None = None
    head: str | None = None
    branch: str | None = Field(None, description="The branch or pull request, whichever council it was.")
    event: str | None = Field(None, description="The kind of event that started the job.")
    in_documents: bool = Field(False, description="It belongs to an epic's spec or plan, not to code.")
    brought: bool = Field(False, description="The change itself wrote, or deleted, the quoted text.")
    edits: list[str] = Field(default_factory=list, description="If it did not: hashes of lines that it did.")
    versions: list[str] = Field(default_factory=list, description="And hashes of the files that it changed.")


class Fixed(Entry):
    kind: Literal["fixed"] = "fixed"
    council: CouncilType
    content: str
    subject: str
    fix: Fix | None = Field(None, description="Null when the faulty text went, or its script passed.")
    mends: list[str] = Field(default_factory=list, description="When each `raised` that it answers was.")
    same_files: list[str] = Field(default_factory=list, description="Those whose files were all unchanged.")
    came_before: list[str] = Field(default_factory=list, description="Those that were on a later commit.")
    head: str | None = Field(None, description="If it had landed, the commit that later content must have.")
    branch: str | None = None
    event: str | None = None


class Refuted(Entry):
    """It is untrue, or too light to block. Every earlier `raised` is void while what shows that holds."""

    kind: Literal["refuted"] = "refuted"
    council: CouncilType
    reason: str
    evidence: Fix | None = None
    old_file: str | None = Field(None, description="If the defect is an old one: a hash of its file then.")


class Disputed(Entry):
    """If it was upheld, a `refuted` follows."""

    kind: Literal["disputed"] = "disputed"
    content: str
    pipeline: str | None = Field(None, description="The CI run that heard it.")
    dispute: Dispute


class Waived(Entry):
    kind: Literal["waived"] = "waived"
    waiver: Waiver


# The topic of these is the content that was judged.


class Snapshot(Entry):
    """Enough about reviewed text to tell later which lines changed, without keeping the text."""

    kind: Literal["snapshot"] = "snapshot"
    lines: dict[str, str] = Field(default_factory=dict, description="Per path, a short hash per line.")
    reviewed_by: dict[str, str] = Field(default_factory=dict, description="Per seat, its model.")
    base: str | None = None
    executable: list[str] | None = Field(None, description="Those of the paths that were executable.")


class View(Record):
    """All that the models saw."""

    parts: str = Field("", description="A fingerprint of the text that they were sent.")
    lookups: list[tuple[str, str, str]] = Field(
        default_factory=list, description="Each tool call's name, JSON arguments and result's fingerprint."
    )


class Ballot(Entry):
    """What the seats, checks and examiner said, before any waiver."""

    kind: Literal["ballot"] = "ballot"
    votes: list[Vote] = Field(description="A vote made elsewhere keeps its word and its findings.")
    findings: list[Finding] = Field(default_factory=list)
    read: list[str] = Field(default_factory=list, description="The changed files that it answers for.")
    engine: str
    notices: list[str] = Field(default_factory=list)
    asked: str = Field("", description="A fingerprint of the question and the models; empty if not reusable.")
    tree: str | None = Field(None, description="A fingerprint of the whole tree, less bookkeeping.")
    git_tree: str | None = Field(None, description="The id of that tree, for the next round to compare with.")
    terms: str = Field("", description="A fingerprint of the base, standard and models, if every seat sat.")
    exact: str = Field("", description="One of the commit and all files, if the result may depend on them.")
    view: View | None = None
    pipeline: str | None = Field(None, description="The CI run that made it.")
    usage: Usage = Field(default_factory=Usage)

    @cached_property
    def covers(self) -> frozenset[str]:
        return frozenset(self.read)


class Overridden(Entry):
    kind: Literal["overridden"] = "overridden"
    council: CouncilType
    epic_id: str | None = None
    standard: str | None = Field(None, description="Null for one that version 1 recorded.")
    override: Override
    decided_at: str | None = Field(None, description="It covers no blocker that was found later.")
    is_blanket: bool = Field(False, description="It was given for every council of a pull request at once.")
    secrets: list[str] = Field(default_factory=list, description="The masked lines that it lets through.")
    failed_tests: list[str] | None = Field(None, description="Those that it lets through; null for any.")


# The topic of these is a subject: an epic, a branch, a pull request or the default branch.


class Promised(Record):
    """What an epic had undertaken, as text by id."""

    criteria: dict[str, str] = Field(default_factory=dict)
    unmet: list[str] = Field(default_factory=list)
    unanswered: list[str] = Field(default_factory=list)
    open_tasks: dict[str, str] = Field(default_factory=dict)
    twins: dict[str, int] = Field(
        default_factory=dict, description="How many tasks share an open one's title."
    )
    commands: dict[str, bool] = Field(default_factory=dict, description="Its receipts', and if each passed.")
    ran_at: dict[str, str] = Field(default_factory=dict, description="When each receipt was made.")

    @property
    def has_failed_command(self) -> bool:
        return not all(self.commands.values())


class Judged(Entry):
    """One run of one council."""

    kind: Literal["judged"] = "judged"
    council: CouncilType
    content: str
    verdict: str
    passed: bool
    is_round: bool
    digest: str = ""
    ballot: str | None = Field(None, description="When the ballot behind it was recorded.")
    risk: RiskLevel = Field("medium", description="As the epic or the caller stated it.")
    base: str | None = None
    began: str | None = Field(None, description="The base of an acceptance that read all that it owed.")
    head: str | None = None
    branch: str | None = Field(None, description="For an epic's code: the branch or pull request.")
    code_at: str | None = Field(None, description="A commit with just the code that it judged, if any.")
    code: str = Field("", description="A fingerprint of the whole tree, less bookkeeping.")
    is_behind: bool = Field(False, description="It passed on older work than the epic had failed on.")
    complete: bool = Field(True, description="False if --base left out some of what is owed.")
    covers_landed: bool = Field(False, description="A pass answers for the whole default branch.")
    on_tag: bool = False
    report_only: bool = Field(False, description="It stopped nothing, and satisfies no gate.")
    spec: str = Field("", description="A fingerprint of the epic's spec and tasks.")
    versions: dict[str, str] = Field(default_factory=dict, description="Of an accepted epic's files.")
    findings: dict[Severity, int] = Field(default_factory=dict, description="Standing, by severity.")
    followed: list[str] = Field(default_factory=list, description="Blockers that the next run must look for.")
    results: str = Field("", description="A fingerprint of the test results given.")
    reports: list[str] = Field(default_factory=list, description="Where those were in the work tree.")
    untested: Problem | None = Field(None, description="Why tests that policy asks for had no result.")
    promised: Promised | None = None
    override: Override | None = None
    usage: Usage = Field(default_factory=Usage)


class Retried(Entry):
    kind: Literal["retried"] = "retried"
    council: CouncilType
    by: str
    reason: str


# Each of these has a topic of its own kind.


class Tested(Entry):
    """On the tree that is its topic: the tests that failed, and those that passed after failing."""

    kind: Literal["tested"] = "tested"
    results: list[TestResult]


class FailedTest(Entry):
    """What its report and the source held when a test failed."""

    kind: Literal["failed-test"] = "failed-test"
    path: str = Field("", description="The file that it seems to be in, if any.")
    version: str = Field("", description="A fingerprint of that file and the data beside it.")
    words: list[str] = Field(default_factory=list, description="What that file has of its name.")
    mentions: int | None = Field(
        None, description="Lines of tests that had its name; null if it is generated."
    )
    skips: int = Field(0, description="Skipped tests that the file named.")
    legs: list[str] = Field(default_factory=list, description="The reports that it failed in, by hash.")
    namesakes: int = Field(0, description="Tests with those words that ran, itself included.")
    others: list[str] = Field(default_factory=list, description="The tests, if it stands for those unlisted.")


class Approved(Entry):
    kind: Literal["approved"] = "approved"
    loosening: Loosening
    by: str
    reason: str


class Settled(Entry):
    """A commit whose standard holds no loosening that still awaits approval."""

    kind: Literal["settled"] = "settled"
    commit: str
    branch: str | None = Field(None, description="The default branch's name, if it was that one's tip.")
    keeps_usual_ledger: bool = Field(
        True, description="False if its policy moves the ledger, or turns it off."
    )


class Unmet(Entry):
    """Unmerged work on which an epic's acceptance found a criterion unmet, or a receipt failed."""

    TOPIC: ClassVar[str] = "unmet criteria"

    kind: Literal["unmet"] = "unmet"
    harness: str
    epic_id: str
    subject: str = Field(description="The pull request or branch that it was on.")
    phrases: list[str] = Field(description="Hashes of some runs of words that the work wrote or deleted.")


class Noted(Entry):
    """A small fact that must not be forgotten, such as that a comment's command has been obeyed."""

    kind: Literal["noted"] = "noted"
    value: str = ""
    text: str = ""


KINDS: dict[str, type[Entry]] = {kind.model_fields["kind"].default: kind for kind in Entry.__subclasses__()}
