r"""File names between git's bytes and text that JSON can hold.

A byte that is not UTF-8 is written `\xe9`. The mapping is reversible, so no two files share a name.
"""

import re

_AMBIGUOUS_BACKSLASH = re.compile(rb"\\(?=x(?:[89a-f][0-9a-f]|5c))")
_ESCAPE = re.compile(rb"\\x([89a-f][0-9a-f]|5c)")


def name_from_git(raw: bytes) -> str:
    if b"\\" in raw:
        raw = _AMBIGUOUS_BACKSLASH.sub(rb"\\x5c", raw)
    return raw.decode(errors="backslashreplace")


def name_for_git(name: str) -> bytes:
    return _ESCAPE.sub(lambda escape: bytes([int(escape[1], 16)]), name.encode(errors="surrogateescape"))


def records(output: bytes) -> list[bytes]:
    """The fields of `-z` output."""
    return output.split(b"\0")[:-1]
