"""Checking every quotation against the source text."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any, TypeVar

from pydantic import BaseModel

from harnessctl.personas.distilling.replies import MAX_QUOTE_CHARACTERS, Claim, Note
from harnessctl.personas.distilling.sources import SourceText

ReplyT = TypeVar("ReplyT", bound=BaseModel)
# Fewer words than this are a term: they prove nothing as evidence, and are no saying to paraphrase.
SHORTEST_QUOTE = 3

_UNSPACED = "\u3040-\u30fa\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+|[=<>+%]|!(?==)")
_LAYOUT = re.compile(r"^[ \t>]+|(?<=[^\W\d])[-\u00ad‐](?:[ \t]*\n[ \t]*)?(?=[^\W\d])", re.MULTILINE)
_QUOTED = re.compile(
    r"```[\s\S]*?```|`[^`\n]+`|"
    r'“[^“”\n]+”|„[^„“”\n]+[“”]|"[^"\n]+"|「[^「」\n]+」|『[^『』\n]+』|«[^«»\n]+»'
    r"|(?<![a-zA-Z0-9])['‘](?=[^\s\d])(?:[^'‘’\n]|(?<=\w)['’](?=[a-z]))+['’](?![a-zA-Z0-9])"
)


def words(text: str) -> list[str]:
    """Case, punctuation, emphasis and line breaks do not count; words and their order do."""
    return _WORD.findall(_LAYOUT.sub("", unicodedata.normalize("NFKC", text)).casefold())


class Quotations:
    """`caught` collects the quotations that were not found."""

    def __init__(self, paraphrase: str) -> None:
        self.word_count = 0
        self.caught: list[str] = []
        self._paraphrase = paraphrase
        self._texts_by_word: dict[str, list[tuple[SourceText, str]]] = {}
        self._found: dict[str, SourceText | None] = {}

    def include(self, sources: Sequence[SourceText]) -> None:
        for source in sources:
            run = _run(source.text)
            self.word_count += run.count(" ") - 1
            text = (source, run)
            for word in set(run.split()):
                self._texts_by_word.setdefault(word, []).append(text)
        self._found.clear()

    def source_of(self, quote: str) -> SourceText | None:
        if quote not in self._found:
            run = _run(quote)
            # Only the sources that have its rarest word are searched.
            texts = min((self._texts_by_word.get(word, []) for word in run.split()), key=len, default=[])
            self._found[quote] = next((source for source, text in texts if run in text), None)
        return self._found[quote]

    def checked(self, reply: ReplyT) -> ReplyT:
        """A copy without the claims that rest on no real passage, and with no false quotation in prose."""
        fields = {name: self._checked(value) for name, value in reply if name != "quote"}
        return reply.model_copy(update=fields)

    def marked(self, prose: str, *, terms: bool = True) -> str:
        """Takes the quotation marks off what is not in the sources, and calls it a paraphrase. Code stays."""

        def judge(match: re.Match[str]) -> str:
            inside = match[0][1:-1]
            if match[0][0] == "`" or self.source_of(inside):
                return match[0]
            if len(words(inside)) < SHORTEST_QUOTE:
                return inside if terms else match[0]
            self._catch(inside)
            return f"{_QUOTED.sub(judge, inside)} {self._paraphrase}"

        return _QUOTED.sub(judge, prose)

    def _checked(self, value: Any) -> Any:
        if isinstance(value, str):
            return self.marked(" ".join(value.split()))
        if isinstance(value, list):
            return [self._checked(item) for item in value if item and self._is_grounded(item)]
        return self.checked(value) if isinstance(value, BaseModel) else value

    def _is_grounded(self, item: object) -> bool:
        if not isinstance(item, Claim):
            return True
        if not item.quote.strip():
            return isinstance(item, Note) and item.standing == "inference"
        if not self.source_of(item.quote):
            self._catch(item.quote)
            return False
        return len(words(item.quote)) >= SHORTEST_QUOTE

    def _catch(self, quote: str) -> None:
        if quote not in self.caught:
            self.caught.append(quote)


def excerpt(quote: str) -> str:
    """Short enough that a persona never republishes its sources."""
    quote = " ".join(quote.split())
    if len(quote) <= MAX_QUOTE_CHARACTERS:
        return quote
    start = quote[:MAX_QUOTE_CHARACTERS]
    return f"{start.rpartition(' ')[0] or start}…"


def _run(text: str) -> str:
    return f" {' '.join(words(text))} "
