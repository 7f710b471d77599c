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


_KEY_NAMES = "|".join(
    f"{kind}[_-]?key" for kind in ("api", "access", "secret", "private", "signing", "encryption")
)
_NAME = re.compile(f"password|passwd|passphrase|_pass\\b|_pwd|{_KEY_NAMES}|secret|token".encode())
_QUOTED = re.compile(
    r"""(?:\\?["']\]?)?(?:[ ]?:[ ]?&?\w{1,20})?[ \t]{0,40}(?::=|=>|[:=])[ \t]{0,40}[bru]?"""
    r"""(?P<quote>\\?["'])(?P<value>[^\s"'`\\+,.)][^\n"'`\\]{3,255}+)(?P=quote)"""
)
_UNQUOTED = re.compile(
    r"(?P<operator>[ \t]{0,40}[:=][ \t]{0,40})"
    r"""(?P<value>[^\s"'`\\(){}\[\]<>,;|$*&=!-][^\s"'`\\(){}\[\]<>,;|]{5,255}+)(?=[ \t]+#|[ \t\r]*$)""",
    re.MULTILINE,
)
_URL = re.compile(r"""://[^\s:/@"'`]{0,128}:(?P<value>[^\s/@"'`]{3,256})@[\w\[]""")
# The scanner reports an AWS key only beside its other half, and the others only at their exact length.
_AWS_KEY = re.compile(r"A[KS]IA(?<![A-Za-z0-9+/]A[KS]IA)[A-Z0-9]{16}(?![A-Za-z0-9])")
_PREFIXED_KEY = re.compile(r"(?:sk-ant-|sk-proj-|gh[pousr]_|github_pat_|glpat-|xox[abp]-)[A-Za-z0-9_-]{20,}")
_PEM_START = re.compile(
    r"-----BEGIN[ A-Z0-9]{0,30} PRIVATE KEY(?: BLOCK)?-----(?:\W{1,9}[A-Z][\w-]{3,9}: .{1,80}){0,3}"
)
# Between a key's lines come line breaks, quotes and a patch's markers, but no words.
_GAP = r"(?:\\[nr]|[^A-Za-z0-9/]){0,80}+"
_PEM_LINE = re.compile(
    rf"{_GAP}(?P<value>[A-Za-z0-9+/]{{40,}}+={{0,2}}|(?!END )[A-Za-z0-9+/]++={{0,2}}(?={_GAP}END ))"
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


def one_byte_each(text: str) -> bytes:
    """The text as ASCII, with the same offsets. A NUL becomes a space, or it would pass for UTF-16."""
    return text.encode("ascii", errors="replace").replace(b"\0", b" ")


def own_spans(text: str) -> Iterator[Span]:
    # Searching lower-case bytes is many times faster than a pattern that ignores case.
    for found in _NAME.finditer(one_byte_each(text).lower()):
        name = text[found.start() : found.end()]
        match = _QUOTED.match(text, found.end()) or _unquoted_literal(name, text, found.end())
        if match and _is_literal_secret(name, match["value"]):
            yield Span(*match.span("value"), "password-assignment")
    for match in _URL.finditer(text):
        if not _REFERENCE.search(match["value"]):
            yield Span(*match.span("value"), "url-credentials")
    for match in _AWS_KEY.finditer(text):
        yield Span(*match.span(), "aws-access-token", certain=not is_placeholder(match[0]))
    for match in _PREFIXED_KEY.finditer(text):
        if _is_encoded(match[0]):
            yield Span(*match.span(), "key-prefix")
    yield from _private_keys(text)


def _unquoted_literal(name: str, text: str, position: int) -> re.Match[str] | None:
    """Without quotes a value may be a variable, unless it has a digit or looks like an env file's."""
    match = _UNQUOTED.match(text, position)
    if match is None or _QUALIFIED_NAME.fullmatch(value := match["value"]):
        return None
    env_style = name.isupper() and match["operator"] == "="
    has_digit = len(value) >= 7 and any(map(str.isdigit, value)) and not value.isdigit()
    return match if env_style or has_digit else None


def _is_literal_secret(name: str, value: str) -> bool:
    word = name.lower().strip("_")
    if _REFERENCE.search(value) or re.fullmatch(rf"[a-z_. -]*{word}\d?(?:[_. -][a-z_. -]*)?", value.lower()):
        return False  # A template, or a label or field name such as "Enter your password".
    if word.startswith(("pass", "pwd")):
        return " " not in value or bool(re.fullmatch(r"[\w !-]+", value))
    if word.startswith("secret") and len(value) >= 12 and not value.isupper():
        return " " not in value
    # Parsers and the like have tokens and keys too.
    return " " not in value and value.isascii() and is_distinctive(value) and not _WORDS.fullmatch(value)


def _private_keys(text: str) -> Iterator[Span]:
    # Only the encoded lines are masked, so that code between two armour lines stays in sight.
    for start in _PEM_START.finditer(text):
        lines, position = [], start.end()
        while line := _PEM_LINE.match(text, position):
            lines.append(line.span("value"))
            position = line.end()
        body = "".join(text[first:last] for first, last in lines)
        if len(body) >= 40:
            yield Span(*lines[0], "private-key", certain=len(body) >= 64 and len(set(body)) >= 24)
            yield from (Span(*line, None) for line in lines[1:])
    for line in _BASE64_LINE.finditer(text):
        if _is_encoded(line["value"]) and line["value"].count("/") < 6:
            yield Span(*line.span("value"), None)


def _is_encoded(run: str) -> bool:
    return any(map(str.isdigit, run)) and not (run.islower() or run.isupper() or run.isdigit())
