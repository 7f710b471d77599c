"""The flags that say what a deliberation, a follow-up or an advisor is given to read."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

# One word with a folder or a suffix. If there is no such file it is a typo, not a sentence of context.
_FILE_NAME = re.compile(
    r"(?!\w+://)(?:[.~]*/[!-~]+|[!-~]*/[\w./-]*/|[\w./\\~*-]*\.[A-Za-z]\w{0,7}|(?u:[\w./\\*-]+)\.(?:md|txt)"
    r"|[\w.-]+/[\w./*-]*\*)",
    re.ASCII,
)


def context_flags(command: Callable[..., Any]) -> Callable[..., Any]:
    """Passes `context`, in which files are `Path`s, and `look_up`."""
    context = click.option(
        "--context",
        multiple=True,
        metavar="TEXT|PATH",
        callback=lambda _, __, items: [_text_or_path(item) for item in items],
        help="Text, a file, FILE:10-40, a folder or a glob; repeatable.",
    )
    look_up = click.option(
        "--look-up/--no-look-up",
        default=True,
        help="Whether a model searches the repository first. Default: yes.",
    )
    return context(look_up(command))


def _text_or_path(item: str) -> str | Path:
    from harnessctl.deliberation.context_files import LINE_RANGE

    # Unlike Path's, these do not raise on a paragraph that is too long to be a name, or on an unknown user.
    name = os.path.expanduser(item)  # noqa: PTH111
    exists = any(map(os.path.exists, (name, LINE_RANGE.sub("", name))))
    return Path(name) if exists or _FILE_NAME.fullmatch(LINE_RANGE.sub("", item)) else item
