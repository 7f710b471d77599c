"""Replaying every case, side by side, within the policy's cap on concurrent requests."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from threading import Semaphore
from typing import NamedTuple, TypeVar

from harnessctl.engines.parallel import in_parallel
from harnessctl.evaluation.case_review import CaseReview
from harnessctl.evaluation.commits import Clones, locate, recent_changes
from harnessctl.evaluation.isolation import case_at
from harnessctl.evaluation.labels import load_labels
from harnessctl.evaluation.matching import is_at_label
from harnessctl.evaluation.results import Arm, CaseResult, Estimate, Evaluation, Review, score
from harnessctl.records.councils import council_named
from harnessctl.records.errors import HarnessError
from harnessctl.records.usage import Usage
from harnessctl.records.votes import Problem
from harnessctl.scope.options import Options
from harnessctl.workspace.policy.loading import load_policy
from harnessctl.workspace.root import find_workspace

T = TypeVar("T")


class _Job(NamedTuple):
    arm: Arm
    run: int
    case: int


class Evaluator:
    """Of `options`, the directory, engine, model, risk level and `fresh` apply.

    `cases` is a file of labelled cases, or how many of the last merged changes to take.
    """

    def __init__(self, cases: Path | int, clones: Clones, options: Options, repeat: int = 1) -> None:
        self._options = options
        self._repeat = repeat
        self._team = find_workspace(options.directory, required=False)
        self._policy = load_policy(self._team)
        self._labels = load_labels(cases) if isinstance(cases, Path) else recent_changes(self._team, cases)
        self._commits = locate(self._labels, clones, self._team)
        self._has_model = self._policy.choice(engine=options.engine, model=options.model).engine != "rules"
        compares = self._has_model and isinstance(cases, Path)
        self._arms: list[Arm] = ["council", "single"] if compares else ["council"]

    def estimate(self) -> Estimate:
        estimates = {
            arm: sum(self._each(arm, lambda job, cap: self._open(job, cap).estimate()), Usage())
            for arm in self._arms
        }
        return Estimate(cases=len(self._labels), repeat=self._repeat, estimates=estimates)

    def evaluate(self, progress: Callable[[str], None] = lambda line: None) -> Evaluation:
        def review(job: _Job, cap: int) -> Review:
            result = self._review(job, cap)
            progress(f"{self._labels[job.case].id}, {job.arm}: {result.outcome}")
            return result

        reviews = {arm: self._each(arm, review) for arm in self._arms}
        cases = [
            CaseResult(
                id=label.id,
                kind=label.kind,
                repo=label.repo,
                base=commits.base,
                head=commits.head,
                has_place=bool(label.places),
                reviews={arm: reviews[arm][index :: len(self._labels)] for arm in self._arms},
            )
            for index, (label, commits) in enumerate(zip(self._labels, self._commits, strict=True))
        ]
        every = [review for arm in self._arms for review in reviews[arm]]
        return Evaluation(
            repeat=self._repeat,
            rules_only=not self._has_model and not any(review.models for review in every),
            scores={arm: score(cases, arm) for arm in self._arms},
            spent=sum((review.spent for review in every), Usage()),
            cases=cases,
        )

    def _each(self, arm: Arm, work: Callable[[_Job, int], T]) -> list[T]:
        """Reviews that run together divide the cap between them."""
        jobs = [_Job(arm, run, case) for run in range(self._repeat) for case in range(len(self._labels))]
        cap = self._policy.limits.concurrency
        seats = len(council_named("acceptance").seats) if arm == "council" else 1
        together = min(max(cap // seats, 1), len(jobs))
        room = Semaphore(together)

        def in_turn(job: _Job) -> T:
            with room:
                return work(job, cap // together)

        return in_parallel([partial(in_turn, job) for job in jobs])

    def _open(self, job: _Job, cap: int) -> CaseReview:
        limits = self._policy.limits.model_copy(update={"concurrency": cap})
        policy = self._policy.model_copy(update={"limits": limits})
        return CaseReview(
            case_at(self._commits[job.case], job.run, self._team, policy, self._options), job.arm
        )

    def _review(self, job: _Job, cap: int) -> Review:
        try:
            opened = self._open(job, cap)
            review = opened.review()
        except HarnessError as error:
            cause = error.located_cause
            return Review(
                outcome="incomplete", problems=[Problem(kind="input", cause=cause, remedy=error.remedy)]
            )
        label, change = self._labels[job.case], opened.case.dossier.change
        findings = (*review.blocking_findings, *review.advisory_findings)
        there = [found for found in findings if found.stands and is_at_label(found, label, change)]
        review.found_by = sorted({role for found in there for role in found.roles})
        review.at_label = review.outcome == "blocked" and any(
            one in review.blocking_findings for one in there
        )
        return review
