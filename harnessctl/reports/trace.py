"""Following each requirement to its tasks, changed files, tests and result. No model is called."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal

from pydantic import Field

from harnessctl.changes.change import UNTRACKED
from harnessctl.changes.content_kinds import text_of
from harnessctl.changes.path_kinds import is_test
from harnessctl.councils.opening import open_case
from harnessctl.records.base import Record
from harnessctl.records.councils import ACCEPTANCE
from harnessctl.records.errors import HarnessError
from harnessctl.records.evidence import TestResult
from harnessctl.records.findings import CriterionResult
from harnessctl.records.verdicts import Verdict
from harnessctl.reports.council_view import view_council
from harnessctl.reports.proofs import tests_line
from harnessctl.scope.model import Scope
from harnessctl.specs.coverage import covering_tasks
from harnessctl.specs.formats import load_plan
from harnessctl.specs.identifiers import id_key, mentions
from harnessctl.specs.plan import Plan, Requirement
from harnessctl.workspace.files import Files

Result = Literal["failed", "unmet", "met", "passed", "unverifiable", "not judged"]


class TraceLink(Record):
    target: str
    origin: Literal["stated", "inferred"] = Field(description="Written in the text, or a model's reading.")
    stale: bool = Field(False, description="It comes from a verdict on other content.")
    status: str | None = Field(None, description="A task's status, or a test's result.")
    proof: str | None = Field(None, description="What running a test on the base's source showed.")


class TracedRequirement(Record):
    id: str
    text: str
    path: str
    line: int | None = None
    parent: str | None = None
    tasks: list[TraceLink] = Field(default_factory=list)
    files: list[TraceLink] = Field(default_factory=list)
    tests: list[TraceLink] = Field(default_factory=list)
    result: Result = "not judged"
    stale: bool = Field(False, description="The result comes from a verdict on other content.")
    gaps: list[str] = Field(default_factory=list)


class TracedTask(Record):
    id: str
    title: str
    status: str
    path: str
    line: int | None = None
    parent: str | None = None
    optional: bool = False
    dependencies: list[str] = Field(default_factory=list)
    requirements: list[str] = Field(default_factory=list)
    files: list[str] = Field(default_factory=list, description="The files that it names, changed or not.")


class Trace(Record):
    schema_version: Literal[1] = 1
    epic_id: str
    format: str
    verdict: str | None = Field(None, description="What the acceptance council said.")
    stale: bool = Field(False, description="That verdict is on other content.")
    requirements: list[TracedRequirement] = Field(default_factory=list)
    tasks: list[TracedTask] = Field(default_factory=list, description="Flat, with sub-tasks.")
    gaps: list[str] = Field(default_factory=list, description="Every requirement's gaps, after its id.")
    notices: list[str] = Field(default_factory=list, description="What could not be traced, and why.")


def trace(scope: Scope, epic_id: str) -> Trace:
    plan, view = load_plan(scope.content, epic_id), view_council(scope, ACCEPTANCE, epic_id)
    verdict, stale = view.verdict if view.verdict and view.verdict.digest else None, view.stale
    changed, notices = _present_change(scope, plan, None if stale else verdict)
    if not (verdict and verdict.criteria):
        notices.append("No model has judged the acceptance criteria, so nothing is inferred.")
    elif stale:
        notices.append("The acceptance verdict is stale: its links and results are for other content.")
    tracer = _Tracer(plan, changed, verdict, stale, scope.content.files)
    if not tracer.expects_tasks:
        notices.append("No task cites a requirement, so the lack of a link to one is not counted as a gap.")
    rows = tracer.rows()
    traced = Trace(
        epic_id=plan.epic_id,
        format=plan.format,
        verdict=verdict.verdict if verdict else None,
        stale=stale,
        requirements=rows,
        tasks=[TracedTask(**task.summary()) for task in plan.tasks],
        gaps=[f"{row.id}: {gap}" for row in rows for gap in row.gaps],
        notices=notices,
    )
    # A trace is published in logs and pages, as findings are.
    return scope.masker.mask_record(traced)


def _present_change(scope: Scope, plan: Plan, verdict: Verdict | None) -> tuple[list[str], list[str]]:
    """The changed files, and why there are none if there are none."""
    try:
        files = (
            verdict.files
            if verdict
            else open_case(scope, ACCEPTANCE, plan.epic_id, needs_change=False).owed.files
        )
    except HarnessError as error:
        return [], [f"The change could not be measured. {error}"]
    own = f"{scope.content.harness}/"
    paths = (file.path for file in files if file.rule not in (UNTRACKED, "named-in-flag"))
    changed = [path for path in paths if path not in plan.paths and not path.startswith(own)]
    return changed, [] if changed else ["There is no change yet, so no file is traced."]


class _Tracer:
    def __init__(
        self, plan: Plan, changed: Sequence[str], verdict: Verdict | None, stale: bool, files: Files
    ) -> None:
        self._stale, self._files = stale, files
        self._requirements = _requirements(plan)
        self._tasks = covering_tasks(plan, self._requirements)
        # OpenSpec's tasks cite none, by convention.
        self.expects_tasks = not plan.tasks or any(self._tasks.values())
        # A task may name a file from any folder above it.
        self._changed: dict[str, list[str]] = defaultdict(list)
        for path in changed:
            names = path.split("/")
            for start in range(len(names)):
                self._changed["/".join(names[start:])].append(path)
        self._runs_in: dict[str, list[TestResult]] = defaultdict(list)
        self._runs_naming: dict[str, list[TestResult]] = defaultdict(list)
        wholes = {id_key(each.id): id_key(each.parent or each.id) for each in self._requirements}
        name_lengths = {len(id_key(each.id).split(".")) for each in self._requirements if " " in each.id}
        for run in verdict.evidence if verdict else ():
            for place in _places(run):
                self._runs_in[place].append(run)
            named = _ids_in(run.name, name_lengths) & wholes.keys()
            for key in named | {wholes[key] for key in named}:
                self._runs_naming[key].append(run)
        judged = {result.id: result for result in verdict.criteria} if verdict else {}
        parents = {requirement.id: requirement.parent for requirement in self._requirements}
        self._judged: dict[str | None, list[CriterionResult]] = defaultdict(list)
        for criterion in plan.criteria:
            result = judged.get(criterion.id)
            # Ids given by position may have moved on to other criteria since a stale verdict.
            if result is None or (stale and result.text != criterion.text):
                result = CriterionResult(id="", status="unverifiable")
            owner = criterion.requirement or criterion.id
            for name in (owner, parents.get(owner)):
                self._judged[name].append(result)

    def rows(self) -> list[TracedRequirement]:
        return [self._row(requirement) for requirement in self._requirements]

    def _row(self, requirement: Requirement) -> TracedRequirement:
        tasks, judged = self._tasks[id_key(requirement.id)], self._judged[requirement.id]
        named = [path for task in tasks for name in task.files for path in self._changed.get(name, ())]
        code = [place for result in judged for place in result.code]
        tests = self._links(filter(is_test, named), [place for result in judged for place in result.tests])
        for link in tests:
            link.status = _outcome([run.status for run in self._runs_of(link.target)])
            link.proof = None if self._stale else tests_line(self._runs_at(link.target))
        tests += [
            TraceLink(
                target=run.name,
                origin="stated",
                stale=self._stale,
                status=run.status,
                proof=tests_line([run]),
            )
            for run in self._runs_naming.get(id_key(requirement.id), ())
        ]
        row = TracedRequirement(
            **{name: getattr(requirement, name) for name in ("id", "text", "path", "line", "parent")},
            tasks=[TraceLink(target=task.id, origin="stated", status=task.status) for task in tasks],
            files=self._links((path for path in named if not is_test(path)), code),
            tests=tests,
            result=_result(judged, _outcome([link.status for link in tests])),
        )
        row.stale = self._stale and row.result != "not judged"
        expected = {"no task": row.tasks} if self.expects_tasks else {}
        if self._changed and (self.expects_tasks or any(result.id for result in judged)):
            expected |= {"no changed file": row.files, "no test": row.tests}
        row.gaps = [gap for gap, links in expected.items() if not links]
        return row

    def _links(self, stated: Iterable[str], inferred: Iterable[str]) -> list[TraceLink]:
        return [
            *(TraceLink(target=path, origin="stated") for path in dict.fromkeys(stated)),
            *(TraceLink(target=at, origin="inferred", stale=self._stale) for at in dict.fromkeys(inferred)),
        ]

    def _runs_of(self, target: str) -> list[TestResult]:
        """The tests of a file, found by as much of its path as the report gives."""
        names = posixpath.splitext(re.sub(r":\d+$", "", target))[0].split("/")
        places = ("/".join(names[start:]) for start in range(len(names)))
        return next((self._runs_in[place] for place in places if place in self._runs_in), [])

    def _runs_at(self, target: str) -> list[TestResult]:
        """For `path:line`, only the test that is named last before that line."""
        runs = [run for run in self._runs_of(target) if run.before]
        if not (runs and (place := re.fullmatch(r"(.*):(\d+)", target))):
            return runs
        named = defaultdict(list)
        for run in runs:
            named[run.name.partition("[")[0].rpartition(".")[2]].append(run)
        lines = text_of(self._files.read(place[1])).split("\n")[: int(place[2])]
        phrases = (
            re.findall(r"""(?<=["'`]).*?(?=["'`])""", line) + re.findall(r"\w+", line)
            for line in reversed(lines)
        )
        return next((named[phrase] for each in phrases for phrase in each if phrase in named), [])


def _requirements(plan: Plan) -> list[Requirement]:
    """With each criterion that belongs to no requirement: many specs have criteria alone."""
    known = {requirement.id for requirement in plan.requirements}
    alone = (
        Requirement(id=each.id, text=each.text, path=each.path, line=each.line)
        for each in plan.criteria
        if (each.requirement or each.id) not in known
    )
    return [*plan.requirements, *alone]


def _ids_in(test: str, name_lengths: set[int]) -> set[str]:
    """By `id_key`: FR-001 in `test_fr_001`, 1.2 in `test_requirement_1_2`, and what may be a name."""
    labelled = mentions(re.sub(r"(?<![A-Za-z])_|_(?!\d)|\.(?!\d)", " ", test))
    key = id_key(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", test))
    words = key.split(".")
    return {
        *(id_key(identifier) for identifier, _ in labelled),
        *re.findall(r"\breq(?:uirements?)?\.(\d+(?:\.\d+)?)", key),
        *(".".join(words[at : at + size]) for size in name_lengths for at in range(len(words) - size + 1)),
    }


def _places(run: TestResult) -> list[str]:
    """Its file without the extension; failing that, each module or class that its name could begin with."""
    if run.path:
        return [posixpath.splitext(run.path)[0]]
    names = run.name.split(".")[:20]
    return ["/".join(names[:end]) for end in range(1, len(names))]


def _outcome(statuses: Sequence[str | None]) -> str | None:
    return next((status for status in ("failed", "passed", "skipped") if status in statuses), None)


def _result(judged: Sequence[CriterionResult], tests: str | None) -> Result:
    statuses = {result.status for result in judged}
    if tests == "failed":
        return "failed"
    if "unmet" in statuses:
        return "unmet"
    if statuses == {"met"}:
        return "met"
    if any(result.id for result in judged):
        return "unverifiable"
    return "passed" if tests == "passed" else "not judged"
