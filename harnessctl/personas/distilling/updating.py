"""Bringing an advisor up to date with newer material, by adding to it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any, get_args

from harnessctl.dossier.fencing import fence
from harnessctl.engines.interface import Request
from harnessctl.personas.access import filler
from harnessctl.personas.distilling import markdown
from harnessctl.personas.distilling.context import DistillContext, prompt
from harnessctl.personas.distilling.distillation import NOTES_TOKENS, research_summary
from harnessctl.personas.distilling.drafts import MOST_MODELS, passes_triple_test
from harnessctl.personas.distilling.editing import Page
from harnessctl.personas.distilling.kept_text import HEADER_KEY, KeptText, keep, kept_for
from harnessctl.personas.distilling.replies import Revision
from harnessctl.personas.distilling.researching import Research, investigate, reading_requests
from harnessctl.personas.distilling.sources import SourceText
from harnessctl.personas.distilling.subject import Kind, Subject
from harnessctl.personas.distilling.validation import fenced_notes
from harnessctl.personas.header import split_header
from harnessctl.personas.model import Persona
from harnessctl.personas.research import DIMENSIONS, read_research
from harnessctl.personas.store import PersonaFolder
from harnessctl.personas.vocabulary import language_of

REFRESHED = (DIMENSIONS[1], DIMENSIONS[4], DIMENSIONS[5])


@dataclass(frozen=True)
class Updated:
    """`version` is None if there was nothing new. `rechecked` is whether the older quotations could be."""

    persona: Persona
    version: str | None = None
    rechecked: bool = False
    caught: list[str] = field(default_factory=list)


def subject_of(persona: Persona) -> Subject:
    header = split_header(persona.text)[0]
    names = "".join(model.name for model in persona.mental_models)
    language = str(header.get("language") or language_of(names or persona.name))
    since = (
        f"The advisor was last updated on {persona.updated}; look for what is new." if persona.updated else ""
    )
    focus = f"{header.get('focus', '')} {since}".strip()
    kind: Kind = next((kind for kind in get_args(Kind) if kind == header.get("kind")), "person")
    return Subject(persona.name, language, kind, focus)


def unseen(sources: Sequence[SourceText], kept: KeptText) -> list[SourceText]:
    """Only the new paragraphs of a file or a git log that has grown, so that nothing is paid for twice."""
    known = {paragraph.strip() for source in kept.sources for paragraph in source.text.split("\n\n")}
    names = {source.name for source in kept.sources}
    fresh = []
    for source in sources:
        if new := [part for part in source.text.split("\n\n") if part.strip() and part.strip() not in known]:
            fresh.append(
                source.model_copy(update={"text": "\n\n".join(new)}) if source.name in names else source
            )
    return fresh


def expected_requests(
    context: DistillContext, persona: Persona, sources: Sequence[SourceText]
) -> list[Request[Any]]:
    subject = subject_of(persona)
    reading = [request for _, request in reading_requests(context, subject, sources, REFRESHED)]
    notes = filler(len(reading) * NOTES_TOKENS)
    return [*reading, context.request(subject, persona.text + notes, prompt("update"), Revision)]


def update(context: DistillContext, persona: Persona, sources: Sequence[SourceText], *, web: bool) -> Updated:
    subject, kept = subject_of(persona), kept_for(context.workspace, persona)
    research = Research(subject, {name: [] for name in REFRESHED}, kept.sources)
    investigate(context, research, sources, use_web=web)
    if research.failures:
        # Unlike a first distillation, a later update would take this material for read.
        raise next(iter(research.failures.values()))
    if not research.quoted:
        return _unchanged(context, persona, research)
    shared = f"{fence('persona', context.masker.mask(persona.text))}\n\n{fenced_notes(research)}"
    task = f"{prompt('update')}\n\n{prompt('method')}"
    research.requests.append(request := context.request(subject, shared, task, Revision))
    revision = research.quotations.checked(context.ask(request))
    if not (revision.bearings or revision.new_models or revision.latest):
        return _unchanged(context, persona, research)
    context.checkpoint(f"{research_summary(research)}\n\n{revision.summary}", "Add this to the advisor?")
    return _save(context, persona, research, revision, kept.complete)


def _unchanged(context: DistillContext, persona: Persona, research: Research) -> Updated:
    """Only real quotations, and a search that finished, can show that there is nothing new."""
    if research.quotations.caught:
        context.forget(research.requests)
    if research.failed_searches:
        raise research.failed_searches[0]
    return Updated(persona, caught=research.quotations.caught)


def _save(
    context: DistillContext, old: Persona, research: Research, revision: Revision, complete: bool
) -> Updated:
    location = PersonaFolder(context.workspace, user=old.per_user)
    words, today = research.subject.wording, str(date.today())
    # Read again, because someone may have edited the file while the model was at work.
    persona = location.read(old.slug)
    page = Page(persona)
    files = read_research(location.folder(old.slug))
    changed = {}
    if complete:
        page.change_body(lambda body: research.quotations.marked(body, terms=False))
        marked = {name: research.quotations.marked(text, terms=False) for name, text in files.items()}
        changed = {name: text for name, text in marked.items() if text != files[name]}
    for name, notes in research.notes.items():
        if notes:
            above = changed.get(name) or files.get(name) or f"# {words[name.removesuffix('.md')]}"
            added = markdown.headed(2, words["update"].format(today=today), markdown.notes(research, name))
            changed[name] = f"{above.rstrip()}\n\n{added}\n"
    _revise(page, persona, research, revision, today)
    kept = KeptText(complete=complete, sources=research.sources)
    page.set_field(HEADER_KEY, kept.digest)
    page.set_date(today)
    version = page.log_version(
        words["changelog"], words["changelog_head"], today, markdown.text(revision.summary)
    )
    keep(location, old.slug, kept)
    saved = location.save(persona.slug, page.text, changed, replace=True)
    return Updated(saved, version, complete, research.quotations.caught)


def _revise(page: Page, persona: Persona, research: Research, revision: Revision, today: str) -> None:
    words = research.subject.wording
    names = {model.name.casefold(): model.name for model in persona.mental_models}
    latest = list(revision.latest)
    for bearing in revision.bearings:
        if name := names.get(bearing.model.casefold()):
            # A contradiction goes among the limits, which a seat on a council reads.
            label = words["evidence" if bearing.effect == "reinforces" else "limits"]
            page.add_to_model(
                name, words["models"], f"**{label} ({today})**: {markdown.claim(research, bearing)}"
            )
        else:
            latest.append(bearing)
    for model in revision.new_models:
        number = page.model_count + 1
        is_due = number <= MOST_MODELS and passes_triple_test(model) and model.name.casefold() not in names
        block = markdown.model(research, number, model, tentative=False)
        if not (is_due and page.add_model(words["models"], block)):
            latest += model.evidence
    page.set_field("models_count", page.model_count)
    if latest:
        block = markdown.headed(3, f"{words['latest']} ({today})", markdown.claims(research, latest))
        page.add_to_section("timeline", words["timeline"], block)
    for standing in ("primary", "secondary"):
        cited = markdown.cited_sources(research, primary=standing == "primary")
        if new := [line for line in cited if line not in persona.section("sources")]:
            block = markdown.headed(3, f"{words[f'{standing}_sources']} ({today})", markdown.bullets(new))
            page.add_to_section("sources", words["sources"], block)
