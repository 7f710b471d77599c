"""What an epic has undertaken, and whether any of it has been dropped since."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, groupby
from typing import TYPE_CHECKING

from harnessctl.ledger.entries import Judged, Promised
from harnessctl.records.findings import CriterionResult
from harnessctl.records.verdicts import Loosening, loosening

if TYPE_CHECKING:
    from harnessctl.specs.plan import Plan, PlanReceipt

_PART = ", part "


def promised_by(
    plan: "Plan", results: Sequence[CriterionResult] = (), noted: Mapping[str, bool] = {}
) -> Promised:
    """`noted` are the test commands that have no receipt."""
    receipts = receipts_by_command(plan)
    return Promised(
        criteria=_demands(plan),
        unmet=[result.id for result in results if result.status == "unmet"],
        unanswered=[result.id for result in results if result.status == "unanswered"],
        open_tasks={task.id: task.title for task in plan.unfinished_tasks()},
        commands={name: receipt.passed is not False for name, receipt in receipts.items()} | dict(noted),
        ran_at={name: receipt.timestamp for name, receipt in receipts.items()},
    )


def receipts_by_command(plan: "Plan") -> dict[str, "PlanReceipt"]:
    """By task too, since another task's receipt for the same command may be from before it failed."""
    return {
        receipt.commands and f"{receipt.commands} # {receipt.task_id}": receipt
        for receipt in sorted(plan.receipts_in_force(), key=lambda receipt: receipt.passed is False)
    }


def _demands(plan: "Plan") -> dict[str, str]:
    """Each criterion, and each part that stands under one."""
    whole = {criterion.id: criterion.text for criterion in plan.criteria}
    return whole | {
        f"{criterion.id}{_PART}{number}": text
        for criterion in plan.criteria
        for number, text in enumerate(criterion.details, 1)
    }


def dropped(
    runs: Sequence[Judged],
    merged: Sequence[Promised],
    plan: "Plan",
    *,
    is_done: bool = False,
) -> Iterator[Loosening]:
    """`merged` is what the trusted side had promised. If the epic `is_done`, its runs bind it no longer.

    Until the work begins, a plan that passes again may reword a criterion and replace tasks.
    """
    were_open = {pair for run in runs if run.promised for pair in run.promised.open_tasks.items()}
    runs = [] if is_done else runs
    criteria: list[tuple[str, str]] = []
    tasks: dict[str, str] = {}
    binding = [pair for each in merged for pair in each.criteria.items()]
    seen_open = {name: title for each in merged for name, title in each.open_tasks.items()}
    for run, promised in ((run, run.promised) for run in runs if run.promised):
        if run.council != "plan_council":
            not_met = {*promised.unmet, *promised.unanswered}
            unmet = (pair for pair in promised.criteria.items() if _criterion_of(pair) in not_met)
            binding += [pair for pair in unmet if pair[0] not in dict(binding)]
            seen_open |= promised.open_tasks
        elif run.passed:
            criteria = [*_not_reworded(criteria, promised.criteria), *promised.criteria.items()]
            tasks = promised.open_tasks
    path = plan.spec_paths[0] if plan.spec_paths else ""
    now = _demands(plan)
    present = set(map(_words, now.values()))
    kept = {name for demands in (criteria, binding) for name in _wrapped_anew(dict(demands), now)}
    for name, text in dict.fromkeys([*criteria, *binding]):
        if _words(text) not in present and (name, text) not in kept:
            summary = f"Drops or rewords the criterion {name}: {text}"
            yield loosening(path, summary, _words(text), _words(now.get(name, "")))
    yield from _dropped_tasks(path, tasks | seen_open, were_open, plan)


def _not_reworded(earlier: Sequence[tuple[str, str]], now: dict[str, str]) -> Iterator[tuple[str, str]]:
    """Each new text rewords one that has gone. Where ids are only positions, it may have another's."""
    known = {text for _, text in earlier}
    new = [name for name, text in now.items() if text not in known]
    gone = [pair for pair in dict.fromkeys(earlier) if pair[1] not in now.values()]
    for name, text in sorted(gone, key=lambda pair: pair[0] not in new):
        heirs = (each for each in new if (_PART in each) == (_PART in name) and name in now)
        if heir := min(heirs, key=lambda each: each != name, default=None):
            new.remove(heir)
        else:
            yield name, text


def _wrapped_anew(then: dict[str, str], now: dict[str, str]) -> Iterator[tuple[str, str]]:
    """A part may be one line of a paragraph. Together, a criterion's parts must still say just the same."""

    def letters(text: str) -> str:
        return re.sub(r"\.(?!\d)", "", _words(text))

    lines = [letters(text) for name, text in now.items() if _PART in name]
    whole, breaks = "".join(lines), set(accumulate(map(len, lines), initial=0))
    parts = sorted((pair for pair in then.items() if _PART in pair[0]), key=_criterion_of)
    for own in (list(group) for _, group in groupby(parts, _criterion_of)):
        said = "".join(letters(text) for _, text in own)
        if any(whole.startswith(said, start) and start + len(said) in breaks for start in breaks):
            yield from own


def _criterion_of(demand: tuple[str, str]) -> str:
    return demand[0].partition(_PART)[0]


def _dropped_tasks(
    path: str, earlier: dict[str, str], were_open: set[tuple[str, str]], plan: "Plan"
) -> Iterator[Loosening]:
    """A task is kept if most of its words are. Under its id it may get others, while it is still open."""
    kept = [task for task in plan.required_tasks() if task.status != "unknown"]
    titles, known = {_words(task.title) for task in kept}, set(map(_words, earlier.values()))
    reworded = [task for task in kept if _words(task.title) not in known]
    set_aside = {_words(task.title) for task in plan.tasks} - titles
    while_open = {task.id for task in reworded if task.status != "done" or (task.id, task.title) in were_open}
    for name, title in ((name, title) for name, title in earlier.items() if _words(title) not in titles):
        heirs = (t for t in reworded if (t.id == name and name in while_open) or _is_like(title, t.title))
        if _words(title) not in set_aside and (heir := min(heirs, key=lambda t: t.id != name, default=None)):
            reworded.remove(heir)
        else:
            yield loosening(path, f"Drops the task {name}: {title}", plan.epic_id, _words(title))


def _is_like(old: str, new: str) -> bool:
    """People add notes to a task as they finish it."""
    before, after = (set(re.findall(r"\w+", text.casefold())) for text in (old, new))
    return 3 * len(before & after) >= 2 * len(before)


def _words(text: str) -> str:
    """Spacing, emphasis and a closing full stop change nothing; a sign or a digit may change everything."""
    return re.sub(r"[\s*_`]", "", text.casefold()).rstrip(".。")
