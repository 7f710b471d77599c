"""Finds secrets and replaces them before text is sent, stored or shown. Nothing here uses the network."""

import hashlib
import os
import re
import shlex
import threading
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from harnessctl.secrets.credential_files import credential_spans, is_credential_file
from harnessctl.secrets.scanner import load_scanner, scanner_spans
from harnessctl.secrets.values import (
    SHORTEST_DISTINCTIVE,
    Span,
    is_distinctive,
    is_placeholder,
    is_secret_name,
)

Record = TypeVar("Record")

_SECRET_VARIABLE = re.compile(r"_(?:KEY|PAT)$", re.IGNORECASE)
# Build tools put these variables in what they serve to browsers.
_PUBLIC_NAME = re.compile(r"(?:\b(?:\w+_)?PUBLIC|\b(?:VITE|REACT_APP|VUE_APP|GATSBY))_\w+\W+\Z")
# Google's keys for servers and for clients look alike, so only the surroundings tell.
_GOOGLE_CLIENT = re.compile(
    r"firebase|authDomain|google-?service|current_key|android|maps|\.html?$|\.plist$", re.IGNORECASE
)
_NEARBY = 400
_SEARCHED_IN_TURN = 300


class Secret(NamedTuple):
    rule: str
    line: int
    # A private key has several lines.
    value: str
    # Whether it is surely a credential, rather than a guess from a variable's name.
    certain: bool


class Masker:
    """Thread-safe. A secret that has been found once is masked wherever it appears from then on."""

    def __init__(self, state_dir: Path | None = None) -> None:
        self._state_dir = state_dir
        self._lock = threading.Lock()
        # By the hash of a text, which is shown, quoted and fingerprinted in turn but scanned once.
        self._scanned: dict[tuple[bytes, str], list[Span]] = {}
        self._known = frozenset(
            value
            for name, setting in os.environ.items()
            if (is_secret_name(name) or _SECRET_VARIABLE.search(name)) and _is_key(value := setting.strip())
        )

    def warm_up(self) -> None:
        threading.Thread(target=load_scanner, args=(self._state_dir,), daemon=True).start()

    def secrets(self, text: str, path: str = "") -> list[Secret]:
        """What is worth reporting: not placeholders, nor keys that are public by design."""
        spans = self._scan(text, path)
        spans = _without_overlaps(span for span in spans if span.rule and not _is_public(span, text, path))
        newlines = [match.start() for match in re.finditer("\n", text)] if spans else []
        found: list[Secret] = []
        for start, end, rule, certain, continues in spans:
            if continues and found:
                found[-1] = found[-1]._replace(value=f"{found[-1].value}\n{text[start:end]}")
            else:
                found.append(Secret(rule or "", bisect_left(newlines, start) + 1, text[start:end], certain))
        return [
            secret for secret in found if secret.rule == "private-key" or not is_placeholder(secret.value)
        ]

    def mask(self, text: str, path: str = "") -> str:
        """Keeps the number of lines, and gives the same secret the same placeholder.

        Give the `path` of a file's text: in a credential file, only names, comments and plain settings stay.
        """
        return self._replace(text, self._scan(text, path))

    def mask_known(self, text: str) -> str:
        """Masks what is remembered and what our own rules find, without loading the scanner."""
        return self._replace(text, _by_our_rules(text, ""))

    def mask_command(self, arguments: Sequence[str]) -> str:
        """A command line as a shell would take it. An argument's bounds show where a secret ends."""
        self._scan(shlex.join(arguments), "")
        masked = []
        for before, argument in zip(["", *arguments], arguments, strict=False):
            name, equals, value = argument.partition("=")
            if before.startswith("-") and is_secret_name(before) and not argument.startswith("-"):
                argument = placeholder(argument)
            elif value and " " not in name and is_secret_name(name):
                argument = name + equals + placeholder(value)
            masked.append(self.mask(argument))
        return self.mask(shlex.join(masked))

    def mask_record(self, record: Record) -> Record:
        return mask_strings(record, self.mask)

    def _scan(self, text: str, path: str) -> list[Span]:
        key = hashlib.sha256(text.encode(errors="surrogatepass")).digest(), path
        if key in self._scanned:
            return self._scanned[key]
        spans = [*scanner_spans(load_scanner(self._state_dir), text, path), *_by_our_rules(text, path)]
        found = {
            line.strip() for span in spans if span.rule for line in text[span.start : span.end].split("\n")
        }
        with self._lock:
            self._known = self._known.union(filter(is_distinctive, found)) if found else self._known
            self._scanned[key] = spans
        return spans

    def _replace(self, text: str, found: Iterable[Span]) -> str:
        known = _occurrences(text, self._known)
        pieces, position = [], 0
        for start, end in sorted(((span.start, span.end) for span in (*found, *known)), key=_widest_first):
            if end > position:
                start = max(start, position)
                pieces += [text[position:start], "\n".join(map(placeholder, text[start:end].split("\n")))]
                position = end
        return "".join(pieces) + text[position:]


