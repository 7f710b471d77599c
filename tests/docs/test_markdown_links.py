"""Every relative link and anchor in the project's Markdown resolves."""

import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PARSER = MarkdownIt().enable("table")


def links(page):
    for block in PARSER.parse(page.read_text(encoding="utf-8")):
        for token in block.children or ():
            if target := token.attrs.get("href") or token.attrs.get("src"):
                yield target


def anchors(page):
    """As GitHub derives them from headings."""
    tokens = PARSER.parse(page.read_text(encoding="utf-8"))
    titles = [tokens[at + 1].content for at, token in enumerate(tokens) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def broken_links(page):
    for link in links(page):
        url = urlsplit(link)
        target = page.parent / unquote(url.path) if url.path else page
        if not url.scheme and not (
            target.exists() and (not url.fragment or unquote(url.fragment) in anchors(target))
        ):
            yield link


def test_every_link_resolves():
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/**/*.md")]
    assert ROOT / "README.md" in pages
    assert [f"{page.relative_to(ROOT)}: {link}" for page in pages for link in broken_links(page)] == []


def test_a_missing_file_or_heading_is_noticed(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# It's `here`\n\n[a](#its-here) [b](page.md#gone) ![c](gone.png) `[d](code.md)`\n")
    assert list(broken_links(page)) == ["page.md#gone", "gone.png"]
