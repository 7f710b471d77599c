"""`harnessctl eval`"""

import sys
from collections.abc import Callable
from pathlib import Path

import click

from harnessctl.cli.arguments import dry_run_flag, model_flags, risk_flag, with_options
from harnessctl.cli.output import Output, table
from harnessctl.evaluation.commits import Clones
from harnessctl.evaluation.results import Arm, Estimate, Evaluation, Review, Score, Share
from harnessctl.records.errors import ExitCode, HarnessError
from harnessctl.records.text import one_line
from harnessctl.reports.wording import cost_line, counted, sentence
from harnessctl.scope.options import Options

_ARMS: dict[Arm, str] = {"council": "Council", "single": "One reviewer"}
_FIGURES: dict[str, Callable[[Score], Share | None]] = {
    "Bugs found at the labelled place": lambda score: score.bugs_found,
    "Bugs blocked": lambda score: score.bugs_blocked,
    "Bugs blocked at the labelled place": lambda score: score.bugs_blocked_at_label,
    "Clean changes blocked": lambda score: score.clean_blocked,
    "INCOMPLETE, not counted above": lambda score: score.incomplete,
    "Cases whose repeats agree": lambda score: score.agreement,
}


@click.command("eval")
@click.argument("cases", type=Path, required=False)
@click.option(
    "--recent", type=click.IntRange(1, 1000), metavar="N", help="Instead of CASES: the last N merged changes."
)
@click.option("--repo", "named", multiple=True, metavar="NAME=PATH", help="The clone for cases that name it.")
@click.option(
    "--repos",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A folder of clones, as OWNER/NAME or NAME.",
)
@click.option("--repeat", type=click.IntRange(1, 100), default=1, help="Reviews of each case, to compare.")
@risk_flag
@model_flags
@dry_run_flag
@with_options
def eval_(
    cases: Path | None,
    recent: int | None,
    named: tuple[str, ...],
    repos: Path | None,
    repeat: int,
    dry_run: bool,
    options: Options,
    output: Output,
) -> ExitCode | None:
    """Measure the council on labelled commits, beside one general reviewer."""
    from harnessctl.evaluation.running import Evaluator

    if (wanted := cases or recent) is None or (cases and recent):
        raise HarnessError("Name what to evaluate", "Give either a cases file or `--recent N`.")
    evaluator = Evaluator(wanted, Clones(dict(map(_clone, named)), repos), options, repeat)
    if dry_run:
        estimate = evaluator.estimate()
        output.emit(estimate, _estimate_text(estimate))
        return None
    evaluation = evaluator.evaluate(_show_progress)
    output.emit(evaluation, _recent_text(evaluation) if recent else _text(evaluation))
    return None if evaluation.complete else ExitCode.INCOMPLETE


def _clone(flag: str) -> tuple[str, Path]:
    name, _, path = flag.partition("=")
    if not name or not path:
        raise HarnessError(f"--repo {flag} is not NAME=PATH", "Write it as --repo acme/shop=../shop.")
    return name, Path(path).expanduser()


def _show_progress(line: str) -> None:
    if sys.stderr.isatty():
        click.echo(one_line(line), err=True)


def _estimate_text(estimate: Estimate) -> str:
    lines = [
        f"Dry run of {counted(estimate.cases, 'case')}, {counted(estimate.repeat, 'run')} each. "
        "Nothing was reviewed.",
        "Estimate:",
        *(f"{_ARMS[arm]}: {cost_line(usage)}" for arm, usage in estimate.estimates.items()),
    ]
    return "\n".join(lines)


def _text(evaluation: Evaluation) -> str:
    scores, names = evaluation.scores, [_ARMS[arm] for arm in evaluation.scores]
    cases = [
        [case.id, case.kind or "", *(", ".join(map(_outcome, case.reviews[arm])) for arm in scores)]
        for case in evaluation.cases
    ]
    figures = [
        [name, *(f"{share.count} of {share.of}" for share in shares if share)]
        for name, figure in _FIGURES.items()
        if any(shares := [figure(score) for score in scores.values()])
    ]
    seats = [
        [name, *map(str, (seat.found, seat.found_alone, seat.own_blockers))]
        for name, seat in scores["council"].seats.items()
    ]
    sections = [
        table(["Case", "Label", *names], cases),
        table(["", *names], figures),
        *[table(["Seat", "Bugs found", "Found by it alone", "Blockers of its own"], seats)] * bool(seats),
    ]
    return "\n\n".join([*sections, _costs(evaluation), *_problems(evaluation)])


def _recent_text(evaluation: Evaluation) -> str:
    blocked = evaluation.scores["council"].blocked
    lines = [f"{blocked.count} of {counted(blocked.of, 'review')} would have stopped the change."]
    for case in evaluation.cases:
        for review in (review for review in case.reviews["council"] if review.outcome == "blocked"):
            lines += ["", case.id]
            for found in review.blocking_findings:
                lines.append(one_line(f"{found.severity}: {found.title} ({found.location})", 300))
                lines += [f"  {one_line(found.explanation, 500)}"] * bool(found.explanation)
    return "\n\n".join(["\n".join(lines), _costs(evaluation), *_problems(evaluation)])


def _costs(evaluation: Evaluation) -> str:
    if evaluation.rules_only:
        return "No model reviewed: these are the checks alone."
    costs = [f"{_ARMS[arm]}: {cost_line(score.usage)}" for arm, score in evaluation.scores.items()]
    return "\n".join([*costs, f"Spent by this command: {cost_line(evaluation.spent)}"])


def _outcome(review: Review) -> str:
    if review.outcome == "passed" and review.found_by:
        return "found, not blocked"
    return "blocked at the label" if review.at_label else review.outcome.replace("incomplete", "INCOMPLETE")


def _problems(evaluation: Evaluation) -> list[str]:
    """Each cause once, with the cases that met it."""
    met: dict[str, dict[str, None]] = {}
    for case in evaluation.cases:
        for review in (review for reviews in case.reviews.values() for review in reviews):
            for problem in review.problems:
                met.setdefault(f"{sentence(problem.cause)} {problem.remedy}".strip(), {})[case.id] = None
    return [f"Not judged ({one_line(', '.join(ids))}): {text}" for text, ids in met.items()]
