"""The check for Python, JSON, TOML and YAML files that a change leaves unreadable."""

import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from harnessctl.changes.change import ChangedFile
from harnessctl.changes.content_kinds import as_utf8
from harnessctl.changes.file_kinds import suffix
from harnessctl.changes.path_kinds import is_fixture, is_illustration, is_test_file
from harnessctl.dossier.model import Dossier
from harnessctl.records.findings import Finding
from harnessctl.reviewers.checks import parsers
from harnessctl.reviewers.checks.parsers import ParseError
from harnessctl.reviewers.checks.reporting import finding
from harnessctl.specs.plan import Place
from harnessctl.workspace.files import decode
from harnessctl.workspace.git.repository import SUBMODULE, SYMLINK, Entry, TreeFiles

_LINE_WIDTH = 500
_TEMPLATE_PATH = re.compile(
    r"\{\{|(?:^|[/._-])(?:templates?|tmpl|tpl|skeleton|scaffold|snippets?)(?:[\w-]*/|\.(?!py$))", re.I
)
# What git keeps in a file's place under Git LFS and git-annex.
_POINTER = re.compile(rb"version https://\S+/spec/v1\s|/annex/objects/")
# Whatever the tool, a placeholder is a sign and brackets, doubled brackets, or a name between two signs.
_PLACEHOLDER = re.compile(
    r"(?<![$])\{\{(?!\s*[\"']\w+[\"']\s*:).{0,500}?\}\}+|\{([%#]).{0,500}?\1\}|<([%?]).{0,500}?\2>"
    r"|[$#%@~]\{(?!\{)(?:[^{}\n]|\{[^{}\n]*\})*\}#?|[$%]\([^\n)]{0,500}\)+s?|</?#[^\n>]{0,500}>"
    r"|(?:<<|\(\(|\[\[|\[%) *\.?[A-Za-z_][\w .|-]*(?:>>|\)\)|\]\]|%\])|<[A-Za-z][\w -]*>"
    r"|(?<![\w@%])([@%]+|__)[A-Za-z][\w.-]*\3|(?<![\w$])\$[A-Za-z_][\w.]*"
    r"|(?<![\w{])\{\w+\}|^[ \t]*% *(?:if|else|for|end)[^\n]*",
    re.DOTALL | re.MULTILINE,
)
_QUOTED = re.compile(r""""(?:[^"\\]|\\.)*"|'[^']*'""")
# A condition in a comment: the branches need not be valid side by side.
_PREPROCESSED = re.compile(r"^[ \t]*(?:#if(?:n?def)?\b|#\s*(?:\{%|\{\{|<%))", re.MULTILINE)
_JSON_WITH_COMMENTS = re.compile(
    r"(?:^|/)(?:\.(?:vscode|devcontainer|zed)/.*|[^/]*(?:[tj]sconfig|settings|rc|devcontainer|language-configuration"
    r"|color-theme)\b[^/]*|(?:deno|biome|turbo|rush|nx|project|launch|tslint|typedoc|cspell|renovate|api-extractor"
    r"|pyrightconfig|wrangler|global))\.json$",
    re.IGNORECASE,
)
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
            r"^\s*(?:\w+ *= *)?(?:%%?|!)[a-z]",
        ]
    )
)
_PYTHON_2 = re.compile(r"""^\s*(?:print|exec) +[\w"'>]|^#!.*python2""")


@dataclass(frozen=True)
class _Language:
    name: str
    error: Callable[[str], ParseError | None]
    # An added line like this suggests a dialect or version that the parser here does not know.
    dialect: re.Pattern[str] | None = None
    # Whether its own tools refuse UTF-16.
    is_narrow: bool = False


_PYTHON = _Language("Python", parsers.python_error, _OTHER_PYTHON, is_narrow=True)
_YAML = _Language("YAML", parsers.yaml_error, re.compile(r"^%(?:YAML|TAG)|^--- (?:!u!|[|>])|^ +\t"))
_TOML = _Language(
    "TOML", parsers.toml_error, re.compile(r"= *\{[^}]*$|, *\}|\\[ex]|[ T]\d\d:\d\d *$"), is_narrow=True
)
_LANGUAGES = {
    ".py": _PYTHON,
    ".json": _Language("JSON", parsers.json_error),
    ".toml": _TOML,
    ".yaml": _YAML,
    ".yml": _YAML,
}
_COMMENTED_JSON = _Language("JSON", parsers.commented_json_error, re.compile(r"^\s*(?:'|\w+ *:)"))


