"""Strategies that damage a sound document, so that most examples get past a reader's first check."""

from copy import deepcopy

from hypothesis import strategies as st

_ODD = [None, True, "", " ", "0", "-1", "nan", "\0", "\ud800", "../x", "--x", "http://[", "²", "é" * 5000]
_ODD += [0, -1, 2**70, 1.5, float("inf"), float("nan"), [], {}, [None], [[]], [{}], {"": {}}]
ODD_VALUES = st.sampled_from(_ODD) | st.text(max_size=5)


@st.composite
def damaged_value(draw, sound):
    """The JSON value with one to three of its parts removed or replaced."""
    holder = [deepcopy(sound)]
    for _ in range(draw(st.integers(1, 3))):
        parent, key = draw(st.sampled_from(list(_places(holder))))
        if parent is not holder and draw(st.booleans()):
            del parent[key]
        else:
            parent[key] = deepcopy(draw(ODD_VALUES))
    return holder[0]


def _places(parent):
    for key in range(len(parent)) if isinstance(parent, list) else parent:
        if isinstance(parent[key], list | dict):
            yield from _places(parent[key])
        yield parent, key


@st.composite
def damaged_text(draw, sound, replacements):
    """The text with one to three of the pieces between its `¦` marks replaced."""
    pieces = sound.split("¦")
    strays = st.sampled_from([*replacements, *pieces, ""]) | st.text(max_size=5)
    for _ in range(draw(st.integers(1, 3))):
        pieces[draw(st.integers(0, len(pieces) - 1))] = draw(strays)
    return "".join(pieces)
