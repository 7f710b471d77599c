"""Reading the sources along each dimension, and keeping the notes that hold up."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from harnessctl.engines.failures import FATAL
from harnessctl.engines.interface import Request, Unanswered
from harnessctl.engines.parallel import attempts
from harnessctl.personas.distilling import web
from harnessctl.personas.distilling.context import DistillContext, prompt
from harnessctl.personas.distilling.quotations import Quotations
from harnessctl.personas.distilling.replies import Note, Notes
from harnessctl.personas.distilling.sources import SourceText, in_parts
from harnessctl.personas.distilling.subject import Subject

ENOUGH_NOTES = 3
# These would meet every later request too, so carrying on without the dimension gains nothing.
_STOPS = FATAL | {"cancelled", "deadline", "cost-cap"}


@dataclass
class Research:
    """`failures` holds the dimensions for which some part of the material went unread."""

    subject: Subject
    notes: dict[str, list[Note]]
    sources: list[SourceText] = field(default_factory=list)
    failures: dict[str, Unanswered] = field(default_factory=dict)
    failed_searches: list[Unanswered] = field(default_factory=list)
    # Those whose replies it rests on.
    requests: list[Request[Any]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.quotations = Quotations(self.subject.wording["paraphrase"])
        self.quotations.include(self.sources)

    def include(self, sources: Sequence[SourceText]) -> None:
        self.sources = [*self.sources, *sources]
        self.quotations.include(sources)

    @property
    def quoted(self) -> list[Note]:
        return [note for notes in self.notes.values() for note in notes if note.quote.strip()]

    @property
    def missing(self) -> list[str]:
        return [name for name, notes in self.notes.items() if not notes or name in self.failures]

    @property
    def weak(self) -> list[str]:
        return [name for name, notes in self.notes.items() if len(notes) < ENOUGH_NOTES]

    def cited(self) -> list[tuple[SourceText, bool]]:
        """Each source that a note quotes, and whether it is primary by the word of most of those notes."""
        sources: dict[str, SourceText] = {}
        balance: Counter[str] = Counter()
        for note in self.quoted:
            if source := self.quotations.source_of(note.quote):
                sources[source.name] = source
                balance[source.name] += {"primary": 1, "secondary": -1}.get(note.standing, 0)
        return [(sources[name], balance[name] > 0) for name in sorted(sources)]


def reading_requests(
    context: DistillContext, subject: Subject, sources: Sequence[SourceText], dimensions: Sequence[str]
) -> list[tuple[str, Request[Notes]]]:
    """Every dimension reads every part. The part is the cached prefix, so it is paid for in full once."""
    return [
        (name, context.request(subject, part, f"{web.brief(name)}\n\n{prompt('read')}", Notes))
        for part in in_parts(sources, context.policy.limits.part_tokens)
        for name in dimensions
    ]


def investigate(
    context: DistillContext, research: Research, local: Sequence[SourceText], *, use_web: bool
) -> None:
    """Local material first. The web, if it was chosen, fills the dimensions that are still thin."""
    _read(context, research, local, list(research.notes))
    if use_web and (gaps := research.weak):
        context.console.tell(f"Searching the web for: {', '.join(gaps)}")
        pages, research.failed_searches = web.search(context, research.subject, gaps)
        for failure in research.failed_searches:
            context.console.tell(f"Warning: a search failed: {failure.cause}")
        known = {source.text for source in research.sources}
        _read(context, research, [page for page in pages if page.text not in known], gaps)


def _read(
    context: DistillContext, research: Research, sources: Sequence[SourceText], dimensions: list[str]
) -> None:
    requests = reading_requests(context, research.subject, sources, dimensions)
    context.session.require_affordable(request for _, request in requests)
    research.include(sources)
    outcomes = attempts([partial(_notes, context, research, *request) for request in requests])
    known = {name: {note.model_dump_json() for note in research.notes[name]} for name in dimensions}
    for (name, _), outcome in zip(requests, outcomes, strict=True):
        if not isinstance(outcome, Unanswered):
            notes = {note.model_dump_json(): note for note in research.quotations.checked(outcome).notes}
            research.notes[name] += [note for key, note in notes.items() if key not in known[name]]
            known[name].update(notes)
        elif name in web.CORE or outcome.problem.kind in _STOPS:
            raise outcome
        else:
            research.failures[name] = outcome
            context.console.tell(f"Warning: {name} is marked missing: {outcome.cause}")


def _notes(context: DistillContext, research: Research, dimension: str, request: Request[Notes]) -> Notes:
    research.requests.append(request)
    if dimension not in web.CORE:
        return context.ask(request)
    again = replace(request, task=f"{request.task}\n\n{prompt('read-again')}")
    # A resumed run must not pay for the first try if the second is in hand.
    if context.session.estimate([again]).requests:
        try:
            return context.ask(request)
        except Unanswered as failure:
            if failure.problem.kind in _STOPS:
                raise
    research.requests.append(again)
    return context.ask(again)
