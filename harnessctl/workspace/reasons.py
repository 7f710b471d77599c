"""The reason that a person gives for an action, as it goes on the record."""

from harnessctl.records.errors import HarnessError
from harnessctl.secrets.masking import Masker


def for_the_record(reason: str, masker: Masker) -> str:
    if not reason.strip():
        raise HarnessError("The reason is empty", "Say why with --reason; it goes on the record.")
    return masker.mask(reason)
