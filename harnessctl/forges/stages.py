"""Which councils an epic's stage, and a move between stages, call for. Pure."""

from harnessctl.records.councils import CouncilType

_COUNCILS_AT: dict[str, tuple[CouncilType, ...]] = {
    "IDEA": (),
    "CLARIFY": (),
    "SPEC": ("light_council",),
    "PLAN": ("plan_council",),
    "EXECUTE": (),
    "FIX": ("acceptance_council",),
    "VERIFY": ("acceptance_council",),
    "BUILD": ("acceptance_council",),
    "DEPLOY": ("acceptance_council",),
    "E2E": ("acceptance_council",),
    "DONE": ("acceptance_council", "release_council"),
}
_ORDER = list(_COUNCILS_AT)
_GATED = ("SPEC", "PLAN", "VERIFY")


def is_past(stage: str, other: str) -> bool:
    return _ORDER.index(stage) > _ORDER.index(other)


def councils_at(stage: str) -> set[CouncilType]:
    return set(_COUNCILS_AT[stage])


def gates_crossed(before: str, after: str) -> set[CouncilType]:
    """The gates on the way forward, whether or not the move was made with `state transition`."""
    passed = (stage for stage in _GATED if is_past(after, stage) and not is_past(before, stage))
    return {council for stage in passed for council in _COUNCILS_AT[stage]}


def councils_for_move(before: str, after: str) -> set[CouncilType]:
    """Moving back keeps the councils of the stage that was left."""
    left = councils_at(before) if is_past(before, after) else set()
    return councils_at(after) | gates_crossed(before, after) | left
