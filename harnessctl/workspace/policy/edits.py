"""Two policies side by side: what the second loosens, and what it comes to on top of the first."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from pydantic import BaseModel

from harnessctl.records.councils import ROLES

# Every other key needs approval, so that a new one is safe before anyone has thought about it.
_HARMLESS = ("language", "prices.", "limits.max_cost_usd", "limits.deadline_seconds", "limits.concurrency")


def loosened(
    before: BaseModel, after: BaseModel, held: Collection[str] = ()
) -> Iterator[tuple[str, Any, Any]]:
    """Each dotted key with its old and new value. None is the default. A new seat may set all but `held`."""
    old, new = (_flat(policy.model_dump(mode="json", exclude_defaults=True)) for policy in (before, after))
    defaults = _flat(type(before)().model_dump(mode="json"))
    for key in sorted(old.keys() | new.keys()):
        is_new_seat = key.startswith("seats.") and _is_added_seat(key.split(".")[1], old)
        is_new_seat &= key.rpartition(".")[2] not in held
        if old.get(key) != new.get(key) and not (
            is_new_seat or _tightens(key, old.get(key), new.get(key), defaults.get(key))
        ):
            yield key, old.get(key), new.get(key)


def added_globs(old: list[str] | None, new: list[str] | None) -> list[str]:
    """Those that `exclude` gains, if nothing else about it exempts more."""
    kept = [glob for glob in new or () if glob in (old or ())]
    return [glob for glob in new or () if glob not in kept] if _tightens("exclude", old, kept, None) else []


def on_top_of(parent: Mapping[str, Any], child: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Tables are merged, and lists of rules are added to. Any other value of the child's wins."""
    merged = {**parent, **child}
    for name in parent.keys() & child.keys():
        key, old, new = prefix + name, parent[name], child[name]
        if isinstance(old, dict) and isinstance(new, dict):
            merged[name] = on_top_of(old, new, f"{key}.")
        elif (key == "exclude" or _only_adds_rules(key)) and isinstance(new, list):
            merged[name] = [*old, *(item for item in new if item not in old)]
    return merged


def _only_adds_rules(key: str) -> bool:
    return key in ("risk", "locked") or (key.startswith("councils.") and key.endswith(".add"))


def _tightens(key: str, old: Any, new: Any, default: Any) -> bool:
    if key == "exclude":
        # Taking a negated glob away exempts more.
        kept = [glob for glob in old or () if glob in (new or ()) or glob.startswith("!")]
        return kept == (new or [])
    if key == "block_likelihood":
        return bool((default if new is None else new) < (default if old is None else old))
    if key.startswith("councils.") and key.endswith(".remove"):
        return all(item in (old or ()) for item in new or ())
    if _only_adds_rules(key):
        return all(item in (new or ()) for item in old or ())
    if key in ("report_only", "approvers.allow_author"):
        return new is (None if key == "report_only" else False)
    return key.startswith(_HARMLESS)


def _is_added_seat(name: str, old: Mapping[str, Any]) -> bool:
    return name not in ROLES and not any(key.startswith(f"seats.{name}.") for key in old)


def _flat(table: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    values: dict[str, Any] = {}
    for key, value in table.items():
        values |= _flat(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return values
