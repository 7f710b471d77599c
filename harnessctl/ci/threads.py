"""The threads beside the code: one for each finding, which says what became of it."""

import re
from collections.abc import Iterable
from functools import cached_property

from harnessctl.forges.interface import Discussion, Inline, Thread
from harnessctl.records.verdicts import Verdict

MARKER = "<!-- harnessctl"
_OPENED_PER_RUN = 30
_FIXED, _BACK = "fixed", "back"


class FindingThreads:
    def __init__(self, thread: Thread, job: str) -> None:
        self._thread = thread
        self._job = job

    def finding_in(self, discussion: str) -> str | None:
        return next((name for name, own in self._by_finding.items() if own.id == discussion), None)

    def open(self, head: str, by_finding: Iterable[tuple[str, Inline]]) -> None:
        """Each finding once, however many pushes it lasts."""
        new = {
            name: inline._replace(body=f"{MARKER}:{self._job}:{name} -->\n{inline.body}")
            for name, inline in by_finding
            if name not in self._by_finding
        }
        if new:
            self._thread.write_inline(head, list(new.values())[:_OPENED_PER_RUN])

    def follow(self, head: str, verdicts: Iterable[Verdict]) -> None:
        """A finding that is merely not mentioned again is not called fixed."""
        verdicts = list(verdicts)
        blocking = {finding.id for verdict in verdicts for finding in verdict.blocking_findings}
        fixed = {finding.id for verdict in verdicts for finding in verdict.fixed_findings} - blocking
        for name in self._by_finding:
            was_fixed = [kind for kind in self._said(name) if kind in (_FIXED, _BACK)][-1:] == [_FIXED]
            if name in fixed and not was_fixed:
                self.say(name, _FIXED, f"Fixed in {head}.", settled=True)
            elif name in blocking and was_fixed:
                self.say(name, _BACK, f"It blocks again in {head}.")

    def say(self, finding: str, kind: str, markdown: str, *, settled: bool = False) -> bool:
        """False if the finding has no thread. One `kind` of thing is not said twice running."""
        if finding not in self._by_finding:
            return False
        if self._said(finding)[-1:] != [kind]:
            own, body = self._by_finding[finding], f"{MARKER}-reply:{kind} -->\n{markdown}"
            self._thread.reply(own.id, body, settled=settled)
            own.bodies.append(body)
        return True

    def _said(self, finding: str) -> list[str]:
        kinds = (re.match(rf"{MARKER}-reply:(\S+) -->", body) for body in self._by_finding[finding].bodies)
        return [kind[1] for kind in kinds if kind]

    @cached_property
    def _by_finding(self) -> dict[str, Discussion]:
        marker = re.compile(rf"{MARKER}:{re.escape(self._job)}:(\S+) -->")
        marked = ((marker.match(own.bodies[0]), own) for own in self._thread.own_discussions())
        return {found[1]: own for found, own in marked if found}
