"""The names of policy's keys as people type them, and which keys an entry of `locked` holds."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches

from pydantic import BaseModel

from harnessctl.records.councils import COUNCILS, full_council_name

_LISTS_OF_TABLES = ("risk", "fallback_models")


def suggestion(word: str, known: Iterable[str]) -> str:
    nearest = get_close_matches(word.lower(), known, n=1)
    return f" (did you mean `{nearest[0]}`?)" if nearest else ""


def lockable(typed: str, policy: type[BaseModel], tables: Mapping[str, type[BaseModel]]) -> str:
    """The dotted key in full. A misspelt one is refused, since it would leave the real key open."""

    def checked(word: str, known: Iterable[str]) -> str:
        if word not in known:
            raise ValueError(f"{typed!r} is not a key that can be locked{suggestion(word, known)}")
        return word

    top, *below = typed.strip().lower().split(".")
    parts = [checked(top, ["*", *policy.model_fields])]
    if below and top == "councils":
        parts.append(checked(full_council_name(below.pop(0)), COUNCILS))
    elif below and top == "seats":
        parts.append(below.pop(0))
    if below:
        known = tables[top].model_fields if top in tables and top not in _LISTS_OF_TABLES else ()
        parts.append(checked(".".join(below), known))
    return ".".join(parts)


def locks(lock: str, key: str, model_settings: type[BaseModel]) -> bool:
    """It also holds the keys that would be a way round it."""
    if lock.rpartition(".")[2] == "model":
        key = key.replace("fallback_models", "model")
    if lock in model_settings.model_fields and key.startswith(("seats.", "examiner.")):
        return key.endswith(f".{lock}")
    if lock.partition(".")[0] == "seats" and key.startswith("councils."):
        return True
    if lock == "councils" and key.startswith("seats.") and key.endswith(".paths"):
        return True
    return lock in ("*", key) or key.startswith(f"{lock}.")
