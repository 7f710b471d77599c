"""GitHub and GitLab on loopback, with one pull request.

With FORGE_OPENAPI set, every REST request to GitHub is validated against its published description.
"""

import json
import os
import re
import threading
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from harnessctl.records.base import utc_now

BOT, REPOSITORY, NUMBER = "github-actions[bot]", "shop/shop", 7
WRITE_TOKEN, READ_TOKEN = "loopback-write", "loopback-read"
_REPO, _MERGE_REQUEST = f"/repos/{REPOSITORY}", f"/api/v4/projects/1/merge_requests/{NUMBER}"
_ACCOUNTS = {BOT: 1, "maintainer": 2}


class ForgeServer:
    """`pull` returns the pull request object, and `diff_lines` the (path, line) pairs that take comments."""

    def __init__(self, pull, diff_lines):
        self.pull, self.diff_lines = pull, diff_lines
        self.comments, self.inline, self.reruns, self.requests = [], [], [], []
        self.permissions = {"maintainer": "write"}
        # (method, pattern of the path) to a list of (status, headers[, message]); the last lasts unless None.
        self.faults = {}
        self._ids, self._errors = count(100), []

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.forge = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
        if self._errors:
            raise self._errors[0]

    @property
    def summaries(self):
        return [
            c for c in self.comments if c["user"]["login"] == BOT and c["body"].startswith("<!-- harnessctl")
        ]

    def say(self, login, body, at=None):
        self.comments.append(self._comment(login, body, at))
        return self.comments[-1]

    def reply(self, login, body, to):
        assert any(c["id"] == to and "in_reply_to_id" not in c for c in self.inline)
        self.inline.append(self._comment(login, body) | {"in_reply_to_id": to})
        return self.inline[-1]

    def _comment(self, login, body, at=None):
        number, at = next(self._ids), at or utc_now()
        comment = {"id": number, "node_id": f"IC_{number}", "body": body, "created_at": at, "updated_at": at}
        author = {"id": _ACCOUNTS.get(login, 3), "username": login}
        return comment | {"user": {"login": login}, "author": author}

    def _discussions(self, route, body):
        if route == "GET /discussions":
            threads = {}
            for note in (*self.comments, *self.inline):
                threads.setdefault(note.get("in_reply_to_id", note["id"]), []).append(note)
            return 200, [{"id": f"d{number}", "notes": notes} for number, notes in threads.items()]
        if route == "POST /discussions":
            place = body["position"]
            assert {"base_sha", "start_sha", "head_sha", "position_type", "old_path"} <= set(place)
            if (place["new_path"], place["new_line"]) not in self.diff_lines():
                return 400, {"message": "line_code must be a valid line code"}
            self.inline.append(self._comment(BOT, body["body"]) | body)
            return 201, {}
        method, number = re.match(r"(\w+) /discussions/d(\d+)", route).groups()
        if method == "PUT":
            next(note for note in self.inline if note["id"] == int(number)).update(body)
            return 200, {}
        return 201, self.reply(BOT, body["body"], int(number))

    def answer(self, method, url, token, body):
        path, query = urlsplit(url).path, dict(parse_qsl(urlsplit(url).query))
        self.requests.append((method, path))
        if os.environ.get("FORGE_OPENAPI") and not path.startswith("/api/v4/"):
            validate(method, path, query, body)
        for (verb, pattern), faults in self.faults.items():
            if verb == method and re.search(pattern, path):
                fault = faults.pop(0) if len(faults) > 1 else faults[0]
                if fault:
                    return fault[0], {"message": "".join(fault[2:]) or "A scripted fault"}, fault[1]
        if token not in (WRITE_TOKEN, READ_TOKEN):
            return 401, {}, {}
        if method != "GET" and token != WRITE_TOKEN:
            return 403, {"message": "Resource not accessible by integration"}, {}
        if len((body or {}).get("body", "")) > 65_536:
            return 422, {"message": "Body is too long"}, {}
        status, reply = self._route(f"{method} {path}", query, body)
        if not isinstance(reply, list):
            return status, reply, {}
        size = int(query.get("per_page", 30))
        end = size * int(query.get("page", 1))
        return status, reply[end - size : end], {"Link": '<next>; rel="next"'} if end < len(reply) else {}

    def _route(self, route, query, body):
        last = route.rpartition("/")[2]
        if route == "GET /user":
            return 403, {"message": "Resource not accessible by integration"}
        if route == "GET /api/v4/user":
            return 200, {"id": _ACCOUNTS[BOT]}
        if route == "GET /api/v4/projects/1/members/all/2":
            return 200, {"access_level": 30}
        if route in (f"GET {_REPO}/pulls/{NUMBER}", f"GET {_MERGE_REQUEST}"):
            pull = self.pull()
            diff_refs = dict.fromkeys(("base_sha", "start_sha"), pull["base"]["sha"])
            author = {"username": pull["user"]["login"]}
            return 200, pull | {"sha": pull["head"]["sha"], "diff_refs": diff_refs, "author": author}
        if route == f"GET {_REPO}/issues/{NUMBER}/comments":
            return 200, self.comments
        if re.fullmatch(rf"GET {_REPO}/issues/\d+/comments", route):
            return 200, []
        if f"{_MERGE_REQUEST}/discussions" in route:
            return self._discussions(route.replace(_MERGE_REQUEST, ""), body)
        if route in (f"POST {_REPO}/issues/{NUMBER}/comments", f"POST {_MERGE_REQUEST}/notes"):
            return 201, self.say(BOT, body["body"])
        if route in (f"PATCH {_REPO}/issues/comments/{last}", f"PUT {_MERGE_REQUEST}/notes/{last}"):
            next(c for c in self.comments if c["id"] == int(last)).update(body=body["body"])
            return 200, {}
        if route == f"GET {_REPO}/pulls/{NUMBER}/comments":
            return 200, self.inline
        if route == f"POST {_REPO}/pulls/{NUMBER}/reviews":
            spans = ((c["path"], c.get("start_line", c["line"]), c["line"]) for c in body["comments"])
            if not {(path, n) for path, a, b in spans for n in range(a, b + 1)} <= self.diff_lines():
                return 422, {"message": "Line could not be resolved"}
            self.inline += [self._comment(BOT, comment["body"]) | comment for comment in body["comments"]]
            return 200, {}
        if match := re.fullmatch(rf"POST {_REPO}/pulls/{NUMBER}/comments/(\d+)/replies", route):
            return 201, self.reply(BOT, body["body"], int(match[1]))
        if match := re.fullmatch(f"GET {_REPO}/collaborators/(.+)/permission", route):
            return 200, {"permission": self.permissions.get(match[1], "read")}
        if route == f"GET {_REPO}/actions/workflows/pre-merge.yml/runs":
            run = {"id": 55, "event": "pull_request", "status": "completed"}
            return 200, {"workflow_runs": [run] * (query["head_sha"] == self.pull()["head"]["sha"])}
        if route == f"POST {_REPO}/actions/runs/55/rerun":
            self.reruns.append(self.pull()["head"]["sha"])
            return 201, {}
        return 404, {"message": "Not Found"}


