"""What a value looks like: generated, made of words, a placeholder, or a reference to a secret."""

import re
from typing import NamedTuple

PASSWORD_NAME = re.compile(
    r"(?:pass(?:word|wd|phrase|code)|(?:[_-]|require|store|key)pass|(?:[_-]|bind|root)pwd?|masterauth"
    r"|securestring)\d?$|^identified "
)
TOKEN_NAME = re.compile(
    r"(?:secret|token|(?:api|access|secret|private|signing|encryption)[_-]?key|psk)\d?$|^pwd?$"
)


class Span(NamedTuple):
    """Text to mask. With no rule it is masked where it stands, and is neither reported nor remembered."""

    start: int
    end: int
    rule: str | None = None
    certain: bool = False
    # A later line of the secret that the span before this one begins.
    continues: bool = False


SHORTEST_DISTINCTIVE = 8
MASK = re.compile(r"\[MASKED:[0-9a-f]{4}\]")
_REFERENCE = re.compile(
    r"\$\{|^\$\(|\{\{|\[MASKED:|://|^(?:\$(?:env:)?[A-Za-z_]+|\$[A-Z_\d]+|%\w+%?|<.*>|@[\w.]+@|[*x.]+)$"
)
# A generated password can hold these too.
_EXPRESSION = re.compile(r"\$\(|\{[^{}]*\}|\{%|%[({]|<%|\w\(.{0,200}\)")
_EXAMPLE = re.compile(
    r"example|sample|placeholder|dummy|(?:change|replace)[-_]?(?:me|it|this)|redacted|your[-_ ]|fake[-_]"
    r"|[-_]here$|x{6}|0{8}|123456789|abcdefgh",
    re.IGNORECASE,
)
_WORDS = re.compile(r"[A-Za-z_./: -]+")
_QUALIFIED_NAME = re.compile(
    r"[A-Za-z_]\w*\.[A-Za-z_][\w.]*|[a-z0-9.]*(?:[_/-][a-z0-9.]+)+|[A-Z0-9]*(?:_[A-Z0-9]+)+"
    r"|\d{4}-\d\d-\d\dT[\d:.+Z-]+|[a-z.-]+:\d{2,5}"
)
_HEX = re.compile(r"(?<![a-z\d])(?:[a-f\d]{20,}|[a-f\d]{8}(?:-[a-f\d]{4}){4})", re.IGNORECASE)
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_PRONOUNCEABLE = re.compile(r"(?=.*[aeiouy])(?!.*(?:[^aeiouy]{5}|q[^ul]))[a-z]{3,}", re.IGNORECASE)


def is_reference(value: str) -> bool:
    """A variable, a template or an address, which says where the secret is kept."""
    return bool(_REFERENCE.search(value) or (_EXPRESSION.search(value) and not is_generated(value)))


def is_placeholder(value: str) -> bool:
    return bool(_EXAMPLE.search(value)) or len(set(value)) < 6


def is_instruction(value: str) -> bool:
    """A placeholder made of words alone, such as YOUR_API_KEY: there is nothing in it to hide."""
    if value.lower() in ("pass", "password"):
        return True
    return bool(_EXAMPLE.search(value) and _WORDS.fullmatch(value)) and not is_generated(value)


def is_generated(value: str) -> bool:
    """Whether a machine made it up: it is hexadecimal, or less than half of it reads as words."""
    if _HEX.search(value):
        return True
    pieces = _PIECE.findall(value)
    odd = [piece for piece in pieces if not _PRONOUNCEABLE.fullmatch(piece)]
    return sum(map(str.isalpha, odd)) >= 4 and 2 * sum(map(len, odd)) > sum(map(len, pieces))


def has_every_class(value: str) -> bool:
    return any(map(str.isdigit, value)) and value.lower() != value != value.upper()


def is_unlike_a_name(value: str) -> bool:
    """Whether it could not pass for a word, a number, a path or a variable."""
    if len(value) < 7 or not value.isascii() or " " in value:
        return False
    if len(value) >= 16 and is_generated(value):
        return True
    return any(map(str.isdigit, value)) and any(map(str.isalpha, value)) and not _is_name(value)


def is_distinctive(value: str) -> bool:
    """Whether the same text anywhere else is surely this secret, not an ordinary word, number or code."""
    if len(value) < SHORTEST_DISTINCTIVE or value.isdigit() or " " in value:
        return False
    return not _is_name(value) or (len(value) >= 16 and is_generated(value))


def _is_name(value: str) -> bool:
    return bool(_WORDS.fullmatch(value) or _QUALIFIED_NAME.fullmatch(value))


def one_byte_each(text: str) -> bytes:
    """The text as ASCII, with the same offsets. A NUL becomes a space, or it would pass for UTF-16."""
    return text.encode("ascii", errors="replace").replace(b"\0", b" ")


def is_secret_name(name: str) -> bool:
    return bool(PASSWORD_NAME.search(name.lower()) or TOKEN_NAME.search(name.lower()))
