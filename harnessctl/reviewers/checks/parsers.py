"""Parsers for the syntax check, each as lenient as the mainstream parsers of its language."""

import ast
import json
import re
import threading
import tomllib
import warnings
from dataclasses import dataclass

from harnessctl.workspace.files import parse_toml

_JSON_STRING = r'("(?>(?:[^"\\\n]++|\\.)*)"?)'
_JSON_COMMENT = re.compile(rf"{_JSON_STRING}|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_JSON_STRING}|,(?=\s*[\]}}])")
_SPACE = re.compile(r"\s*")
# What YAML 1.2 allows and PyYAML does not, each with a spelling that both accept.
_NEWER_YAML = [
    (re.compile(pattern, re.MULTILINE), plain)
    for pattern, plain in (
        (r"&[\w./-]+(?=\s)", "&a"),
        (r"(?<=[\s\[,])\*\w[\w./-]*", "*a"),
        (r"^[ \t]+(?=#|$)", ""),
        (r"^( *-)\t", r"\1 "),
        (r"(?<=\w):(?=[,}\]])", ": "),
        (r"(?<=[\s\[,]):(?=\w)", "_"),
        (r"\\u[dD][89a-fA-F]|[\x85\u2028\u2029]", "_"),
        (r"^\.\.\.$", "---"),
    )
]
# Neither the warning filters nor, in Python 3.11, `ast.parse` can be used by two threads at once.
_PARSING = threading.Lock()


@dataclass(frozen=True)
class ParseError:
    line: int
    message: str


def python_error(source: str | bytes) -> ParseError | None:
    try:
        with _PARSING, warnings.catch_warnings(action="ignore"):
            ast.parse(source)
    except SyntaxError as error:
        return ParseError(error.lineno or 1, error.msg)
    except (RecursionError, MemoryError, ValueError):
        # Past the parser's limits, which proves nothing about the file.
        return None
    return None


def strict_json_error(text: str) -> ParseError | None:
    try:
        json.loads(text, parse_int=str)
    except json.JSONDecodeError as error:
        return ParseError(error.lineno, error.msg)
    return None


def json_error(text: str) -> ParseError | None:
    """JSON Lines, and JSON with comments, often go by the name .json."""
    if (error := strict_json_error(text)) is None:
        return None
    if _without(_JSON_COMMENT, text) != text:
        return commented_json_error(text)
    return None if error.message == "Extra data" and _is_sequence(text) else error


def commented_json_error(text: str) -> ParseError | None:
    text = _without(_TRAILING_COMMA, _without(_JSON_COMMENT, text))
    return strict_json_error(text) if text.strip() else None


def _without(extra: re.Pattern[str], text: str) -> str:
    return extra.sub(lambda match: match[1] or "\n" * match[0].count("\n"), text)


def _is_sequence(text: str) -> bool:
    decoder, at = json.JSONDecoder(parse_int=str), 0
    try:
        while (space := _SPACE.match(text, at)) and space.end() < len(text):
            at = decoder.raw_decode(text, space.end())[1]
    except json.JSONDecodeError:
        return False
    return True


def toml_error(text: str) -> ParseError | None:
    try:
        parse_toml(text)
    except tomllib.TOMLDecodeError as error:
        message, _, where = str(error).rpartition(" (at ")
        line = re.match(r"line (\d+)", where)
        return ParseError(int(line[1]) if line else text.count("\n"), message)
    return None


def yaml_error(text: str) -> ParseError | None:
    if _pyyaml_error(text) is None:
        return None
    for newer, plain in _NEWER_YAML:
        text = newer.sub(plain, text)
    return _pyyaml_error(text)


def _pyyaml_error(text: str) -> ParseError | None:
    import yaml

    try:
        # Events only: no tag needs a constructor, and no alias is expanded.
        for _ in yaml.parse(text, Loader=getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
            pass
    except yaml.MarkedYAMLError as error:
        return ParseError(error.problem_mark.line + 1 if error.problem_mark else 1, error.problem or "")
    except yaml.YAMLError:
        # An unusual character, which other parsers accept.
        return None
    return None
