"""The check for Python, JSON, TOML and YAML files that a change leaves unreadable."""

import ast
import json
import re
import sys
import threading
import tomllib
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from harnessctl.dossier.change import Change, ChangedFile
from harnessctl.dossier.model import Dossier
from harnessctl.dossier.path_kinds import is_documentation, is_fixture, is_test_file, may_be_test
from harnessctl.dossier.plan import Place
from harnessctl.records.findings import Finding
from harnessctl.reviewers.checks.reporting import finding
from harnessctl.workspace.files import decode, parse_toml

_LINE_WIDTH = 500
_TEMPLATE_PATH = re.compile(
    r"\{\{|(?:^|[/._-])(?:templates?|tmpl|tpl|skeleton|scaffold|snippets?)(?:[\w-]*/|\.(?!py$))", re.I
)
_TEMPLATE_TAG = re.compile(
    r"(?<!\$)\{\{[ .\w-]|\{%|<%|(?<![\w@])@\w+@|[:=] *\$\{?\w+\}?,?$|^#(?:if|include)\b"
)
_JSON_WITH_COMMENTS = re.compile(
    r"(?:^|/)(?:\.(?:vscode|devcontainer|zed)/.*|[^/]*(?:[tj]sconfig|settings|rc|devcontainer|language-configuration"
    r"|color-theme)\b[^/]*|(?:deno|biome|turbo|rush|nx|project|launch|tslint|typedoc|cspell|renovate|api-extractor"
    r"|pyrightconfig|wrangler|global))\.json$",
    re.IGNORECASE,
)
_JSON_STRING = r'("(?:[^"\\\n]|\\.)*+"?)'
_JSON_COMMENT = re.compile(rf"{_JSON_STRING}|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_JSON_STRING}|,(?=\s*[\]}}])")
_STRICT_JSON = ("package.json", "package-lock.json", "composer.json")
# What each Python added, as far as one line shows it.
_NEWER_PYTHON = {
    (3, 12): r"""^\s*(?:type \w+ *[=\[]|(?:async +)?(?:def|class) +\w+\[)"""
    r"""|\b(?:r?f|fr)(["'])(?:(?!\1).)*\{[^{}]*(?:\1.*\}|\\|(?<=[{(\[,])\s*$)""",
    (3, 14): r"""(?<![\w"'%\\-])(?:r?t|tr)["']|^\s*except\*? +[\w.]+ *,""",
    (3, 15): r"^\s*lazy +(?:import|from) |[\[({]\*.* for ",
}
_OTHER_PYTHON = re.compile(
    "|".join(
        [
            *(pattern for version, pattern in _NEWER_PYTHON.items() if sys.version_info < version),
            # Notebook commands.
            r"^\s*[%!][a-z]",
        ]
    )
)
_PYTHON_2 = re.compile(r"""^\s*(?:print|exec) +[\w"'>]|^#!.*python2""")


@dataclass(frozen=True)
class ParseError:
    line: int
    message: str


# Neither the warning filters nor, in Python 3.11, `ast.parse` can be used by two threads at once.
_PARSING = threading.Lock()


def python_error(data: bytes) -> ParseError | None:
    try:
        with _PARSING, warnings.catch_warnings(action="ignore"):
            ast.parse(data)
    except SyntaxError as error:
        return ParseError(error.lineno or 1, error.msg)
    except (RecursionError, MemoryError, ValueError):
        # Past the parser's limits, which proves nothing about the file.
        return None
    return None


def _json_error(data: bytes) -> ParseError | None:
    try:
        json.loads(decode(data), parse_int=str)
    except json.JSONDecodeError as error:
        return ParseError(error.lineno, error.msg)
    return None


def _commented_json_error(data: bytes) -> ParseError | None:
    text = decode(data)
    for extra in (_JSON_COMMENT, _TRAILING_COMMA):
        text = extra.sub(lambda match: match[1] or "\n" * match[0].count("\n"), text)
    return _json_error(text.encode()) if text.strip() else None


def _toml_error(data: bytes) -> ParseError | None:
    try:
        parse_toml(decode(data))
    except tomllib.TOMLDecodeError as error:
        message, _, where = str(error).rpartition(" (at ")
        line = re.match(r"line (\d+)", where)
        return ParseError(int(line[1]) if line else data.count(b"\n"), message)
    return None


