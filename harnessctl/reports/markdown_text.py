"""Untrusted text as GitHub and GitLab Markdown that shows it and does nothing else."""

import re

from harnessctl.records.text import inert, one_line

_BREAK = "\u200b"
_CODE_SPAN = re.compile(r"(?<!`)`([^`]+)`(?!`)")
_SYNTAX = re.compile(r"[\\`*_\[\]<>&|~#!$%^{}]|^[-+=/]")
_LIST_NUMBER = re.compile(r"^(\d+)([.)])")
# Forges find mentions, references, addresses and emoji in the rendered text, where escapes are gone.
_LINKED = re.compile(r"@|#(?=\w)|:(?=[\w/+-])|www(?=\.)|gh(?=-\d)", re.IGNORECASE)
_QUOTED_ROWS = 12


def text(untrusted: str, limit: int = 2000, *, in_table: bool = True) -> str:
    """One line, safe in a paragraph, a heading, a list or a table cell. Only code spans are kept."""
    pieces = _CODE_SPAN.split(one_line(untrusted, limit))
    return "".join(
        # A pipe would end a table cell even inside a code span.
        f"`{_unmarked(piece)}`" if index % 2 and not (in_table and "|" in piece) else _escaped(piece)
        for index, piece in enumerate(pieces)
    )


def code(untrusted: str) -> str:
    line = one_line(untrusted, 300)
    return _escaped(line) if not line or "`" in line or "|" in line else f"`{_unmarked(line)}`"


def code_block(untrusted: str, first_line: int | None, most: int = _QUOTED_ROWS) -> str:
    """Every row has a gutter, so none can close the fence or be read as a command."""
    rows = inert(untrusted).strip("\n").split("\n")
    width = len(str(first_line + len(rows))) if first_line else 0
    shown = [
        f"{first_line + offset if first_line else '':>{width}} | {_unmarked(row[:300])}".rstrip()
        for offset, row in enumerate(rows[:most])
    ]
    return "\n".join(["```", *shown, *(["..."] if len(rows) > most else []), "```"])


def _escaped(plain: str) -> str:
    escaped = _SYNTAX.sub(r"\\\g<0>", _LINKED.sub(rf"\g<0>{_BREAK}", plain))
    return _LIST_NUMBER.sub(r"\1\\\2", escaped)


def _unmarked(source: str) -> str:
    """Comments are recognised by an HTML comment in their source, where code is not set apart."""
    return source.replace("<!--", f"<{_BREAK}!--")
