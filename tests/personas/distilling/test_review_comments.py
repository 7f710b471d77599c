import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import urlsplit

import pytest

from harnessctl.personas.distilling.review_comments import read_export, remarks_by
from harnessctl.personas.distilling.review_hosts import fetch_comments
from harnessctl.records.errors import HarnessError
from tests.support.distilling import FALSE, NOTES, SAID, claim, note, portrait, script, written

HUNK = "@@ -1,2 +1,2 @@\n keep()\n-drop(old)\n+drop(index)"
PULL = "https://github.com/shop/shop/pull/7#discussion_r"


def comment(number, login, body, **more):
    day = f"2026-0{number // 10 + 1}-1{number % 10}T00:00:00Z"
    said = {"id": number, "user": {"login": login}, "body": body, "created_at": day}
    return said | {"html_url": f"{PULL}{number}", "path": "db.py", "diff_hunk": HUNK} | more


THREAD = [comment(1, "author", FALSE), comment(2, "Lead", f"> {FALSE}\r\n\r\n{SAID[0]}", in_reply_to_id=1)]


@pytest.fixture
def forge():
    """Answers each path from `pages`, where "PATH 2" is a second page, and keeps what it was asked."""
    pages, asked = {}, []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append((self.path, self.headers))
            path = urlsplit(self.path).path + " 2" * ("&page=2" in self.path)
            self.send_response(200 if path in pages else 404)
            if f"{path} 2" in pages:
                self.send_header("Link", '<next>; rel="next"')
            self.end_headers()
            self.wfile.write(json.dumps(pages.get(path)).encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", pages, asked
        server.shutdown()


@pytest.mark.parametrize(
    "export",
    [
        json.dumps(THREAD),
        "".join(json.dumps([one]) for one in THREAD),
        json.dumps([[one] for one in THREAD * 2]),
        "\n".join(
            map(json.dumps, [*THREAD, comment(3, "lead", "Done, thanks!"), {"user": None, "body": "x"}])
        ),
        json.dumps({"pull": 7, "comments": THREAD}),
    ],
    ids=["array", "paginated", "slurped", "lines", "wrapped"],
)
def test_an_export_gives_one_persons_own_words_with_the_code(export):
    (remark,) = remarks_by("@lead", read_export(export))
    assert (remark.place, remark.words) == (f"{PULL}2", SAID[0])
    assert HUNK in remark.context and f"had said:\n{FALSE}" in remark.context


def test_what_is_no_export_or_has_nothing_of_theirs():
    assert read_export('{"essay": "Words"}') == read_export("[1] A footnote") == []
    for damaged in (json.dumps(THREAD)[:-9], f"```json\n{json.dumps(THREAD)}\n```"):
        with pytest.raises(HarnessError, match="not valid JSON"):
            read_export(damaged)
    with pytest.raises(HarnessError, match=r"since 2026-02-01.*author \(1\), Lead \(1\)"):
        remarks_by("lead", read_export(json.dumps(THREAD)), "2026-02-01")


def test_comments_from_github_become_linked_heuristics(project, model, forge):
    url, pages, asked = forge
    theirs = [comment(10 + number, "lead", text) for number, text in enumerate(NOTES.split("\n\n")[1:])]
    pages["/repos/shop/shop/pulls/comments"] = [*theirs, *THREAD]
    project.git("remote", "add", "origin", "git@github.com:shop/shop.git")
    rules = [claim(SAID[0], "Wait."), claim(FALSE, "Skip tests."), claim("keep() drop(old) drop(index)")]
    model.respond = script(
        notes={"notes": [*map(note, [*SAID, FALSE])]},
        changes={"portrait": portrait(heuristics=rules), "changes": []},
    )
    flags = ("--reviews-by", "lead", "--since", "2026-01-01", "--yes")
    result = project.run(
        "advisor", "distill", "Maintainer", *flags, env={"GITHUB_API_URL": url, "GH_TOKEN": "t"}
    )

    assert result.code == 0 and "+drop(index)" in model.requests[0].shared
    assert "since=2026-01-01" in asked[0][0] and asked[0][1]["Authorization"] == "Bearer t"
    assert f"## Decision Heuristics\n\n1. Wait. “{SAID[0]}” ({PULL}2)\n\n##" in written(project)["persona.md"]
    assert FALSE not in "".join(written(project).values())


def test_an_export_needs_a_login(project, model, tmp_path):
    (tmp_path / "export.txt").write_text(json.dumps(THREAD))
    result = project.run("advisor", "distill", "Lead", "--source", tmp_path / "export.txt", "--yes")
    assert result.code == 2 and "--reviews-by: author, Lead" in result.err


def test_gitlab_notes_get_their_hunk_and_address(forge, monkeypatch):
    url, pages, _ = forge
    monkeypatch.setenv("CI_API_V4_URL", url)
    place = {"base_sha": "a", "head_sha": "b", "new_path": "db.py", "old_line": None, "new_line": 2}
    notes = [
        {"id": 5, "author": {"username": "lead"}, "body": SAID[0], "position": place},
        {"id": 6, "author": {"username": "lead"}, "body": "changed this line in version 2", "system": True},
    ]
    top = "/projects/a%2Fb%2Fshop"
    pages[f"{top}/merge_requests"] = [{"user_notes_count": 0}]
    pages[f"{top}/merge_requests 2"] = [{"iid": 7, "web_url": "https://example.com/7"}]
    pages[f"{top}/merge_requests/7/discussions"] = [{"id": "d", "notes": notes}]
    pages[f"{top}/repository/compare"] = {"diffs": [{"new_path": "db.py", "diff": f"{HUNK}\n+later()\n"}]}
    comments, is_cut = fetch_comments("ssh://git@example.com:22/a/b/shop.git", "lead", "")
    assert [(one.place, one.hunk) for one in comments] == [("https://example.com/7#note_5", HUNK)]
    assert not is_cut


def test_no_token_goes_to_a_host_that_only_the_remote_names(monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "t")
    with pytest.raises(HarnessError, match="GITHUB_API_URL"):
        fetch_comments("https://github.example.com/shop/shop", "lead", "")