def _yaml_error(data: bytes) -> ParseError | None:
    import yaml

    try:
        # Events only: no tag needs a constructor, and no alias is expanded.
        for _ in yaml.parse(decode(data), Loader=getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
            pass
    except yaml.MarkedYAMLError as error:
        return ParseError(error.problem_mark.line + 1 if error.problem_mark else 1, error.problem or "")
    except yaml.YAMLError:
        # An unusual character, which other parsers accept.
        return None
    return None


@dataclass(frozen=True)
class _Language:
    name: str
    error: Callable[[bytes], ParseError | None]
    # An added line like this suggests a dialect or version that the parser here does not know.
    dialect: re.Pattern[str]


_YAML = _Language("YAML", _yaml_error, re.compile(r"^%(?:YAML|TAG)|^--- !u!|^ +\t"))
_COMMENTED_JSON = _Language("JSON", _commented_json_error, re.compile(r"^\s*(?:'|\w+ *:)"))
_LANGUAGES = {
    ".py": _Language("Python", python_error, _OTHER_PYTHON),
    ".json": _Language("JSON", _json_error, re.compile(r"(?:^|[\s,{\[])(?://|/\*)(?![^\"]*\",?$)")),
    ".toml": _Language("TOML", _toml_error, re.compile(r"= *\{[^}]*$|, *\}|\\[ex]")),
    ".yaml": _YAML,
    ".yml": _YAML,
}


def syntax_errors(dossier: Dossier) -> Iterator[Finding]:
    change = dossier.change
    if change is None:
        return
    files = [file for file in change.files if _is_meant_to_parse(file)]
    for file in files:
        commented = _JSON_WITH_COMMENTS.search(file.path)
        language = _COMMENTED_JSON if commented else _LANGUAGES[PurePosixPath(file.path).suffix]
        data = change.tree.read(file.path) or b""
        try:
            error = language.error(data)
            if error is None or not _is_new_damage(change, file, language, error):
                continue
        except (RecursionError, ValueError):
            # Nested too deeply, or a number too long, for the parsers here.
            continue
        lines = decode(data).rstrip().split("\n")
        line = min(max(error.line, 1), len(lines))
        quote = "" if file.excluded else dossier.masker.mask(lines[line - 1]).strip()[:_LINE_WIDTH]
        yield finding(
            "low" if _may_be_a_dialect(file, language, error, lines[line - 1]) else "high",
            f"The file is not valid {language.name}",
            Place(path=file.path, line=line, quote=quote),
            f"The parser says: {error.message}.",
            "Correct the syntax at or just before this line.",
        )


def _is_meant_to_parse(file: ChangedFile) -> bool:
    path = file.path
    if PurePosixPath(path).suffix not in _LANGUAGES or not (file.added or file.removed):
        return False
    if file.kind == "deleted" or is_fixture(path) or _TEMPLATE_PATH.search(path):
        return False
    return file.kind != "added" or is_test_file(path) or not (may_be_test(path) or is_documentation(path))


def _is_new_damage(change: Change, file: ChangedFile, language: _Language, error: ParseError) -> bool:
    before = change.base_tree.read(file.old_path or file.path)
    if before is not None:
        return language.error(before) is None
    # JSON Lines often go by the name .json.
    return error.message != "Extra data" and any(line.strip() for _, line in file.added)


def _may_be_a_dialect(file: ChangedFile, language: _Language, error: ParseError, line: str) -> bool:
    added = [text[:_LINE_WIDTH] for _, text in file.added]
    if PurePosixPath(file.path).name in _STRICT_JSON:
        return any(map(_TEMPLATE_TAG.search, added))
    if any(map(language.dialect.search, added)):
        return True
    if language.name != "Python":
        return any(map(_TEMPLATE_TAG.search, added))
    return bool(
        _TEMPLATE_TAG.search(line[:_LINE_WIDTH])
        or (sys.version_info < (3, 12) and error.message.startswith("f-string"))
        or (file.kind == "added" and any(map(_PYTHON_2.search, added)))
    )
