"""Untrusted text in a Markdown file: it opens no heading, tag, link or image, and copies as it was written.

A file mentions nobody and closes no issue, so it needs none of the invisible breaks that a comment does.
"""

import re

from harnessctl.records.text import inert

_FENCED = re.compile(r"^[ \t]*(`{3,})([\w+#-]*)[ \t]*\n(.*?)\n[ \t]*\1[ \t]*$", re.DOTALL | re.MULTILINE)
# Code spans and bare addresses are matched so that they are passed over.
_SYNTAX = re.compile(
    r"(?P<kept>(?<!`)`[^`]+`(?!`)|https?://[^\s<>\[\]`*\\]+)"
    r"|[\\`*\[\]<~$]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|^[-+=#>|]"
)
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?= |$)")


def inline(untrusted: str) -> str:
    line = inert(" ".join(untrusted.split()))
    return _LIST_NUMBER.sub(r"\1\\\2", _SYNTAX.sub(lambda match: match["kept"] or f"\\{match[0]}", line))


def cell(untrusted: str) -> str:
    return inline(untrusted).removeprefix("\\" * untrusted.lstrip().startswith("|")).replace("|", "\\|")


def paragraphs(untrusted: str) -> list[str]:
    """Each line as a paragraph. Fenced code stays code."""
    pieces = _FENCED.split(untrusted)
    blocks = []
    for start in range(0, len(pieces), 4):
        blocks += [inline(row) for row in pieces[start].split("\n") if row.strip()]
        if code := pieces[start + 2 : start + 4]:
            blocks.append(fenced(code[1], code[0]))
    return blocks


def fenced(code: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}{language}\n{inert(code)}\n{fence}"
