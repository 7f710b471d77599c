"""Fetching the review comments of a repository from GitHub or GitLab, the newest first."""

import os
import re
from collections.abc import Iterator
from functools import cache
from urllib.parse import quote

from harnessctl.forges.interface import ForgeError
from harnessctl.forges.rest import Rest
from harnessctl.personas.distilling.review_comments import Comment, comments_in
from harnessctl.records.errors import HarnessError

MOST_COMMENTS, MOST_PAGES, MOST_MERGE_REQUESTS = 300, 100, 300
_REMOTE = re.compile(r"(?:\w+://)?(?:[^/@]*@)?([^/:]+)(?::\d+(?=/))?[:/]+(.+?)(?:\.git)?/*")
_HUNK_START = re.compile(r"@@ -(\d+)\S* \+(\d+)")


def fetch_comments(origin: str, login: str, since: str) -> tuple[list[Comment], bool]:
    """Everyone's comments, and whether older ones were left unread.

    A token goes only to its forge's public address or to one that the user set, never to a remote's host.
    """
    remote, environment = _REMOTE.fullmatch(origin), os.environ
    host, project = (remote[1].lower(), remote[2]) if remote else ("", "")
    github, gitlab = environment.get("GITHUB_API_URL"), environment.get("CI_API_V4_URL")
    if project and (host == "github.com" or (github and host != "gitlab.com")):
        token = (environment.get("GITHUB_TOKEN") or environment.get("GH_TOKEN", "")).strip()
        api = Rest(github or "https://api.github.com", {"Authorization": f"Bearer {token}"} if token else {})
        batches = _from_github(api, project, since)
    elif project and (host == "gitlab.com" or gitlab):
        token = environment.get("HARNESS_GITLAB_TOKEN", "").strip()
        api = Rest(gitlab or "https://gitlab.com/api/v4", {"PRIVATE-TOKEN": token} if token else {})
        batches = _from_gitlab(api, f"/projects/{quote(project, safe='')}", login, since)
    else:
        remedy = (
            "For your own server, make `origin` the project's URL there, and set GITHUB_API_URL or "
            "CI_API_V4_URL. Or give an export with --source."
        )
        raise HarnessError("The remote `origin` is not on github.com or gitlab.com", remedy)
    comments: list[Comment] = []
    theirs = 0
    for batch, is_last_allowed in batches:
        comments += batch
        theirs += sum(comment.author.casefold() == login.casefold() for comment in batch)
        if theirs >= MOST_COMMENTS or is_last_allowed:
            return comments, True
    return comments, False


def _from_github(api: Rest, project: str, since: str) -> Iterator[tuple[list[Comment], bool]]:
    query = {"sort": "created", "direction": "desc"} | ({"since": f"{since}T00:00:00Z"} if since else {})
    for number, page in enumerate(api.each_page(f"/repos/{quote(project)}/pulls/comments", **query), 1):
        yield list(comments_in(page)), number >= MOST_PAGES


def _from_gitlab(api: Rest, project: str, login: str, since: str) -> Iterator[tuple[list[Comment], bool]]:
    """GitLab lists notes by merge request, and gives a position where GitHub gives the hunk."""

    @cache
    def diffs(base: str, head: str) -> dict[str, str]:
        try:
            compared = api.call("GET", f"{project}/repository/compare", None, **{"from": base, "to": head})
        except ForgeError as error:
            # The commits of an old version may be gone.
            if error.status != 404:
                raise
            return {}
        return {file["new_path"]: file["diff"] for file in compared["diffs"]}

    query = {"state": "all", "order_by": "updated_at"} | (
        {"updated_after": f"{since}T00:00:00Z"} if since else {}
    )
    listed = (request for page in api.each_page(f"{project}/merge_requests", **query) for request in page)
    for number, request in enumerate((one for one in listed if one.get("user_notes_count", 1)), 1):
        discussions = api.pages(f"{project}/merge_requests/{request['iid']}/discussions")
        for note in (note for discussion in discussions for note in discussion["notes"]):
            note["web_url"] = f"{request['web_url']}#note_{note['id']}"
            if (place := note.get("position")) and note["author"]["username"].casefold() == login.casefold():
                diff = diffs(place["base_sha"], place["head_sha"]).get(place["new_path"], "")
                note["diff_hunk"] = _down_to(diff, place.get("old_line"), place.get("new_line"))
        yield list(comments_in(discussions)), number >= MOST_MERGE_REQUESTS


def _down_to(diff: str, old_line: int | None, new_line: int | None) -> str:
    """The hunk that holds the line, ending at it."""
    rows: list[str] = []
    old = new = 0
    for row in diff.split("\n"):
        if start := _HUNK_START.match(row):
            rows, old, new = [row], int(start[1]) - 1, int(start[2]) - 1
        elif not row.startswith("\\"):
            rows.append(row)
            in_old, in_new = not row.startswith("+"), not row.startswith("-")
            old, new = old + in_old, new + in_new
            if (in_new and new == new_line) if new_line else (in_old and old == old_line):
                return "\n".join(rows)
    return ""
