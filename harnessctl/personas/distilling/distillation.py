"""The phases of a distillation, in order."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from harnessctl.dossier.fencing import fence
from harnessctl.personas.distilling.drafts import Draft, vet
from harnessctl.personas.distilling.kept import KeptText, keep
from harnessctl.personas.distilling.markdown import bullets, research_files
from harnessctl.personas.distilling.page import Imprint, render_page
from harnessctl.personas.distilling.quotations import words
from harnessctl.personas.distilling.replies import Rewrite, Synthesis, Trials
from harnessctl.personas.distilling.researching import Research, investigate
from harnessctl.personas.distilling.sources import Material
from harnessctl.personas.distilling.studio import Studio, prompt
from harnessctl.personas.distilling.subject import Subject
from harnessctl.personas.distilling.validation import Validation, fenced_notes, shortfalls, validate
from harnessctl.personas.model import Persona
from harnessctl.personas.research import DIMENSIONS
from harnessctl.personas.store import Store
from harnessctl.records.errors import HarnessError, IncompleteError

FEWEST_WORDS = 100
FEWEST_NOTES = 2
_MORE = "Supply more of the subject's own writing with --source."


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
    studio: Studio, subject: Subject, material: Material, slug: str, *, web: bool, user: bool, replace: bool
) -> Distilled:
    """Nothing is written before the end, so a run that stops leaves no half-made advisor."""
    research = Research(subject, {name: [] for name in DIMENSIONS})
    investigate(studio, research, material.sources, use_web=web)
    if len(research.quoted) < FEWEST_NOTES:
        raise HarnessError(f"The sources say too little about {subject.name} to distil", _MORE)
    checkpoint(studio, research_summary(research), "Build on this research?")

    synthesis = studio.ask(studio.request(subject, fenced_notes(research), _task("synthesise"), Synthesis))
    draft = vet(research, synthesis.portrait)
    if not draft.portrait.models:
        raise HarnessError("No mental model rests on a passage that is in the sources", _MORE)
    checkpoint(studio, _draft_summary(draft), "Build the advisor from these?")

    draft, validation = _validated(studio, research, draft, synthesis.trials)
    if not validation.failures:
        draft = _refined(studio, research, draft, validation.edits)

    weak = {f"{name} trial": reason for name, reason in validation.failures.items()}
    weak |= shortfalls(research, draft)
    kept = KeptText(complete=True, sources=research.sources)
    imprint = Imprint(str(date.today()), sorted(studio.models), kept.digest, len(material.unread), list(weak))
    path = keep(studio.workspace, slug, kept, user=user)
    page, files = render_page(research, draft, imprint), research_files(research)
    persona = Store(studio.workspace).save(slug, page, files, user=user, replace=replace)
    return Distilled(persona, draft.thin, research.missing, weak, research.quotations.caught, path)


def checkpoint(studio: Studio, summary: str, question: str) -> None:
    if not studio.agrees(summary, question):
        remedy = "Add material with --source, or run it again: finished replies are not paid for twice."
        raise IncompleteError("Stopped at a checkpoint, and nothing was saved", remedy)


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


def _validated(studio: Studio, research: Research, draft: Draft, trials: Trials) -> tuple[Draft, Validation]:
    """Two loops at most, and the better draft wins. A thin one is not pressed to fill its gaps."""
    first = validate(studio, research, draft, trials)
    faults = first.failures | ({} if draft.thin else shortfalls(research, draft))
    if not faults:
        return draft, first
    studio.watcher.tell(f"Reworking the draft, which did not pass: {', '.join(faults)}")
    notes = [f"{name}: {reason}" for name, reason in faults.items()]
    reworked, _ = _rewritten(studio, research, draft, "rework", notes + first.edits)
    if _is_worse(research, reworked, draft):
        return draft, first
    second = validate(studio, research, reworked, trials)
    return (reworked, second) if len(second.failures) <= len(first.failures) else (draft, first)


def _refined(studio: Studio, research: Research, draft: Draft, edits: Sequence[str]) -> Draft:
    if not edits:
        return draft
    refined, changes = _rewritten(studio, research, draft, "refine", edits)
    if _is_worse(research, refined, draft):
        studio.watcher.tell("The refinement weakened the persona, so it was dropped.")
        return draft
    return refined if studio.agrees(f"Refinements\n{bullets(changes)}", "Apply them?") else draft


def _rewritten(
    studio: Studio, research: Research, draft: Draft, purpose: str, notes: Sequence[str]
) -> tuple[Draft, list[str]]:
    given = [fence("portrait", draft.portrait.model_dump_json()), fence("review", bullets(notes))]
    task = "\n\n".join([_task(purpose), *given])
    rewrite = studio.ask(studio.request(research.subject, fenced_notes(research), task, Rewrite))
    return vet(research, rewrite.portrait), rewrite.changes


def _is_worse(research: Research, new: Draft, old: Draft) -> bool:
    lost = shortfalls(research, new).keys() - shortfalls(research, old).keys()
    return not new.portrait.models or new.thin > old.thin or bool(lost)


def _task(name: str) -> str:
    return f"{prompt(name)}\n\n{prompt('method')}"
