"""A draft as the text of `persona.md`."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from harnessctl.personas.distilling import markdown
from harnessctl.personas.distilling.drafts import Draft
from harnessctl.personas.distilling.kept_text import HEADER_KEY
from harnessctl.personas.distilling.markdown import bullets, claims, headed, numbered, text
from harnessctl.personas.distilling.researching import Research
from harnessctl.personas.header import SCHEMA_VERSION
from harnessctl.records.text import one_line


@dataclass(frozen=True)
class Provenance:
    """How the persona was made. A page that goes to a model has none, so that its request replays."""

    today: str
    models: Sequence[str] = ()
    digest: str = ""
    unread: int = 0
    failed_trials: Sequence[str] = ()


def render_page(research: Research, draft: Draft, provenance: Provenance | None = None) -> str:
    words, portrait = research.subject.wording, draft.portrait
    is_topic = research.subject.kind == "topic"
    models = [
        markdown.model(research, number, model, tentative=draft.thin)
        for number, model in enumerate(portrait.models, 1)
    ]
    steps = (words["step_1"], words["step_2"], bullets(map(text, portrait.inquiries)), words["step_3"])
    style = bullets(f"**{words[name]}**: {text(habit)}" for name, habit in portrait.expression if habit)
    parts = [
        _header(research, draft, provenance) if provenance else "",
        f"# {text(research.subject.name)}",
        f"> {words['notice'].format(models=text(', '.join(provenance.models)))}" if provenance else "",
        f"> {words['thin']}" if draft.thin else "",
        "" if is_topic else headed(2, words["rules"], words["rules_text"]),
        headed(2, words["protocol"], *steps),
        headed(2, words["overview" if is_topic else "identity"], text(portrait.identity)),
        headed(2, words["models"], *models),
        headed(2, words["heuristics"], numbered(markdown.claim(research, h) for h in portrait.heuristics)),
        headed(2, words["schools"], claims(research, portrait.schools)) if is_topic else "",
        headed(2, words["expression"], style),
        headed(2, words["timeline"], claims(research, portrait.timeline)),
        headed(
            2,
            words["values"],
            headed(3, words["pursues"], claims(research, portrait.values)),
            headed(3, words["rejects"], claims(research, portrait.anti_patterns)),
        ),
        headed(2, words["tensions"], claims(research, portrait.tensions)),
        headed(2, words["lineage"], claims(research, portrait.lineage)),
        headed(2, words["boundaries"], bullets(_boundaries(research, draft, provenance))),
        headed(2, words["changelog"], _first_version(words, provenance) if provenance else ""),
        headed(
            2,
            words["sources"],
            headed(3, words["primary_sources"], bullets(markdown.cited_sources(research, primary=True))),
            headed(3, words["secondary_sources"], bullets(markdown.cited_sources(research, primary=False))),
        ),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _header(research: Research, draft: Draft, provenance: Provenance) -> str:
    subject, portrait = research.subject, draft.portrait
    fields = {
        "schema_version": SCHEMA_VERSION,
        "name": subject.name,
        "aliases": [one_line(alias, 80) for alias in portrait.aliases[:10]],
        "domain": [one_line(domain, 80) for domain in portrait.domains[:10]],
        "summary": one_line(portrait.summary, 300),
        "topics": [one_line(topic, 120) for topic in portrait.topics[:6]],
        "kind": subject.kind,
        "focus": one_line(subject.focus, 1000),
        "language": subject.language,
        "models_count": len(portrait.models),
        "last_updated": provenance.today,
        HEADER_KEY: provenance.digest,
    }
    lines = [f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in fields.items()]
    return "\n".join(["---", *lines, "---"])


def _first_version(words: dict[str, str], provenance: Provenance) -> str:
    return f"{words['changelog_head']}\n| 1.0 | {provenance.today} | {words['first_version']} |"


def _boundaries(research: Research, draft: Draft, provenance: Provenance | None) -> list[str]:
    words = research.subject.wording
    limits = [*map(text, draft.portrait.boundaries), words["always"]]
    if draft.thin:
        limits.append(
            words["thin_limit"].format(words=research.quotations.word_count, count=len(research.quoted))
        )
    if research.subject.kind == "self":
        limits.append(words["self_limit"])
    if missing := [words[name.removesuffix(".md")] for name in research.missing]:
        limits.append(words["missing_limit"].format(names=", ".join(missing)))
    if provenance:
        limits += [words["unread_limit"].format(count=provenance.unread)] if provenance.unread else []
        if provenance.failed_trials:
            limits.append(words["weak_limit"].format(names=", ".join(provenance.failed_trials)))
        limits.append(words["researched"].format(today=provenance.today))
    return limits
