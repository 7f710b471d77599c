"""One command's dealings with models."""

import json
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from harnessctl.engines.conversation import converse, finished
from harnessctl.engines.costs import CostTracker
from harnessctl.engines.dispatch import SHORT_WAIT_SECONDS, Call, Dispatcher
from harnessctl.engines.endpoints import engine_of, hide_keys, require_access
from harnessctl.engines.failures import Failure
from harnessctl.engines.fallback import first_to_answer
from harnessctl.engines.interface import Answer, Message, ReplyT, Request, Research, Source, Unanswered
from harnessctl.engines.look_ups import offered_in_reply
from harnessctl.engines.parallel import attempts, in_background
from harnessctl.engines.rate_limits import RateLimiter
from harnessctl.engines.replay import Entry, ReplayStore, replay_key
from harnessctl.engines.replies import reply_schema
from harnessctl.engines.research import search_web, web_tools
from harnessctl.engines.transport import Prompt, encodable
from harnessctl.records.models import Limits, ModelChoice, Price
from harnessctl.records.text import one_line
from harnessctl.records.usage import Usage
from harnessctl.secrets.masking import mask_strings

_EXPECTED_TOOL_TURNS = 2
_NO_TOOLS = "You have no tools this time. Judge from the material, whatever was said above about tools."
_TOOLS_ARE_OFF = "No model could look anything up in the repository, because limits.tool_turns is 0."


