"""One person's pull request comments, from the JSON that GitHub and GitLab give."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from harnessctl.personas.vocabulary import WORD
from harnessctl.records.errors import HarnessError
from harnessctl.records.markdown import BLOCKS_ONLY, parse
from harnessctl.records.text import one_line

# Fewer words than this, as in "Done, thanks!", show no judgement.
FEWEST_WORDS = 4
_HUNK_LINES, _CONTEXT_CHARACTERS = 12, 1_000
_SPACE = re.compile(r"\s*")
# It may follow a fence or a line of comment.
_JSON_START = re.compile(r'(?:.*\n)?\s*[\[{][\s\[{]*"')
_NESTED = ("notes", "comments", "reviews")


class Comment(NamedTuple):
    """`thread` is shared by a comment and its replies. `place` is its web address, if that is known."""

    author: str
    body: str
    time: str
    place: str
    thread: str
    path: str
    hunk: str


class Remark(NamedTuple):
    """`words` are the author's own. `context` is the code, and what others said."""

    place: str
    words: str
    context: str


def read_export(text: str) -> list[Comment]:
    """Empty if this is other text. `gh api --paginate` prints one array after another."""
    values, position, decoder = [], 0, json.JSONDecoder()
    while (position := _SPACE.match(text, position).end()) < len(text):  # type: ignore[union-attr]
        try:
            value, position = decoder.raw_decode(text, position)
        except (ValueError, RecursionError) as error:
            if not (_JSON_START.match(text) and '"body"' in text):
                return []
            raise HarnessError(f"This export is not valid JSON: {error}", "Export it again.") from error
        values.append(value)
    return list(comments_in(values))


def comments_in(value: Any, thread: object = None) -> Iterator[Comment]:
    """In any nesting of pages, pull requests and discussions."""
    if isinstance(value, list):
        for item in value:
            yield from comments_in(item, thread)
    elif isinstance(value, dict):
        author = _text(value.get("user") or value.get("author"), "login", "username")
        # GitLab writes "added 1 commit" and the like in a person's name.
        if author and _text(value, "body") and not value.get("system"):
            place = _text(value, "html_url", "web_url", "url") or f"comment {value.get('id', '')}".strip()
            yield Comment(
                author,
                value["body"].replace("\r\n", "\n").replace("\r", "\n"),
                _text(value, "created_at", "createdAt", "submitted_at", "submittedAt"),
                place,
                str(value.get("in_reply_to_id") or thread or value.get("id") or id(value)),
                _text(value, "path") or _text(value.get("position"), "new_path", "old_path"),
                _text(value, "diff_hunk"),
            )
        for key, inner in value.items():
            if isinstance(inner, list) or key in _NESTED:
                yield from comments_in(inner, value.get("id") if key == "notes" else None)


def remarks_by(login: str, comments: Iterable[Comment], since: str = "") -> list[Remark]:
    """Oldest first."""
    wanted, remarks = login.removeprefix("@").casefold(), []
    authors: Counter[str] = Counter()
    before: dict[str, Comment] = {}
    for comment in sorted(dict.fromkeys(comments), key=lambda comment: comment.time):
        authors[comment.author] += 1
        if comment.author.casefold() == wanted and comment.time >= since:
            remarks.append(_remark(comment, before.get(comment.thread)))
        before[comment.thread] = comment
    if not remarks:
        found = ", ".join(f"{one_line(name, 40)} ({count})" for name, count in authors.most_common(8))
        cause = f"No review comment is by {login!r}" + f" since {since}" * bool(since)
        raise HarnessError(cause, f"The comments are by: {found or 'nobody'}.")
    return [remark for remark in remarks if len(WORD.findall(remark.words)) >= FEWEST_WORDS]


def _remark(comment: Comment, answered: Comment | None) -> Remark:
    # A quotation is another person's words, and a block of code or output is nobody's.
    tokens = parse(comment.body, comment.place, without=BLOCKS_ONLY)
    spans = [token.map for token in tokens if token.map and token.type in ("blockquote_open", "fence")]
    apart = {number for start, end in spans for number in range(start, end)}
    lines = list(enumerate(comment.body.split("\n")))
    parts = {
        f"The code in {comment.path}, down to the line in question": "\n".join(
            row[:200] for row in comment.hunk.splitlines()[-_HUNK_LINES:]
        ),
        "What somebody else had said": answered.body[:_CONTEXT_CHARACTERS]
        if answered and answered.author != comment.author
        else "",
        "Quotations and code in the comment": "\n".join(row for n, row in lines if n in apart)[
            :_CONTEXT_CHARACTERS
        ],
    }
    return Remark(
        comment.place,
        "\n".join(row for number, row in lines if number not in apart).strip(),
        "\n\n".join(f"{title}:\n{text}" for title, text in parts.items() if text),
    )


def _text(value: Any, *keys: str) -> str:
    found = (value.get(key) for key in keys) if isinstance(value, dict) else ()
    return next((text for text in found if text and isinstance(text, str)), "")
