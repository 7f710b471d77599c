"""What a review cost, however many attempts it took to finish."""

from contextlib import suppress
from typing import Literal

from harnessctl.councils.case import Case
from harnessctl.engines.interface import Answer, ReplyT, Request
from harnessctl.engines.session import Session
from harnessctl.records.base import Record, fingerprint
from harnessctl.records.errors import HarnessError
from harnessctl.records.usage import Usage
from harnessctl.workspace.files import parse_record
from harnessctl.workspace.writing import write_record


class _Bill(Record):
    schema_version: Literal[1] = 1
    usage: Usage


class MeteredSession(Session):
    """Keeps each answer's bill, so that a resumed evaluation does not make reviews look free."""

    def __init__(self, case: Case) -> None:
        scope = case.scope
        super().__init__(
            scope.policy.limits,
            scope.policy.prices,
            state_dir=scope.local.state_dir,
            mask=case.dossier.masker.mask,
            fresh=scope.fresh,
        )
        self._folder = scope.local.state_dir / "bills"
        self._paid_earlier: list[Usage] = []

    @property
    def cost(self) -> Usage:
        return sum(self._paid_earlier, self.usage)

    def ask(self, request: Request[ReplyT]) -> Answer[ReplyT]:
        answer = super().ask(request)
        key = fingerprint(request.choice.model_dump(), request.system, request.shared, request.task)
        path = self._folder / f"{key}.json"
        if not answer.replayed:
            write_record(path, _Bill(usage=answer.usage))
            return answer
        usage = Usage(cost_usd=None)
        with suppress(OSError, HarnessError):
            usage = parse_record(path.read_bytes(), _Bill, str(path)).usage
        self._paid_earlier.append(usage)
        return answer