class Session:
    """Thread-safe. Every request shares one deadline, one concurrency cap and one cost cap."""

    def __init__(
        self,
        limits: Limits,
        prices: Mapping[str, Price] | None = None,
        *,
        state_dir: Path,
        mask: Callable[[str], str] = str,
        fresh: bool = False,
    ) -> None:
        self._limits = limits
        self._mask = mask
        self._store = ReplayStore(state_dir, fresh=fresh)
        self._limiter = RateLimiter(limits)
        self._costs = CostTracker(prices or {}, limits.max_cost_usd)
        self._dispatcher = Dispatcher(self._limiter, self._costs)
        self._notices: list[tuple[str, str]] = []
        self._paid_earlier: list[Usage] = []
        self._ahead: dict[str, Future[Answer[Any]]] = {}

    @property
    def usage(self) -> Usage:
        """All that was paid for, failed requests included."""
        return self._costs.total

    @property
    def usage_with_replays(self) -> Usage:
        """Also what the replayed answers cost when they were asked."""
        return sum(self._paid_earlier, self.usage)

    def usage_of(self, label: str) -> Usage:
        return self._costs.of(label)

    @property
    def notices(self) -> list[str]:
        """Those of every answer so far, each once."""
        return sorted({notice for _, notice in self._notices})

    def notices_of(self, label: str) -> list[str]:
        return sorted({notice for whose, notice in self._notices if whose == label})

    def ask(self, request: Request[ReplyT]) -> Answer[ReplyT]:
        key = replay_key(self._prompt(request), self._limits.tool_turns)
        ahead = self._ahead.pop(key, None)
        answer = ahead.result() if ahead else (self._replay(key, request) or self._ask_anew(key, request))
        self._notices.extend((request.label, notice) for notice in answer.notices)
        if answer.replayed:
            self._paid_earlier.append(answer.usage)
            return replace(answer, usage=Usage())
        return answer

    def ask_ahead(self, request: Request[Any]) -> None:
        """Starts on a request that is likely to be made. Only that very request gets the answer."""
        key = replay_key(self._prompt(request), self._limits.tool_turns)
        if not self._replay(key, request):
            self._ahead[key] = in_background(partial(self._ask_anew, key, request))

    def wait_for_unused(self) -> None:
        """What was asked ahead in vain is paid for, and kept for a replay, like the rest."""
        attempts([ahead.result for ahead in self._ahead.values()])

    def forget(self, request: Request[Any]) -> None:
        """Drops a reply that fitted the schema and still did not answer, so that it is not replayed."""
        self._store.drop(replay_key(self._prompt(request), self._limits.tool_turns))

    def chat(
        self,
        choice: ModelChoice,
        system: str,
        messages: Sequence[Message],
        on_text: Callable[[str], None] | None = None,
    ) -> str:
        """The next turn after `messages`, streamed to `on_text`. Never replayed."""
        history = [Message(role, self._outbound(text)) for role, text in messages]
        prompt = Prompt(choice, self._outbound(system), history, self._limits.max_output_tokens)
        call = Call("chat", on_text, SHORT_WAIT_SECONDS)
        self.restart_clock()
        with self._explaining(choice):
            return self._mask(self._dispatcher.turn(call, prompt, finished).text)

    def research(
        self,
        label: str,
        choice: ModelChoice,
        system: str,
        task: str,
        *,
        blocked_domains: Sequence[str] = (),
        max_uses: int = 8,
    ) -> Research:
        tools = web_tools(choice, blocked_domains, max_uses)
        history = [Message("user", self._outbound(task))]
        prompt = Prompt(choice, self._outbound(system), history, self._limits.max_output_tokens, tools=tools)
        key = replay_key(prompt, 0)
        if not (entry := self._store.load(key)):
            with self._explaining(choice):
                found = search_web(self._dispatcher, Call(label), _dated(prompt))
            entry = Entry(choice.model, mask_strings(asdict(found), self._mask))
            self._store.save(key, entry)
        sources = [Source(**source) for source in entry.reply["sources"]]
        return Research(entry.reply["text"], sources, entry.reply["errors"])

    def probe(self, choice: ModelChoice) -> str:
        """Sends the smallest real request, and returns the name of the model that took it."""
        prompt = Prompt(choice, "This is a connection test.", [Message("user", "Reply with OK.")], 64)
        call = Call("probe", longest_wait=SHORT_WAIT_SECONDS)
        with self._explaining(choice):
            turn = self._dispatcher.turn(call, prompt, lambda turn: finished(turn, "max_tokens"))
            # One that is not given stdin would find no fault in any change.
            if choice.engine == "command" and not re.search(r"(?i)\bok", turn.text):
                remedy = "Check that it is given stdin, as with `docker run -i`."
                raise Failure("command", "did not answer what it was asked", remedy, turn.text)
            return turn.model

    def estimate(self, requests: Iterable[Request[Any]], examiner: ModelChoice | None = None) -> Usage:
        """For each request that would not replay, with its tool turns. Calls no model.

        With an `examiner`, each text that these requests share is also examined once.
        """
        return sum((usage for _, usage in self._estimates(requests, examiner)), Usage())

    def require_affordable(
        self, requests: Iterable[Request[Any]], examiner: ModelChoice | None = None
    ) -> None:
        """Raises `Unanswered`, of the kind `cost-cap`, if the estimate is over the cap."""
        if not (estimates := self._estimates(requests, examiner)):
            return
        for choice, _ in estimates:
            with self._explaining(choice):
                self._costs.require_price(choice)
        dearest, _ = max(estimates, key=lambda estimate: estimate[1].cost_usd or 0.0)
        with self._explaining(dearest):
            self._costs.require_room(sum(usage.cost_usd or 0.0 for _, usage in estimates))

    def warm_up(self, choices: Iterable[ModelChoice]) -> None:
        """Starts each engine's slow import on another thread. Leave it out when everything may replay."""
        for choice in {choice.engine: choice for choice in choices}.values():
            with suppress(Failure):
                require_access(choice)
                in_background(partial(self._dispatcher.transport, choice))

    def restart_clock(self) -> None:
        """The time that a person takes to type is not the model's."""
        self._limiter.restart_clock()

    def cancel(self) -> None:
        self._limiter.cancel()

    def _outbound(self, text: str) -> str:
        """Every text of a request passes through here, whether or not its caller masked it."""
        return encodable(self._mask(text))

    def _prompt(self, request: Request[Any]) -> Prompt:
        tools = request.tools if self._limits.tool_turns else None
        task = f"{request.task}\n\n{_NO_TOOLS}" if request.tools and not tools else request.task
        prompt = Prompt(
            request.choice,
            self._outbound(request.system),
            [Message("user", self._outbound(task))],
            self._limits.max_output_tokens,
            self._outbound(request.shared),
            reply_schema(request.reply),
            [dict(tool) for tool in tools.definitions] if tools else [],
        )
        return offered_in_reply(prompt) if engine_of(request.choice).look_ups_in_reply else prompt

    def _ask_anew(self, key: str, request: Request[ReplyT]) -> Answer[ReplyT]:
        bill: list[Usage] = []
        tool_turns = self._limits.tool_turns

        def ask(choice: ModelChoice, is_last: bool) -> tuple[ReplyT, Entry]:
            call = Call(request.label, longest_wait=math.inf if is_last else SHORT_WAIT_SECONDS, bill=bill)
            prompt = _dated(self._prompt(replace(request, choice=choice)))
            with self._explaining(choice):
                return converse(self._dispatcher, call, prompt, request, tool_turns, self._mask)

        (reply, entry), notices = first_to_answer(request.choice, ask)
        notices += [_TOOLS_ARE_OFF] if request.tools and not tool_turns else entry.notices
        usage = sum(bill, Usage())
        self._store.save(key, replace(entry, notices=notices, usage=usage.model_dump()))
        return Answer(reply, entry.model, usage, notices=tuple(notices))

    def _replay(self, key: str, request: Request[ReplyT]) -> Answer[ReplyT] | None:
        entry = self._store.load(key)
        if entry and entry.still_holds(request.tools):
            with suppress(ValidationError):
                reply = request.reply.model_validate_json(json.dumps(entry.reply))
                return Answer(
                    reply, entry.model, Usage(**entry.usage), replayed=True, notices=tuple(entry.notices)
                )
        return None

    def _estimates(
        self, requests: Iterable[Request[Any]], examiner: ModelChoice | None
    ) -> list[tuple[ModelChoice, Usage]]:
        tool_turns = self._limits.tool_turns
        prompts = [(request, self._prompt(request)) for request in requests]
        asked = [
            (one, prompt) for one, prompt in prompts if not self._replay(replay_key(prompt, tool_turns), one)
        ]
        if examiner:
            examined = {one.shared: replace(one, choice=examiner) for one, _ in asked}
            asked += [(one, self._prompt(one)) for one in examined.values()]
        estimates = []
        prefixes: set[str] = set()
        for prompt in (prompt for _, prompt in asked if prompt.choice.engine != "rules"):
            turns = min(tool_turns, _EXPECTED_TOOL_TURNS) if prompt.tools else 0
            usage = self._costs.estimate(prompt, cached=prompt.prefix in prefixes, tool_turns=turns)
            prefixes.add(prompt.prefix)
            estimates.append((prompt.choice, usage))
        return estimates

    @contextmanager
    def _explaining(self, choice: ModelChoice) -> Iterator[None]:
        try:
            yield
        except Failure as failure:
            # Masked before it is shortened, so that no part of a key is left at the cut.
            detail = failure.detail and one_line(self._mask(hide_keys(failure.detail, choice)), 300)
            cause = f"{choice.model} {failure.cause}" + (f": {detail}" if detail else "")
            raise Unanswered(failure.kind, cause, failure.remedy) from None


def _dated(prompt: Prompt) -> Prompt:
    """The date comes after the cache mark and is no part of the replay key."""
    (task,) = (entry.text for entry in prompt.history if isinstance(entry, Message))
    return replace(prompt, history=[Message("user", f"{task}\n\nToday's date is {date.today()}.")])
