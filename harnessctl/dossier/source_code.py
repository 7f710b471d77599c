"""Reading source code without a parser: what a line defines or uses, and where its block ends.

A wrong guess only costs a reviewer some context, so one set of patterns serves every language.
"""

import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache

# Languages that call one another share a family.
_FAMILIES = (
    "py pyi pyx",
    "js jsx mjs cjs ts tsx mts cts vue svelte",
    "go",
    "rs",
    "c h cc cpp cxx hh hpp hxx m mm cu",
    "java kt kts scala groovy",
    "cs",
    "rb rake",
    "php",
    "swift",
    "dart",
    "ex exs",
    "lua",
    "sh bash",
    "zig",
)
_FAMILY_OF = {suffix: tuple(family.split()) for family in _FAMILIES for suffix in family.split()}
# Every function in these is introduced by a keyword, so nothing else is taken for one.
_KEYWORD_ONLY = ("py", "rs", "rb", "php", "swift", "ex", "lua", "zig")

_KEYWORDS = frozenset(
    """and as assert async await bool break case catch char class const continue def default defer del delete
    do double elif else end enum except export extends false final finally float fn for from func function go
    goto if impl implements import in instanceof int interface is lambda let long loop match mut new nil not
    null or package pass private protected pub public raise return self sizeof static struct super switch this
    throw throws true try type typeof unsigned use using var void when while with yield
    string undefined None True False Self Some Ok Err String""".split()  # noqa: SIM905
)
_INTRODUCERS = "def|defp|func|fn|fun|function|class|struct|enum|union|trait|interface|type|record|module"
_NAME = r"[A-Za-z_]\w*"
_NOT_A_TYPE = r"(?!(?:return|else|new|await|throw|yield|case|if|elif|for|while|go|defer|do|switch|not)\b)"
_INTRODUCED = (
    rf"\s*(?:[\w@]+(?:\(\w+\))? |\"C\" )*?(?:{_INTRODUCERS})\*? (?:\([^()]*\) ?|class )?(?:\w+[.:])?"
    rf"({_NAME})\b(?! \**(?!extends|implements|struct|interface|final|where|do\b|func)\w+ ?[;,=(\[)]| \*)",
    rf"\s*(?:# *define|macro_rules!) ({_NAME})",
    # A variable at the top level, or a constant anywhere.
    rf"(?:[\w()]+ )*\**({_NAME})(?:\[\w*\])? ?(?::[^=]+)?=(?!=)",
    r"\s+(?:[\w<>\[\]()]+ )*([A-Z][A-Z0-9_]{2,}) *(?::[^=]+)?=(?!=)",
)
_SHAPED = (
    # A function held in a variable or a property.
    rf"\s*(?:\w+ )*(?:[\w.]+\.)?({_NAME}) ?[:=] (?:async )?(?:function\b|(?:\([^()]*\)(?::[^=]+)?|\w+) =>)",
    # A function introduced by its return type or modifiers.
    rf"\s*{_NOT_A_TYPE}(?:[\w<@][\w:<>,.?\[\]]*[ *&]+)+(?:\w+::)*({_NAME}) ?\((?:[^;]*$|.*\{{)",
    # A method with neither, or a C function whose type is on the line above.
    rf"\s*#?({_NAME})(?:<[^()]*>)? ?\([^()'\"]*\)(?::[^=;]+)? ?\{{",
    rf"(?:\w+::)*({_NAME}) ?\([^;'\"`=]*$",
    rf"\}} ({_NAME});",
)
_BY_KEYWORD = [re.compile(pattern) for pattern in _INTRODUCED]
_BY_SHAPE = [re.compile(pattern) for pattern in _SHAPED]
_LITERAL_OR_COMMENT = re.compile(r"""(?<!f)"(?:[^"\\]|\\.)*"|(?<![f&<])'(?:[^'\\]|\\.)*'|(?://|# |/\*).*""")
_STRING = r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'"""
_DOCSTRING = re.compile(rf"(\"\"\"[\s\S]*?\"\"\"|\'\'\'[\s\S]*?\'\'\')|#.*|{_STRING}")
_BLOCK_COMMENT = re.compile(r"^[ \t]*(/\*[\s\S]*?(?:\*/|\Z))", re.MULTILINE)
_USE = re.compile(rf"\b({_NAME})(!?\()?", re.ASCII)
_COMMENT_STARTS = ("//", "# ", "/*", "* ", "*/", "-- ")
_PREAMBLE_STARTS = (*_COMMENT_STARTS, "@", "#[", "template")
_CONTINUATION = re.compile(r"[{)\]]\s*\S|[{(]$|where\b|#|\w+:$|\}.*[{(]$")
_TEST_AFFIX = re.compile(r"^test_|[_-](?:test|spec)s?$|Tests?$")
# Longer lines are data or minified code.
MAX_LINE = 400
_MAX_BLOCK = 2_000


