"""Who dissents, who moved and whether all agree: from the speakers' own words, not the chair's."""

from harnessctl.deliberation.anonymity import labelled
from harnessctl.records.decisions import Decision, Participant


def record_dissent(decision: Decision) -> None:
    """The chair says whose position it took, and may add dissenters. It cannot remove one."""
    everyone = decision.everyone
    decision.changed = [one.key for one in everyone if _moved(one)]
    if decision.synthesis is None:
        return
    adopted = labelled(decision.synthesis.adopts, everyone)
    named = [labelled(text, everyone) for text in decision.synthesis.dissenters]
    decision.dissent = [
        one.key for one in everyone if one in named or not (adopted and _sides_with(one, adopted, everyone))
    ]
    decision.unanimous = not decision.dissent or all_alike(everyone)


def all_alike(everyone: list[Participant]) -> bool:
    return len({_plain(one.position) for one in everyone}) == 1


def _moved(one: Participant) -> bool:
    return one.view is not None and _plain(one.view.position) != _plain(one.position)


def _sides_with(one: Participant, other: Participant, everyone: list[Participant]) -> bool:
    if _plain(one.position) == _plain(other.position):
        return True
    # `one` has seen only first positions, so it must back one that reads as `other` now does.
    backed = (labelled(text, everyone) for text in (one.response.same_position_as if one.response else ()))
    return any(peer and peer.view and _plain(peer.view.position) == _plain(other.position) for peer in backed)


def _plain(position: str) -> str:
    """Other punctuation stays: "C++" is not "C#"."""
    return " ".join(position.casefold().split()).rstrip(".!。")
