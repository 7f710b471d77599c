"""Our own rules for secrets that have no vendor's prefix, and for telling examples from real ones."""

import re
from collections.abc import Iterator
from typing import NamedTuple


class Span(NamedTuple):
    """Text to mask. With no rule it is masked but not reported, like a key's later lines."""

    start: int
    end: int
    rule: str | None
    certain: bool = False


_NAME = (
    r"(?P<name>pass(?:word|wd|phrase)|_pass|_pwd|secret|token"
    r"|(?:api|access|secret|private|signing|encryption)[_-]?key)"
)
_QUOTED = re.compile(
    _NAME + r"""(?:\\?["']\]?)?(?:[ ]?:[ ]?&?\w{1,20})?[ \t]{0,40}(?::=|=>|[:=])[ \t]{0,40}[bru]?"""
    r"""(?P<quote>\\?["'])(?P<value>[^\s"'`\\+,.)][^\n"'`\\]{3,255})(?P=quote)""",
    re.IGNORECASE,
)
_UNQUOTED = re.compile(
    _NAME + r"(?P<operator>[ \t]{0,40}[:=][ \t]{0,40})"
    r"""(?P<value>[^\s"'`\\(){}\[\]<>,;|$*&=!-][^\s"'`\\(){}\[\]<>,;|]{5,255})(?=[ \t]+#|[ \t\r]*$)""",
    re.IGNORECASE | re.MULTILINE,
)
_URL = re.compile(r"""://[^\s:/@"'`]{0,128}:(?P<value>[^\s/@"'`]{3,256})@[\w\[]""")
_PEM = re.compile(
    r"-----BEGIN[ A-Z0-9]{0,30} PRIVATE KEY(?: BLOCK)?-----(?P<body>(?:(?!-----)[\s\S]){0,20000})"
)
# A leading + is left alone, because in a patch it is the line's marker.
_PEM_LINE = re.compile(
    r"(?<![\\A-Za-z0-9/])(?:[A-Za-z0-9/][A-Za-z0-9+/]{23,}={0,2}|[A-Za-z0-9/][A-Za-z0-9+/]*={1,2}(?=\W*\Z))"
    r"|(?<=\\n)[A-Za-z0-9+/]{4,}={0,2}"
)
# A hunk can show the middle of a key without the line that announces it.
_BASE64_LINE = re.compile(r"^[-+ ]?[ \t]*(?P<value>[A-Za-z0-9/][A-Za-z0-9+/]{62,75})\r?$", re.MULTILINE)
_REFERENCE = re.compile(
    r"\$[{(]|\{[\w{.\[(]|\{\}|%\(|^(?:\$[A-Za-z_]+|%\w+%?|<.*>|[*x.]+)$|\[MASKED:|://|\w\(.*\)"
)
_PLACEHOLDER = re.compile(
    r"example|sample|placeholder|dummy|change_?me|redacted|your[-_]|fake[-_]|x{6}|0{8}|123456789|abcdefgh",
    re.IGNORECASE,
)
_WORDS = re.compile(r"[A-Za-z_./: -]+")
_QUALIFIED_NAME = re.compile(
    r"[A-Za-z_]\w*\.[A-Za-z_][\w.]*|[a-z0-9]*(?:_[a-z0-9]+)+|[A-Z0-9]*(?:_[A-Z0-9]+)+"
)


def is_placeholder(value: str) -> bool:
    return bool(_PLACEHOLDER.search(value)) or len(set(value)) < 6


def is_distinctive(value: str) -> bool:
    """Whether the same text anywhere else is surely this secret, not an ordinary word or number."""
    if len(value) < 8 or value.isdigit():
        return False
    return len(value) >= 24 or not (_WORDS.fullmatch(value) or _QUALIFIED_NAME.fullmatch(value))


def own_spans(text: str) -> Iterator[Span]:
    for match in _QUOTED.finditer(text):
        if _is_literal_secret(match["name"], match["value"]):
            yield Span(*match.span("value"), "password-assignment")
    for match in _UNQUOTED.finditer(text):
        name, value = match["name"], match["value"]
        # Without quotes the value may be a variable, unless the line is in the style of an env file.
        env_style = name.isupper() and match["operator"] == "="
        has_digit = any(map(str.isdigit, value))
        is_literal = env_style or (has_digit and len(value) >= 7 and not value.isdigit())
        if is_literal and not _QUALIFIED_NAME.fullmatch(value) and _is_literal_secret(name, value):
            yield Span(*match.span("value"), "password-assignment")
    for match in _URL.finditer(text):
        if not _REFERENCE.search(match["value"]):
            yield Span(*match.span("value"), "url-credentials")
    yield from _private_keys(text)


def _is_literal_secret(name: str, value: str) -> bool:
    word = name.lower().strip("_")
    if _REFERENCE.search(value) or re.fullmatch(rf"[a-z_. -]*{word}\d?(?:[_. -][a-z_. -]*)?", value.lower()):
        return False  # A template, or a label or field name such as "Enter your password".
    if word.startswith("p"):
        return " " not in value or bool(re.fullmatch(r"[\w !-]+", value))
    if word.startswith("secret") and len(value) >= 12 and not value.isupper():
        return " " not in value
    # Parsers and the like have tokens and keys too.
    return " " not in value and value.isascii() and is_distinctive(value) and not _WORDS.fullmatch(value)


def _private_keys(text: str) -> Iterator[Span]:
    # Only the encoded lines are masked, so that code between two armour lines stays in sight.
    for block in _PEM.finditer(text):
        lines = [line for line in _PEM_LINE.finditer(text, *block.span("body")) if _is_encoded(line[0])]
        if lines and len(lines[0][0]) >= 24:
            yield Span(*lines[0].span(), "private-key", certain=sum(len(line[0]) for line in lines) >= 64)
            yield from (Span(*line.span(), None) for line in lines[1:])
    for line in _BASE64_LINE.finditer(text):
        if _is_encoded(value := line["value"]) and any(map(str.isdigit, value)) and value.count("/") < 6:
            yield Span(*line.span("value"), None)


def _is_encoded(run: str) -> bool:
    return run.endswith("=") or not (run.islower() or run.isupper() or run.isdigit())
