"""Secrets that are known by their own shape, where the scanner's rules fall short."""

import re
from collections.abc import Iterator

from harnessctl.secrets.values import Span, has_every_class, is_generated, is_instruction, is_reference

_URL = re.compile(r"""://[^\s:/@"'`]{0,128}:(?P<value>[^\s/"'`,]{3,256})@(?P<host>[\w\[])""")
# As JDBC has it.
_URL_PARAMETER = re.compile(
    r"""://(?P<host>\w)[^\s"'`]{0,512}?[?&;](?i:password)=(?P<value>[^\s"'`&;<\\]{16,256})"""
)
# A host that others can reach, unlike a container's name or one that is kept for examples.
_REAL_HOST = re.compile(
    r"(?!127\.|0\.|localhost\.|host\.docker\.)"
    r"(?![\w.-]*(?:example|\.(?:local|localhost|test|invalid)(?![\w.-])))[\w-]+\.[\w-]",
    re.IGNORECASE,
)
# A variable's name can look random.
_TEMPLATE = re.compile(r"\$+\w+|[#%$]*[{(].*[})]s?")
_URL_TOKEN = re.compile(r"://(?P<value>[\w-]{20,256})(?::[\w-]*)?@")
_DATA_SOURCE = re.compile(r"""["'=]\w{1,64}:(?P<value>[^\s/"'`]{3,256})@(?P<host>tcp|unix)\(""")
# The scanner reports an AWS key only beside its other half, and the others only at their exact length.
_AWS_KEY = re.compile(r"A[KS]IA(?<![A-Za-z0-9+/]A[KS]IA)[A-Z0-9]{16}(?![A-Za-z0-9])")
_PREFIXED_KEY = re.compile(r"(?:sk-ant-|sk-proj-|gh[pousr]_|github_pat_|glpat-|xox[abp]-)[A-Za-z0-9_-]{20,}")
_PEM_START = re.compile(
    r"-----BEGIN[ A-Z0-9]{0,30} PRIVATE KEY(?: BLOCK)?-----(?:\W{1,9}[A-Z][\w-]{3,9}: .{1,80}){0,3}"
)
# Between a key's lines come line breaks, quotes and a patch's markers, but no words.
_GAP = r"(?>(?:\\[nr]|[^A-Za-z0-9/]){0,80})"
_PEM_LINE = re.compile(
    rf"{_GAP}(?P<value>[A-Za-z0-9+/]{{40,}}+={{0,2}}|(?!END )[A-Za-z0-9+/]++={{0,2}}(?={_GAP}END ))"
)
# A hunk can show the middle of a key without the line that announces it.
_BASE64_LINE = re.compile(r"^[-+ ]?[ \t]*(?P<value>[A-Za-z0-9/][A-Za-z0-9+/]{62,75})\r?$", re.MULTILINE)
# A word that stands alone, so not part of a path, an address or Base64.
_LONG_WORD = re.compile(r"""[\s"'`=>(,](?P<value>[A-Za-z0-9]{20,62}+)(?![\w+/=-]|\.\w)""")


def shaped_spans(text: str) -> Iterator[Span]:
    for match in (*_URL.finditer(text), *_URL_PARAMETER.finditer(text), *_DATA_SOURCE.finditer(text)):
        if not (is_reference(match["value"]) or is_instruction(match["value"])):
            value = match["value"]
            is_random = len(value) >= 16 and is_generated(value) and not _TEMPLATE.fullmatch(value)
            certain = is_random and bool(_REAL_HOST.match(text, match.start("host")))
            yield Span(*match.span("value"), "url-credentials", certain)
    for match in _URL_TOKEN.finditer(text):
        if is_generated(match["value"]):
            yield Span(*match.span("value"))
    for match in _AWS_KEY.finditer(text):
        yield Span(*match.span(), "aws-access-token", certain=True)
    for match in _PREFIXED_KEY.finditer(text):
        if has_every_class(match[0]):
            yield Span(*match.span(), "key-prefix")
    yield from _private_keys(text)
    # Whatever its name, a reviewer learns nothing from the letters of a random word.
    for match in (*_BASE64_LINE.finditer(text), *_LONG_WORD.finditer(text)):
        if has_every_class(match["value"]) and is_generated(match["value"]):
            yield Span(*match.span("value"))


def _private_keys(text: str) -> Iterator[Span]:
    # Only the encoded lines are masked, so that code between two armour lines stays in sight.
    for start in _PEM_START.finditer(text):
        lines, position = [], start.end()
        while line := _PEM_LINE.match(text, position):
            lines.append(line.span("value"))
            position = line.end()
        body = "".join(text[first:last] for first, last in lines)
        if len(body) >= 40:
            certain = len(body) >= 64 and len(set(body)) >= 24
            yield from (Span(*line, "private-key", certain, line != lines[0]) for line in lines)