class _Handler(BaseHTTPRequestHandler):
    def respond(self):
        forge, data = self.server.forge, self.rfile.read(int(self.headers.get("Content-Length", 0)))
        token = self.headers.get("PRIVATE-TOKEN") or self.headers.get("Authorization", "").removeprefix(
            "Bearer "
        )
        try:
            status, reply, headers = forge.answer(self.command, self.path, token, json.loads(data or "null"))
        except Exception as error:  # Raised again when the server stops.
            forge._errors.append(error)
            status, reply, headers = 400, {}, {}
        payload = json.dumps(reply).encode()
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(payload)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(payload)

    do_GET = do_POST = do_PATCH = do_PUT = respond

    def log_message(self, *_):
        pass


@cache
def _description():
    return json.loads(Path(os.environ["FORGE_OPENAPI"]).read_bytes())


def validate(method, path, query, body):
    from jsonschema import Draft4Validator

    api = _description()
    templates = [t for t in api["paths"] if re.fullmatch(re.sub(r"\{[^}]+\}", "[^/]+", t), path)]
    assert templates, f"GitHub has no {path}"
    template = min(templates, key=lambda candidate: candidate.count("{"))
    operation = api["paths"][template].get(method.lower())
    assert operation and not operation.get("deprecated"), f"GitHub has no {method} {template}"

    def check(value, schema):
        Draft4Validator(schema | {"components": api["components"]}).validate(value)

    shared = api["components"]["parameters"]
    listed = [
        shared[p["$ref"].rpartition("/")[2]] if "$ref" in p else p for p in operation.get("parameters", [])
    ]
    parameters = {parameter["name"]: parameter["schema"] for parameter in listed}
    pairs = zip(template.split("/"), path.split("/"), strict=True)
    for name, value in ({name[1:-1]: value for name, value in pairs if "{" in name} | query).items():
        assert name in parameters, f"{method} {template} takes no {name}"
        check(int(value) if parameters[name].get("type") == "integer" else value, parameters[name])
    described = operation.get("requestBody", {})
    if body is not None or described.get("required"):
        schema = described["content"]["application/json"]["schema"]
        check(body, schema)
        assert set(body) <= set(schema["properties"]), f"{method} {template} has unknown fields"
