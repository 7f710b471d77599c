"""The YAML header of a persona file."""

import re
from typing import Any

from harnessctl.records.errors import HarnessError
from harnessctl.records.text import one_line

SCHEMA_VERSION = 1
MAX_HEADER_CHARACTERS = 20_000

# A title or a comment may stand above the header, provided that a `key:` line opens it.
_OPENING = re.compile(r"\s*---[ \t]*\n|(?:\s*(?:#|<!--).*\n){1,3}\s*---[ \t]*\n(?=[a-z_]+:)")
_CLOSING = re.compile(r"^(?:---|\.\.\.)[ \t]*$", re.MULTILINE)
_MEND = "Correct the header between the two `---` lines."


def split_header(text: str, path: str = "") -> tuple[dict[str, Any], str]:
    """The header, with lower-case keys and every scalar as a string, and the rest of the text."""
    opening = _OPENING.match(text)
    if not opening:
        return {}, text
    closing = _CLOSING.search(text, opening.end())
    if not closing:
        raise HarnessError("The YAML header has no closing `---` line", "Add one below it.", path)
    header = _load(text[opening.end() : closing.start()], opening[0].count("\n"), path)
    version = str(header.get("schema_version", SCHEMA_VERSION))
    if version != str(SCHEMA_VERSION):
        cause = f"The file has schema_version {one_line(version)}; this harnessctl reads {SCHEMA_VERSION}"
        raise HarnessError(cause, "Upgrade harnessctl.", path)
    return header, opening[0].rpartition("---")[0] + text[closing.end() :]


def with_version(text: str) -> str:
    """Adds the format version, and changes nothing else."""
    line = f"schema_version: {SCHEMA_VERSION}\n"
    if "schema_version" in split_header(text, "")[0]:
        return text
    if opening := _OPENING.match(text):
        return opening[0] + line + text[opening.end() :]
    return f"---\n{line}---\n\n{text}"


def _load(source: str, lines_above: int, path: str) -> dict[str, Any]:
    import yaml

    if len(source) > MAX_HEADER_CHARACTERS:
        raise HarnessError(f"The YAML header is over {MAX_HEADER_CHARACTERS:,} characters", _MEND, path)
    try:
        # This loader builds strings, lists and mappings only, whatever the tags say.
        header = yaml.load(source, yaml.BaseLoader) or {}
    except yaml.MarkedYAMLError as error:
        line = f" at line {lines_above + error.problem_mark.line + 1}" if error.problem_mark else ""
        remedy = "Correct it; a value that contains `: ` needs quotes."
        raise HarnessError(f"The YAML header is not valid{line}: {error.problem}", remedy, path) from error
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError) as error:
        raise HarnessError(f"The YAML header is not valid: {one_line(str(error))}", _MEND, path) from error
    if not isinstance(header, dict):
        raise HarnessError("The YAML header is not a list of `key: value` lines", _MEND, path)
    return {key.lower(): value for key, value in header.items()}
