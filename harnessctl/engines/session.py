"""One command's dealings with models."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from datetime import date
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from harnessctl.engines.conversation import converse, finished
from harnessctl.engines.costs import Ledger
from harnessctl.engines.dispatch import Dispatcher, Errand
from harnessctl.engines.endpoints import hide_keys, model_name, require_access
from harnessctl.engines.failures import Failure
from harnessctl.engines.interface import Answer, Message, ReplyT, Request, Research, Source, Unanswered
from harnessctl.engines.look_ups import offered_in_reply
from harnessctl.engines.parallel import in_background
from harnessctl.engines.replay import Entry, ReplayStore, replay_key
from harnessctl.engines.replies import mask_strings, reply_schema
from harnessctl.engines.research import search_web, web_tools
from harnessctl.engines.traffic import Traffic
from harnessctl.engines.transport import Prompt, encodable
from harnessctl.records.models import Limits, ModelChoice, Price
from harnessctl.records.text import one_line
from harnessctl.records.usage import Usage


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
        self._traffic = Traffic(limits)
        self._ledger = Ledger(prices or {}, limits.max_cost_usd)
        self._dispatcher = Dispatcher(self._traffic, self._ledger)

    @property
    def usage(self) -> Usage:
        """All that was paid for, failed requests included."""
        return self._ledger.total

    def usage_of(self, label: str) -> Usage:
        return self._ledger.of(label)

    def ask(self, request: Request[ReplyT]) -> Answer[ReplyT]:
        prompt = self._prompt(request)
        key = replay_key(prompt, self._limits.tool_turns)
        if answer := self._replay(key, request):
            return answer
        errand = Errand(request.label)
        with self._explaining(request.choice):
            reply, entry = converse(
                self._dispatcher,
                errand,
                _dated(prompt, request.task),
                request,
                self._limits.tool_turns,
                self._mask,
            )
        self._store.save(key, entry)
        return Answer(reply, entry.model, sum(errand.bill, Usage()))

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
        history = [Message(role, encodable(text)) for role, text in messages]
        prompt = Prompt(choice, encodable(system), history, self._limits.max_output_tokens)
        self.restart_clock()
        with self._explaining(choice):
            return self._mask(self._dispatcher.turn(Errand("chat", on_text), prompt, finished).text)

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
        tools = web_tools(blocked_domains, max_uses)
        history = [Message("user", task)]
        prompt = Prompt(choice, encodable(system), history, self._limits.max_output_tokens, tools=tools)
        key = replay_key(prompt, 0)
        if not (entry := self._store.load(key)):
            with self._explaining(choice):
                found = search_web(self._dispatcher, Errand(label), _dated(prompt, task))
            entry = Entry(choice.model, mask_strings(asdict(found), self._mask))
            self._store.save(key, entry)
        sources = [Source(**source) for source in entry.reply["sources"]]
        return Research(entry.reply["text"], sources, entry.reply["errors"])

    def probe(self, choice: ModelChoice) -> str:
        """Sends the smallest real request, and returns the name of the model that took it."""
        prompt = Prompt(choice, "This is a connection test.", [Message("user", "Reply with OK.")], 64)
        with self._explaining(choice):
            return self._dispatcher.turn(Errand("probe"), prompt, lambda t: finished(t, "max_tokens")).model

    def estimate(self, requests: Iterable[Request[Any]]) -> Usage:
        """For the first turn of each request that would not replay. Calls no model."""
        return sum((usage for _, usage in self._estimates(requests)), Usage())

    def require_affordable(self, requests: Iterable[Request[Any]]) -> None:
        if self._limits.max_cost_usd is None or not (estimates := self._estimates(requests)):
            return
        unpriced = (choice for choice, usage in estimates if usage.cost_usd is None)
        choice = next(unpriced, estimates[0][0])
        with self._explaining(choice):
            self._ledger.require_room(sum((usage for _, usage in estimates), Usage()), choice)

    def warm_up(self, choices: Iterable[ModelChoice]) -> None:
        """Starts the slow SDK import early. Leave it out when everything may replay."""
        if choice := next((choice for choice in choices if choice.engine == "anthropic"), None):
            with suppress(Failure):
                require_access(choice)
                in_background(lambda: self._dispatcher.transport(choice))

    def restart_clock(self) -> None:
        """The time that a person takes to type is not the model's."""
        self._traffic.restart_clock()

    def cancel(self) -> None:
        self._traffic.cancel()

    def _prompt(self, request: Request[Any]) -> Prompt:
        tools = request.tools if self._limits.tool_turns else None
        prompt = Prompt(
            request.choice,
            encodable(request.system),
            [Message("user", request.task)],
            self._limits.max_output_tokens,
            encodable(request.shared),
            reply_schema(request.reply),
            [dict(tool) for tool in tools.definitions] if tools else [],
        )
        return offered_in_reply(prompt) if request.choice.engine == "command" else prompt

    def _replay(self, key: str, request: Request[ReplyT]) -> Answer[ReplyT] | None:
        entry = self._store.load(key)
        if entry and entry.still_holds(request.tools):
            with suppress(ValidationError):
                reply = request.reply.model_validate_json(json.dumps(entry.reply))
                return Answer(reply, entry.model, Usage(), replayed=True)
        return None

    def _estimates(self, requests: Iterable[Request[Any]]) -> list[tuple[ModelChoice, Usage]]:
        estimates = []
        prefixes: set[str] = set()
        for request in requests:
            prompt = self._prompt(request)
            key = replay_key(prompt, self._limits.tool_turns)
            if request.choice.engine != "rules" and not self._replay(key, request):
                cached = prompt.prefix in prefixes
                prefixes.add(prompt.prefix)
                estimates.append((request.choice, self._ledger.estimate(prompt, cached=cached)))
        return estimates

    @contextmanager
    def _explaining(self, choice: ModelChoice) -> Iterator[None]:
        try:
            yield
        except Failure as failure:
            # Masked before it is shortened, so that no part of a key is left at the cut.
            detail = failure.detail and one_line(self._mask(hide_keys(failure.detail, choice)), 300)
            cause = f"{model_name(choice)} {failure.cause}" + (f": {detail}" if detail else "")
            raise Unanswered(failure.kind, cause, failure.remedy) from None


def _dated(prompt: Prompt, task: str) -> Prompt:
    """The date comes after the cache mark and is no part of the replay key."""
    return replace(prompt, history=[Message("user", f"{encodable(task)}\n\nToday's date is {date.today()}.")])
