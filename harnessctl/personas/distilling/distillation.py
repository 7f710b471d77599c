"""The phases of a distillation, in order."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from harnessctl.dossier.fencing import fence
from harnessctl.engines.interface import Request
from harnessctl.personas.access import filler
from harnessctl.personas.distilling.context import DistillContext, prompt
from harnessctl.personas.distilling.drafts import Draft, checked_draft
from harnessctl.personas.distilling.kept_text import KeptText, keep
from harnessctl.personas.distilling.markdown import bullets, research_files
from harnessctl.personas.distilling.page import Provenance, render_page
from harnessctl.personas.distilling.quotations import words
from harnessctl.personas.distilling.replies import Critique, Grade, Reply, Rewrite, Spoken, Synthesis, Trials
from harnessctl.personas.distilling.researching import Research, investigate, reading_requests
from harnessctl.personas.distilling.sources import Material
from harnessctl.personas.distilling.subject import Subject
from harnessctl.personas.distilling.validation import CRITICS, Validation, fenced_notes, shortfalls, validate
from harnessctl.personas.model import Persona
from harnessctl.personas.quality import failed_checks
from harnessctl.personas.research import DIMENSIONS
from harnessctl.personas.store import PersonaFolder
from harnessctl.records.errors import HarnessError

FEWEST_WORDS = 100
FEWEST_NOTES = 2
NOTES_TOKENS, _PAGE_TOKENS = 1_500, 5_000
_MORE = "Supply more of the subject's own writing with --source."
_AGAIN = "Run it again to ask afresh. If that fails too, choose another --model or add to --source."


@dataclass(frozen=True)
class Distilled:
    """`weak` holds each trial or quality check that the persona did not pass, with the reason."""

    persona: Persona
    thin: bool
    missing: list[str]
    weak: dict[str, str]
    caught: list[str]
    kept: Path


def require_enough(material: Material) -> None:
    if (size := sum(len(words(source.text)) for source in material.sources)) < FEWEST_WORDS:
        raise HarnessError(f"The sources hold {size} words, too few to show how anyone thinks", _MORE)


def distil(
    context: DistillContext,
    subject: Subject,
    material: Material,
    location: PersonaFolder,
    slug: str,
    *,
    web: bool,
    replace: bool,
) -> Distilled:
    """Nothing is written before the end, so a run that stops leaves no half-made advisor."""
    research = Research(subject, {name: [] for name in DIMENSIONS})
    investigate(context, research, material.sources, use_web=web)
    context.console.tell(f"\n{research_summary(research)}")
    while research.weak and _read_more(context, research):
        context.console.tell(f"\n{research_summary(research)}")
    if len(research.quoted) < FEWEST_NOTES:
        context.forget(research.requests)
        raise HarnessError(f"The model quoted too little from the sources to distil {subject.name}", _AGAIN)
    context.checkpoint("", "Build on this research?")

    request = context.request(subject, fenced_notes(research), _task("synthesise"), Synthesis)
    synthesis = context.ask(request)
    draft = checked_draft(research, synthesis.portrait)
    if not draft.portrait.models:
        context.forget([request])
        raise HarnessError("The model's reply backs no mental model with a real quotation", _AGAIN)
    context.checkpoint(_draft_summary(draft), "Build the advisor from these?")

    draft, validation = _validated(context, research, draft, synthesis.trials)
    if not validation.failures:
        draft = _refined(context, research, draft, validation.edits)

    weak = {f"{name} trial": reason for name, reason in validation.failures.items()}
    kept = KeptText(complete=True, sources=research.sources)
    provenance = Provenance(
        str(date.today()), sorted(context.models), kept.digest, len(material.unread), list(weak)
    )
    path = keep(location, slug, kept)
    page, files = render_page(research, draft, provenance), research_files(research)
    persona = location.save(slug, page, files, replace=replace)
    weak |= failed_checks(persona)
    return Distilled(persona, draft.thin, research.missing, weak, research.quotations.caught, path)


def expected_requests(context: DistillContext, subject: Subject, material: Material) -> list[Request[Any]]:
    """With filler for what the model has yet to write."""
    reading = [request for _, request in reading_requests(context, subject, material.sources, DIMENSIONS)]
    parts = max(1, -(-material.tokens // context.policy.limits.part_tokens))
    notes, page = filler(parts * len(DIMENSIONS) * NOTES_TOKENS), "page " + filler(_PAGE_TOKENS)
    steps: list[tuple[str, str, type[Reply]]] = [(notes, _task("synthesise"), Synthesis)]
    steps += [(page, prompt("speak"), Spoken), (notes, prompt("judge-known"), Grade)] * len(
        Trials.model_fields
    )
    steps += [(notes + page, prompt(critic), Critique) for critic in CRITICS]
    steps.append((notes, _task("refine") + page, Rewrite))
    return [*reading, *(context.request(subject, *step) for step in steps)]


def _read_more(context: DistillContext, research: Research) -> bool:
    sources, use_web = context.console.ask_for_more(context, research.subject, research.weak)
    context.session.restart_clock()
    known = {source.text for source in research.sources}
    investigate(
        context, research, [source for source in sources if source.text not in known], use_web=use_web
    )
    return bool(sources or use_web)


def research_summary(research: Research) -> str:
    cited = research.cited()
    return "\n".join(
        [
            "Research",
            *(
                f"  {name:22} {len(notes):3} notes" + (" (missing)" if name in research.missing else "")
                for name, notes in research.notes.items()
            ),
            f"Sources read: {len(research.sources)}, cited: {len(cited)}, "
            f"primary: {sum(primary for _, primary in cited)}",
            f"Contradictions: {sum(note.contradiction for note in research.quoted)}",
            f"Quotations not found in the sources: {len(research.quotations.caught)}",
        ]
    )


def _draft_summary(draft: Draft) -> str:
    portrait = draft.portrait
    return "\n".join(
        [
            "Mental models (the material is thin, so these are inferences)"
            if draft.thin
            else "Mental models",
            bullets(f"{model.name}: {model.summary}" for model in portrait.models),
            f"Heuristics: {len(portrait.heuristics)}",
            f"Expression: {portrait.expression.sentences} {portrait.expression.certainty}",
            "Tensions",
            bullets(tension.text for tension in portrait.tensions) or "- none found",
            "Boundaries",
            bullets(portrait.boundaries),
        ]
    )


def _validated(
    context: DistillContext, research: Research, draft: Draft, trials: Trials
) -> tuple[Draft, Validation]:
    """Two loops at most, and the better draft wins. A thin one is not pressed to fill its gaps."""
    first = validate(context, research, draft, trials)
    faults = first.failures | ({} if draft.thin else shortfalls(research, draft))
    if not faults:
        return draft, first
    context.console.tell(f"Reworking the draft, which did not pass: {', '.join(faults)}")
    notes = [f"{name}: {reason}" for name, reason in faults.items()]
    reworked, _ = _rewritten(context, research, draft, "rework", notes + first.edits)
    if _is_worse(research, reworked, draft):
        return draft, first
    second = validate(context, research, reworked, trials)
    return (reworked, second) if len(second.failures) <= len(first.failures) else (draft, first)


def _refined(context: DistillContext, research: Research, draft: Draft, edits: Sequence[str]) -> Draft:
    if not edits:
        return draft
    refined, changes = _rewritten(context, research, draft, "refine", edits)
    if _is_worse(research, refined, draft):
        context.console.tell("The refinement weakened the persona, so it was dropped.")
        return draft
    return refined if context.agrees(f"Refinements\n{bullets(changes)}", "Apply them?") else draft


def _rewritten(
    context: DistillContext, research: Research, draft: Draft, purpose: str, notes: Sequence[str]
) -> tuple[Draft, list[str]]:
    given = [fence("portrait", draft.portrait.model_dump_json()), fence("review", bullets(notes))]
    task = "\n\n".join([_task(purpose), *given])
    rewrite = context.ask(context.request(research.subject, fenced_notes(research), task, Rewrite))
    return checked_draft(research, rewrite.portrait), rewrite.changes


def _is_worse(research: Research, new: Draft, old: Draft) -> bool:
    lost = shortfalls(research, new).keys() - shortfalls(research, old).keys()
    return not new.portrait.models or new.thin > old.thin or bool(lost)


def _task(name: str) -> str:
    return f"{prompt(name)}\n\n{prompt('method')}"
