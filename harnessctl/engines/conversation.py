"""The tool loop: from a prompt to a valid reply, on any engine."""

from collections.abc import Callable
from dataclasses import replace

from harnessctl.engines.dispatch import Call, Dispatcher
from harnessctl.engines.failures import Failure, from_stop
from harnessctl.engines.interface import Message, ReplyT, Request
from harnessctl.engines.look_ups import results_as_text, take_calls
from harnessctl.engines.replay import Entry
from harnessctl.engines.replies import as_reply, json_in, reports_findings
from harnessctl.engines.transport import Prompt, ToolResults, Turn, encodable
from harnessctl.records.base import fingerprint
from harnessctl.secrets.masking import mask_strings

# Said in a message, because changing the tools or tool_choice would lose the cached prefix.
ANSWER_NOW = "No tool calls are left. Give your final reply now, from what you have seen."
REPEAT_FINDINGS = "Only your final reply is read. Give each finding that you keep in it again."
_REMINDERS = 1


def finished(turn: Turn, *also: str) -> Turn:
    if turn.stop != "end_turn" and turn.stop not in also:
        raise from_stop(turn.stop, turn.stop_detail)
    return turn


def converse(
    dispatcher: Dispatcher,
    call: Call,
    prompt: Prompt,
    request: Request[ReplyT],
    tool_turns: int,
    mask: Callable[[str], str],
) -> tuple[ReplyT, Entry]:
    readings: list[tuple[str, object, str]] = []

    def accept(turn: Turn) -> Turn | tuple[ReplyT, Entry]:
        if turn.stop == "tool_use" and turn.calls and prompt.tools:
            return turn
        value = json_in(finished(turn).text)
        if calls := take_calls(value):
            return replace(turn, calls=calls)
        reply, value = as_reply(value, request.reply, mask)
        return reply, Entry(turn.model, value, readings, [turn.notice] if turn.notice else [])

    for turns_left in range(tool_turns, -_REMINDERS - 1, -1):
        outcome = dispatcher.turn(call, prompt, accept)
        if not isinstance(outcome, Turn):
            return outcome
        results = []
        for wanted in outcome.calls:
            text = ANSWER_NOW
            if request.tools and turns_left > 0:
                text = request.tools.call(wanted.name, wanted.arguments)
                readings.append((wanted.name, mask_strings(wanted.arguments, mask), fingerprint(text)))
            results.append(encodable(mask(text)))
        notes = [*[REPEAT_FINDINGS] * reports_findings(outcome.text), *[ANSWER_NOW] * (turns_left <= 1)]
        answered = _answering(outcome, results, " ".join(notes))
        prompt = replace(prompt, history=[*prompt.history, outcome, answered])
    remedy = "Run it again, or raise limits.tool_turns in the policy."
    raise Failure("tool-limit", "kept calling tools after it was told to answer", remedy)


def _answering(turn: Turn, results: list[str], note: str) -> Message | ToolResults:
    """The results go back in the form that the calls came in."""
    if turn.stop == "tool_use":
        return ToolResults([(call.id, text) for call, text in zip(turn.calls, results, strict=True)], note)
    return Message("user", results_as_text(turn.calls, results, note))
