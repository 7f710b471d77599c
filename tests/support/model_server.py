"""A scripted model on loopback that speaks Messages, chat completions and Responses.

It proves plumbing, timing and billing, never the quality of a review.
"""

import json
import re
import socket
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer

from tests.support.model_rules import MODELS, bill, refusal
from tests.support.model_script import (
    EMPTY_REVIEW,
    FAULTS,
    SLOW_FAULTS,
    Block,
    Body,
    Reply,
    Seen,
    Status,
    ToolUse,
    count_tokens,
)
from tests.support.model_wire import Messages, wire_for

__all__ = ["EMPTY_REVIEW", "FAULTS", "SLOW_FAULTS", "Block", "Body", "ModelServer", "Reply", "Seen"]
__all__ += ["Status", "ToolUse"]
DUMMY_KEY = "loopback-dummy-key"


def _with_criteria_met(seen, reply):
    """A script that says nothing of the criteria finds each of them met, by the README's title."""
    if not (isinstance(reply, dict) and "findings" in reply) or "criteria" in reply:
        return reply
    listing = re.search(r'kind="criteria">\n(.*?)\n</data-', seen.task, re.DOTALL)
    names = re.findall(r"^(.+?): ", listing[1], re.MULTILINE) if listing else []
    met = [{"id": name, "status": "met", "path": "README.md", "quote": "# Shop"} for name in names]
    return reply | {"criteria": met} if met else reply


class ModelServer:
    """`latency` is a response's whole time, of which `first_token` (default: a tenth) is silence.
    `per_token` adds that many seconds for each token of the reply.

    `respond` takes a `Seen` and returns a dict, a str, a ToolUse, a list of those, a Reply or a fault.
    An exception in it is raised again when the server stops.
    """

    def __init__(self, respond=None, latency=0, first_token=None):
        self.respond = respond
        self.latency = latency
        self.first_token = first_token
        self.per_token = 0
        self.models = set(MODELS)
        self.requests = []
        self.most_at_once = 0
        self.token_exchanges = 0
        self.stopping = threading.Event()
        self._at_once = 0
        self._cache = set()
        self._errors = []
        self._lock = threading.Lock()

    def __enter__(self):
        self._listener = _Listener(("127.0.0.1", 0), _Handler)
        self._listener.model = self
        self.url = f"http://127.0.0.1:{self._listener.server_address[1]}"
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_):
        self.stopping.set()
        # A connection wakes the listener, which saves polling for the stop.
        socket.create_connection(self._listener.server_address).close()
        self._thread.join()
        self._listener.server_close()
        if self._errors:
            raise self._errors[0]

    @property
    def env(self):
        return {
            "ANTHROPIC_BASE_URL": self.url,
            "ANTHROPIC_API_KEY": DUMMY_KEY,
            "OPENAI_BASE_URL": f"{self.url}/v1",
        }

    @property
    def billed_input(self):
        return sum(seen.billed_input for seen in self.requests)

    @property
    def one_read(self):
        """The size of the first request that was answered."""
        return next(seen.input_tokens for seen in self.requests if seen.input_tokens)

    def reset(self):
        """Forgets the requests and empties the prompt cache."""
        with self._lock:
            self.requests.clear()
            self._cache.clear()
            self.most_at_once = 0

    def _serve(self):
        while not self.stopping.is_set():
            self._listener.handle_request()

    def handle(self, seen, out):
        wire = wire_for(seen.path)
        with self._lock:
            self.requests.append(seen)
            readable = set(self._cache)
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
        try:
            finish = self._answer(seen, wire, readable, out)
        finally:
            with self._lock:
                self._at_once -= 1
        # Counted out first, since the client may send its next request as soon as it has the last byte.
        finish()

    def _script(self, seen, wire):
        if wire is Messages and (error := refusal(seen, self.models)):
            seen.rejected = error.message
            return error
        try:
            action = self.respond(seen) if self.respond else None
        except Exception as error:
            self._errors.append(error)
            return Status(400, "invalid_request_error", f"The test's script failed: {error!r}")
        if isinstance(action, Status | Body | Reply):
            return action
        return Reply(_with_criteria_met(seen, EMPTY_REVIEW if action is None else action))

    def _answer(self, seen, wire, readable, out):
        action = self._script(seen, wire)
        if isinstance(action, Status):
            error = {
                "type": "error",
                "error": {"type": action.type, "message": action.message, **action.extra},
            }
            return lambda: out.whole(action.code, json.dumps(error), headers=action.headers)
        if isinstance(action, Body):
            return lambda: action.text is None or out.whole(200, action.text, action.content_type)
        written = bill(seen, readable)
        streamed = seen.body.get("stream")
        silence = self.latency / 10 if self.first_token is None else self.first_token
        seen.output_tokens = count_tokens(repr(action.content))
        seen.seconds = self.latency + self.per_token * seen.output_tokens
        self._wait(seen, silence if streamed else seen.seconds)
        with self._lock:
            self._cache |= written
            seen.answering = time.monotonic()
        if not streamed:
            return lambda: out.whole(200, json.dumps(wire.document(seen, action)))
        opening, content, ending = wire.stream(seen, action)
        out.begin_stream(opening)
        self._wait(seen, seen.seconds)
        out.chunk(content)
        if action.breaks:
            return lambda: BREAKS[action.breaks](out, wire, self.stopping)
        return lambda: out.chunk(ending, last=True)

    def _wait(self, seen, seconds):
        self.stopping.wait(seen.started + seconds - time.monotonic())


def _trickle(out, wire, stopping):
    while not stopping.wait(0.02):
        out.chunk(wire.keep_alive)


BREAKS = {
    "error-event": lambda out, wire, _: out.chunk(wire.error, last=True),
    "bad-event": lambda out, *_: out.chunk("event: message_delta\ndata: {not json\n\n", last=True),
    "early-end": lambda out, wire, _: out.chunk(wire.keep_alive, last=True),
    "cut": lambda *_: None,
    "stall": lambda _out, _wire, stopping: stopping.wait(),
    "trickle": _trickle,
}


class _Listener(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        # Clients hang up at their deadline, or are killed.
        with suppress(ConnectionError):
            self.handle_one_request()

    def do_POST(self):
        length = int(self.headers.get("content-length", 0))
        if len(data := self.rfile.read(length)) < length:
            return
        path = self.path.partition("?")[0]
        if path == "/v1/oauth/token":
            self.server.model.token_exchanges += 1
            token = {"access_token": "exchanged-dummy", "token_type": "Bearer", "expires_in": 3600}
            self.whole(200, json.dumps(token))
            return
        if not wire_for(path):
            self.whole(404, json.dumps({"error": {"type": "not_found_error", "message": "No such path."}}))
            return
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.server.model.handle(Seen(json.loads(data), path, headers, time.monotonic()), self)

    def whole(self, code, text, content_type="application/json", headers=None):
        data = text.encode()
        self._head(code, {"content-type": content_type, "content-length": len(data), **(headers or {})})
        self.wfile.write(data)

    def begin_stream(self, text):
        self._head(200, {"content-type": "text/event-stream", "transfer-encoding": "chunked"})
        self.chunk(text)

    def chunk(self, text, last=False):
        data = text.encode()
        self.wfile.write(b"%x\r\n%s\r\n%s" % (len(data), data, b"0\r\n\r\n" if last else b""))

    def _head(self, code, headers):
        self.send_response(code)
        for name, value in {**headers, "connection": "close"}.items():
            self.send_header(name, str(value))
        self.end_headers()

    def log_message(self, *_):
        pass
