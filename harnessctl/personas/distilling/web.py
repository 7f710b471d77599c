"""Finding sources on the web, within the source policy."""

from collections.abc import Sequence
from functools import partial
from urllib.parse import unquote

from harnessctl.engines.interface import Unanswered
from harnessctl.engines.parallel import attempts
from harnessctl.personas.distilling.context import DistillContext, prompt
from harnessctl.personas.distilling.replies import Schools
from harnessctl.personas.distilling.sources import SourceText, masked
from harnessctl.personas.distilling.subject import Subject
from harnessctl.personas.research import DIMENSIONS

CORE = DIMENSIONS[:3]
# Retellings and collections of unsourced sayings.
BANNED_DOMAINS = (
    "zhihu.com",
    "weixin.qq.com",
    "baike.baidu.com",
    "zhidao.baidu.com",
    "azquotes.com",
    "brainyquote.com",
    "goodreads.com",
    "quotefancy.com",
)
_USES = 5
_MAX_SCHOOLS = 5


def search(
    context: DistillContext, subject: Subject, dimensions: Sequence[str]
) -> tuple[list[SourceText], list[Unanswered]]:
    """The pages, and what went wrong. A search is told the subject and focus, and nothing from local files.

    The searcher's own account is thrown away, because it could retell a banned page.
    """
    leads = [(f"{prompt('search')}\n\n{brief(name)}", name in CORE) for name in dimensions]
    if subject.kind == "topic" and set(CORE) <= set(dimensions):
        schools = context.ask(context.request(subject, "", prompt("schools"), Schools)).schools
        leads = [(f"{prompt('search')}\n\nThe school: {name}", True) for name in schools[:_MAX_SCHOOLS]]
    pages: dict[str, SourceText] = {}
    problems = []
    for outcome in attempts([partial(_follow, context, subject, *lead) for lead in leads]):
        if isinstance(outcome, Unanswered):
            problems.append(outcome)
            continue
        for page in outcome:
            if page.name not in pages or len(page.text) > len(pages[page.name].text):
                pages[page.name] = page
    if len(problems) == len(leads):
        raise problems[0]
    return masked(list(pages.values()), context.masker), problems


def brief(dimension: str) -> str:
    return prompt(dimension.removesuffix(".md"))


def is_banned(url: str) -> bool:
    """Anywhere in the address, so that an archive's copy of a banned page is banned too."""
    pieces = unquote(url).lower().replace("=", "/").replace("@", "/").replace(":", "/").split("/")
    return any(
        f".{piece.rstrip('.')}".endswith(f".{domain}") for piece in pieces for domain in BANNED_DOMAINS
    )


def _follow(context: DistillContext, subject: Subject, task: str, is_core: bool) -> list[SourceText]:
    try:
        if (pages := _pages(context, subject, task)) or not is_core:
            return pages
    except Unanswered:
        if not is_core:
            raise
    return _pages(context, subject, f"{task}\n\n{prompt('search-again')}")


def _pages(context: DistillContext, subject: Subject, task: str) -> list[SourceText]:
    choice, system = context.choice, context.system(subject)
    with context.asking():
        found = context.session.research(
            "search", choice, system, task, blocked_domains=BANNED_DOMAINS, max_uses=_USES
        )
    return [
        SourceText(name=source.url, text=source.text, searched=True)
        for source in found.sources
        if source.text.strip() and not is_banned(source.url)
    ]