def _by_our_rules(text: str, path: str) -> list[Span]:
    # Their patterns are slow to compile, and `gate` and a replay seldom mask anything.
    from harnessctl.secrets.names import named_spans
    from harnessctl.secrets.shapes import shaped_spans

    in_settings = credential_spans(text) if is_credential_file(path) else ()
    return [*shaped_spans(text), *in_settings, *named_spans(text, path)]


def mask_strings(record: Record, mask: Callable[[str], str]) -> Record:
    """A copy of a model or a JSON value, with `mask` applied to every string in it."""
    masked: Any = record
    if type(masked) is str:
        masked = masked and mask(masked)
    elif hasattr(masked, "model_copy"):  # An error message should not wait for pydantic.
        masked = masked.model_copy(update={name: mask_strings(value, mask) for name, value in masked})
    elif isinstance(masked, dict):
        masked = {key: mask_strings(item, mask) for key, item in masked.items()}
    elif type(masked) in (list, tuple):
        masked = type(masked)(mask_strings(item, mask) for item in masked)
    return masked  # type: ignore[no-any-return]


def _is_key(value: str) -> bool:
    """Whether a variable's value is worth masking everywhere: a word or a path would mangle code."""
    return not value.startswith("/") and (is_distinctive(value) or (len(value) >= 12 and not value.isalpha()))


def _is_public(span: Span, text: str, path: str) -> bool:
    """A vendor's secret key is no less secret under a public name."""
    before = text[max(span.start - _NEARBY, 0) : span.start]
    if text.startswith("AIza", span.start):
        around = f"{before}{text[span.end : span.end + _NEARBY]}\n{path}"
        return bool(_PUBLIC_NAME.search(before) or _GOOGLE_CLIENT.search(around))
    is_guess = not span.certain or span.rule == "credential-setting"
    return is_guess and bool(_PUBLIC_NAME.search(before) or text.startswith(("pk_", "phc_"), span.start))


def placeholder(secret: str) -> str:
    # Four digits tell secrets apart, and are too few to confirm a guess at one.
    return f"[MASKED:{hashlib.sha256(secret.encode(errors='replace')).hexdigest()[:4]}]"


def _widest_first(span: tuple[int, int]) -> tuple[int, int]:
    return span[0], -span[1]


def _occurrences(text: str, values: frozenset[str]) -> Iterator[Span]:
    if len(values) <= _SEARCHED_IN_TURN:
        for value in values:
            start = text.find(value)
            while start >= 0:
                yield Span(start, start + len(value))
                start = text.find(value, start + len(value))
        return
    # A file of seed data can hold thousands, so the text is then walked once.
    lengths = _lengths_by_start(values)
    for start in range(len(text)):
        for length in lengths.get(text[start : start + SHORTEST_DISTINCTIVE], ()):
            if text[start : start + length] in values:
                yield Span(start, start + length)


@lru_cache(maxsize=1)
def _lengths_by_start(values: frozenset[str]) -> dict[str, set[int]]:
    lengths: dict[str, set[int]] = {}
    for value in values:
        lengths.setdefault(value[:SHORTEST_DISTINCTIVE], set()).add(len(value))
    return lengths


def _without_overlaps(spans: Iterable[Span]) -> list[Span]:
    """One span for each secret, a certain one for choice."""
    kept: list[Span] = []
    for span in sorted(spans, key=lambda span: span.start):
        if not kept or span.start >= kept[-1].end:
            kept.append(span)
        elif span.certain and not kept[-1].certain:
            kept[-1] = span
    return kept