def family(path: str) -> tuple[str, ...]:
    """The suffixes of the files that this one can call; empty if it is not source code."""
    return _FAMILY_OF.get(path.rpartition(".")[2].lower(), ())


def subject(path: str) -> str:
    """What a file is about: `cart` for cart.py, cart.h, test_cart.py and cart.spec.ts."""
    return _TEST_AFFIX.sub("", posixpath.basename(path).lstrip(".").partition(".")[0])


@cache
def module_words(path: str) -> tuple[str, ...]:
    """The words by which another file would import this one."""
    module = subject(path)
    if module in ("__init__", "index", "mod", "lib") or path.endswith(".go"):
        module = posixpath.basename(posixpath.dirname(path)) or module
    return tuple(re.findall(r"\w+", module)) or (path,)


def is_comment(line: str) -> bool:
    return line.lstrip().startswith(_COMMENT_STARTS)


def code_lines(text: str, suffixes: Sequence[str]) -> list[str]:
    """The text's lines, blank where they are data, or comments and docstrings that could pass for code."""

    def blanked(match: re.Match[str]) -> str:
        return "\n" * match[0].count("\n") if match[1] and "\n" in match[0] else match[0]

    pattern = _DOCSTRING if suffixes[0] == "py" else _BLOCK_COMMENT
    short = "\n".join(line if len(line) <= MAX_LINE else "" for line in text.removesuffix("\n").split("\n"))
    return pattern.sub(blanked, short).split("\n")


def defined_name(line: str, suffixes: Sequence[str]) -> str | None:
    return _defined_name(line, suffixes[0] in _KEYWORD_ONLY) if len(line) <= MAX_LINE else None


@lru_cache(maxsize=20_000)
def _defined_name(line: str, keyword_only: bool) -> str | None:
    for pattern in _BY_KEYWORD if keyword_only else (*_BY_KEYWORD, *_BY_SHAPE):
        match = pattern.match(line)
        if match and (match[1] not in _KEYWORDS or pattern is _BY_KEYWORD[0]):
            return match[1]
    return None


def used_names(line: str) -> Iterator[tuple[str, bool]]:
    """Each name in the line's code, and whether it is called."""
    if len(line) <= MAX_LINE and not is_comment(line):
        for name, call in _USE.findall(_LITERAL_OR_COMMENT.sub(" ", line)):
            if len(name) > 2 and name not in _KEYWORDS:
                yield name, bool(call)


def enclosing(lines: Sequence[str], index: int, suffixes: Sequence[str]) -> Iterator[tuple[int, str]]:
    """The index and name of each definition that holds the line, innermost first."""
    depth = _indent(lines[index]) + 1
    for above in range(index, max(index - _MAX_BLOCK, -1), -1):
        line = lines[above]
        if _indent(line) >= depth or not line.strip() or is_comment(line):
            continue
        if name := defined_name(line, suffixes):
            yield above, name
        elif _CONTINUATION.match(line.strip()):
            continue
        depth = _indent(line)
        if depth == 0:
            return


def block(lines: Sequence[str], index: int) -> range:
    """The definition that starts on this line, with the comments and decorators above it."""
    start, depth = index, _indent(lines[index])
    while start > max(index - 8, 0) and lines[start - 1].lstrip().startswith(_PREAMBLE_STARTS):
        start -= 1
    if lines[index].startswith("}"):
        # A C typedef is named on its last line.
        opening = (above for above in range(index - 1, -1, -1) if lines[above].startswith("typedef"))
        return range(next(opening, index), index + 1)
    end = index
    for below in range(index + 1, min(index + _MAX_BLOCK, len(lines))):
        text = lines[below].strip()
        if not text or text.startswith("#"):
            continue
        if _indent(lines[below]) <= depth and not _CONTINUATION.match(text):
            is_closing = _indent(lines[below]) == depth and (text[0] in "})]" or text == "end")
            return range(start, (below if is_closing else end) + 1)
        end = below
    return range(start, end + 1)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
