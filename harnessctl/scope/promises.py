"""What an epic has undertaken, and whether any of it has been dropped since."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import reduce
from itertools import accumulate, groupby
from operator import or_
from typing import TYPE_CHECKING

from harnessctl.ledger.entries import Judged, Promised
from harnessctl.records.findings import CriterionResult
from harnessctl.records.verdicts import Loosening, loosening

if TYPE_CHECKING:
    from harnessctl.specs.plan import Plan, PlanReceipt

_PART = ", part "
# Whoever builds a requirement may keep this line under it up to date.
_PROGRESS = re.compile(
    r"status:\W*(?:not started|to ?do|draft|pending|in progress|done|implemented|completed?)\W*",
    re.IGNORECASE,
)


def promised_by(
    plan: "Plan", results: Sequence[CriterionResult] = (), noted: Mapping[str, bool] = {}
) -> Promised:
    """`noted` are the test commands that have no receipt."""
    receipts = receipts_by_command(plan)
    titles = _counted(task.title for task in plan.required_tasks())
    still_open = (_words(task.title) for task in plan.unfinished_tasks())
    return Promised(
        twins={title: titles[title] for title in still_open if titles[title] > 1},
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
        if not _PROGRESS.fullmatch(text)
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
    said = [] if is_done else [(run, run.promised) for run in runs if run.promised]
    planned = [promised for run, promised in said if run.council == "plan_council" and run.passed]
    judged = [promised for run, promised in said if run.council != "plan_council"]
    path = plan.spec_paths[0] if plan.spec_paths else ""
    yield from _dropped_criteria(path, planned, merged, judged, _demands(plan))
    yield from _dropped_tasks(path, [*planned[-1:], *merged, *judged], were_open, plan)


def _dropped_criteria(
    path: str,
    planned: Sequence[Promised],
    merged: Sequence[Promised],
    judged: Sequence[Promised],
    now: dict[str, str],
) -> Iterator[Loosening]:
    """Of those that a run on the code has `judged`, only the ones that were not met bind."""
    criteria: list[tuple[str, str]] = []
    for promised in planned:
        criteria = [*_not_reworded(criteria, promised.criteria), *promised.criteria.items()]
    binding = [pair for each in merged for pair in each.criteria.items()]
    # Two criteria may have the same words.
    copies = Counter[str]()
    for promised in (*planned[-1:], *merged):
        copies |= _counted(promised.criteria.values())
    for promised in judged:
        not_met, counts = {*promised.unmet, *promised.unanswered}, _counted(promised.criteria.values())
        unmet = [pair for pair in promised.criteria.items() if _criterion_of(pair) in not_met]
        copies |= Counter({_words(text): counts[_words(text)] for _, text in unmet})
        binding += [pair for pair in unmet if pair[0] not in dict(binding)]
    kept = {name for demands in (criteria, binding) for name in _wrapped_anew(dict(demands), now)}
    for name, text in _missing(dict.fromkeys([*criteria, *binding]), copies, now):
        if (name, text) not in kept:
            summary = f"Drops or rewords the criterion {name}: {text}"
            yield loosening(path, summary, _words(text), _words(now.get(name, "")))


def _counted(texts: Iterable[str]) -> Counter[str]:
    return Counter(map(_words, texts))


def _missing(
    earlier: Iterable[tuple[str, str]], copies: Counter[str], now: Mapping[str, str]
) -> Iterator[tuple[str, str]]:
    """Those whose words have gone or, where there are fewer `copies`, have gone from under their name."""
    present = _counted(now.values())
    short = copies - present
    for name, text in earlier:
        words = _words(text)
        if words not in present or (short[words] > 0 and _words(now.get(name, "")) != words):
            short[words] -= 1
            yield name, text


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
    path: str, promises: Sequence[Promised], were_open: set[tuple[str, str]], plan: "Plan"
) -> Iterator[Loosening]:
    """A task is kept if most of its words are. Under its id it may get others, while it is still open."""
    twins = reduce(or_, (Counter(promised.twins) for promised in promises), Counter[str]())
    earlier = _last_open(promises, twins)
    kept = [task for task in plan.required_tasks() if task.status != "unknown"]
    titles, known = _counted(task.title for task in kept), set(map(_words, earlier.values()))
    reworded = [task for task in kept if _words(task.title) not in known]
    set_aside = _counted(task.title for task in plan.tasks) - titles
    while_open = {task.id for task in reworded if task.status != "done" or (task.id, task.title) in were_open}
    for name, title in _missing(earlier.items(), twins, {task.id: task.title for task in kept}):
        heirs = (t for t in reworded if (t.id == name and name in while_open) or _is_like(title, t.title))
        if _words(title) not in set_aside and (heir := min(heirs, key=lambda t: t.id != name, default=None)):
            reworded.remove(heir)
        else:
            yield loosening(path, f"Drops the task {name}: {title}", plan.epic_id, _words(title))


def _last_open(promises: Sequence[Promised], twins: Counter[str]) -> dict[str, str]:
    """Each task under its latest id. Where ids are only positions, it may have had others."""
    tasks: dict[str, str] = {}
    seen = Counter[str]()
    for promised in reversed(promises):
        for name, title in promised.open_tasks.items():
            if name not in tasks and seen[words := _words(title)] < max(twins[words], 1):
                tasks[name] = title
                seen[words] += 1
    return tasks


def _is_like(old: str, new: str) -> bool:
    """People add notes to a task as they finish it."""
    before, after = (set(re.findall(r"\w+", text.casefold())) for text in (old, new))
    return 3 * len(before & after) >= 2 * len(before)


def _words(text: str) -> str:
    """Spacing, emphasis and a closing full stop change nothing; a sign or a digit may change everything."""
    return re.sub(r"[\s*_`]", "", text.casefold()).rstrip(".。")