def syntax_errors(dossier: Dossier) -> Iterator[Finding]:
    change = dossier.change
    if change is None:
        return
    for file in filter(_is_meant_to_parse, change.files):
        language = _language(file.path)
        if language.is_narrow and file.newly_wide:
            why = f"It is saved as {file.newly_wide}, which its own tools cannot read."
            yield finding(
                "high",
                f"The file is not valid {language.name}",
                Place(path=file.path),
                why,
                "Save it as UTF-8.",
            )
            continue
        try:
            text = _content(change.tree, file.new) if file.added or file.removed else None
            if text is None or (error := language.error(text)) is None:
                continue
            before = _content(change.base_tree, file.old)
            if language.error(before) if before else not text.strip():
                continue
            is_doubtful = _is_template(text, language, error) or _is_dialect(file, text, language, error)
        except (RecursionError, ValueError):
            # Nested too deeply, or a number too long, for the parsers here.
            continue
        lines = text.rstrip().split("\n")
        line = min(max(error.line, 1), len(lines))
        quote = "" if file.excluded else dossier.masker.mask(lines[line - 1]).strip()[:_LINE_WIDTH]
        yield finding(
            "low" if is_doubtful else "high",
            f"The file is not valid {language.name}",
            Place(path=file.path, line=line, quote=quote),
            f"The parser says: {error.message}." + " It may be a template or a dialect." * is_doubtful,
            "Correct the syntax at or just before this line.",
        )


def parses(path: str, text: str) -> bool | None:
    """None for a language that has no parser here."""
    if suffix(path) not in _LANGUAGES:
        return None
    try:
        return _language(path).error(text) is None
    except (RecursionError, ValueError):
        return False


def _is_meant_to_parse(file: ChangedFile) -> bool:
    path = file.path
    if suffix(path) not in _LANGUAGES or file.unread or is_fixture(path):
        return False
    # Python that used to parse is code, as in Django's `templatetags/`.
    if _TEMPLATE_PATH.search(path) and (file.kind == "added" or _language(path) is not _PYTHON):
        return False
    return file.kind != "added" or is_test_file(path) or not is_illustration(path)


def _language(path: str) -> _Language:
    if PurePosixPath(path).name in _STRICT_JSON:
        return _Language("JSON", parsers.strict_json_error, is_narrow=True)
    return _COMMENTED_JSON if _JSON_WITH_COMMENTS.search(path) else _LANGUAGES[suffix(path)]


def _content(tree: TreeFiles, entry: Entry | None) -> str | None:
    """None for what is not text, or only stands in a file's place."""
    if entry is None or entry.mode in (SYMLINK, SUBMODULE):
        return None
    data = as_utf8(tree.repository.blob(entry.blob))
    return None if data is None or _POINTER.match(data) else decode(data).replace("\r", "\n")


def _is_template(text: str, language: _Language, error: ParseError) -> bool:
    """Whether the error may be a placeholder's doing: it is at one, or it moves once they are filled in."""
    at_error = "".join(text.split("\n")[error.line - 1 : error.line])[:_LINE_WIDTH]
    at_error = _QUOTED.sub("", at_error)
    if language is _PYTHON:
        # It has doubled brackets and underscores of its own.
        if re.search(r"\{%|<%|\$\{", at_error):
            return True
    elif _PLACEHOLDER.search(at_error) or _PREPROCESSED.search(text):
        return True
    elif language.name == "JSON" and re.search("[$%@]", at_error):
        # JSON has no use for these outside a string.
        return True

    def filled(match: re.Match[str]) -> str:
        before = text[max(match.start() - _LINE_WIDTH, 0) : match.start()].rpartition("\n")[2]
        after = text[match.end() : match.end() + _LINE_WIDTH].partition("\n")[0]
        is_alone = not (before + after).strip()
        return ("" if is_alone else "x") + "\n" * match[0].count("\n")

    remaining = language.error(_PLACEHOLDER.sub(filled, text))
    return remaining is None or remaining.line > error.line


def _is_dialect(file: ChangedFile, text: str, language: _Language, error: ParseError) -> bool:
    added = [line[:_LINE_WIDTH] for _, line in file.added]
    if language.dialect and any(map(language.dialect.search, added)):
        return True
    if language is _PYTHON:
        is_newer = sys.version_info < (3, 12) and error.message.startswith("f-string")
        return is_newer or (file.kind == "added" and any(map(_PYTHON_2.search, added)))
    # Front matter, a script or ciphertext under this name.
    return language.name == "JSON" and file.kind == "added" and text.lstrip()[:1] not in "{[/"
