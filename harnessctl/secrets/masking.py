"""Finds secrets and replaces them before text is sent, stored or shown. Nothing here uses the network."""

import hashlib
import os
import re
import threading
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from pydantic import BaseModel

from harnessctl.secrets.rules import Span, is_distinctive, is_placeholder, one_byte_each, own_spans

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

Model = TypeVar("Model", bound=BaseModel)

_SECRET_VARIABLE = re.compile(r"(?:^|_)(?:KEY|APIKEY|TOKEN|SECRET|PASSWORD|PASSWD|PAT)$", re.IGNORECASE)
# Ours does this job: the scanner's takes whatever stands between the armour lines, code included.
_REPLACED_RULES = {"private-key"}
# Shapes that tests and documentation are full of.
_UNCERTAIN_RULES = ("generic", "jwt", "curl", "mongodb-connection-string")

_loading = threading.Lock()
_scanners: list["Scanner"] = []


class Secret(NamedTuple):
    rule: str
    line: int
    value: str
    # Whether it is surely a credential, rather than an example or a guess from a variable's name.
    certain: bool


class Masker:
    """Thread-safe. A secret that has been found once is masked wherever it appears from then on."""

    def __init__(self, state_dir: Path) -> None:
        self._state_dir = state_dir
        self._lock = threading.Lock()
        # By the hash of a text, which is shown, quoted and fingerprinted in turn but scanned once.
        self._scanned: dict[tuple[bytes, str], list[Span]] = {}
        self._known = {
            value
            for name, setting in os.environ.items()
            if _SECRET_VARIABLE.search(name) and _is_key(value := setting.strip())
        }

    def warm_up(self) -> None:
        threading.Thread(target=_scanner, args=(self._state_dir,), daemon=True).start()

    def secrets(self, text: str, path: str = "") -> list[Secret]:
        """`path` lets rules for one type of file apply. What is found is remembered."""
        spans = _without_overlaps(span for span in self._scan(text, path) if span.rule)
        newlines = [match.start() for match in re.finditer("\n", text)] if spans else []
        return [
            Secret(rule or "", bisect_left(newlines, start) + 1, text[start:end], certain)
            for start, end, rule, certain in spans
        ]

    def mask(self, text: str) -> str:
        """Keeps the number of lines, and gives the same secret the same placeholder."""
        return self._replace(text, self._scan(text, ""))

    def mask_known(self, text: str) -> str:
        """Masks what is remembered and what our own rules find, without loading the scanner."""
        return self._replace(text, own_spans(text))

    def mask_record(self, record: Model) -> Model:
        """A copy with `mask_known` applied to every string in it."""
        return record.model_copy(update={name: self._mask_value(value) for name, value in record})

    def _mask_value(self, value: Any) -> Any:
        if type(value) is str:
            return self.mask_known(value)
        if isinstance(value, BaseModel):
            return self.mask_record(value)
        if isinstance(value, dict):
            return {key: self._mask_value(item) for key, item in value.items()}
        if type(value) in (list, tuple):
            return type(value)(map(self._mask_value, value))
        return value

    def _scan(self, text: str, path: str) -> list[Span]:
        key = hashlib.sha256(text.encode(errors="surrogatepass")).digest(), path
        if key in self._scanned:
            return self._scanned[key]
        spans = [*_scanner_spans(_scanner(self._state_dir), text, path), *own_spans(text)]
        found = {line.strip() for span in spans for line in text[span.start : span.end].split("\n")}
        with self._lock:
            self._known = self._known | set(filter(is_distinctive, found))
            self._scanned[key] = spans
        return spans

    def _replace(self, text: str, found: Iterable[Span]) -> str:
        known = [span for value in self._known for span in _occurrences(text, value)]
        pieces, position = [], 0
        for start, end in sorted(((span.start, span.end) for span in (*found, *known)), key=_widest_first):
            if end > position:
                start = max(start, position)
                pieces += [text[position:start], "\n".join(map(_placeholder, text[start:end].split("\n")))]
                position = end
        return "".join(pieces) + text[position:]


def _is_key(value: str) -> bool:
    """Whether a variable's value is worth masking everywhere: a word or a path would mangle code."""
    return not value.startswith("/") and (is_distinctive(value) or (len(value) >= 12 and not value.isalpha()))


def _placeholder(secret: str) -> str:
    # Four digits tell secrets apart, and are too few to confirm a guess at one.
    return f"[MASKED:{hashlib.sha256(secret.encode(errors='replace')).hexdigest()[:4]}]"


def _widest_first(span: tuple[int, int]) -> tuple[int, int]:
    return span[0], -span[1]


def _occurrences(text: str, value: str) -> Iterator[Span]:
    start = text.find(value)
    while start >= 0:
        yield Span(start, start + len(value), None)
        start = text.find(value, start + len(value))


def _without_overlaps(spans: Iterable[Span]) -> list[Span]:
    """One span for each secret, a certain one for choice."""
    kept: list[Span] = []
    for span in sorted(spans, key=lambda span: span.start):
        if not kept or span.start >= kept[-1].end:
            kept.append(span)
        elif span.certain and not kept[-1].certain:
            kept[-1] = span
    return kept


def _scanner(state_dir: Path) -> "Scanner":
    """One for the process. Its compiled rules are cached per user or, failing that, in `state_dir`."""
    with _loading:
        if not _scanners:
            from kingfisher_sdk import Rules, Scanner

            has_home = os.access(os.environ.get("XDG_CACHE_HOME") or os.environ.get("HOME", ""), os.W_OK)
            shared = has_home or "KF_RULE_CACHE_DIR" in os.environ
            # With no detection policy the scanner pays no heed to "ignore" comments.
            _scanners.append(Scanner(Rules(cache_dir=None if shared else state_dir / "secret-rules")))
        return _scanners[0]


def _scanner_spans(scanner: "Scanner", text: str, path: str) -> Iterator[Span]:
    from kingfisher_sdk import ScanInput

    data = one_byte_each(text)
    findings = scanner.scan(data)
    if path:  # A path can also switch rules off, so it only ever adds to the plain scan.
        findings += scanner.scan_input(ScanInput(path=path, data=data))
    for finding in findings:
        rule = finding.rule_id.split(".", 1)[-1]
        if rule in _REPLACED_RULES or not (finding.visible or re.search("secret|token|password", rule)):
            continue
        start, end = finding.location["start_offset"], finding.location["end_offset"]
        doubtful = rule.startswith(_UNCERTAIN_RULES) or is_placeholder(finding.secret)
        yield Span(start, end, rule, certain=finding.visible and not doubtful)
