import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from harnessctl.personas.subtitles import tracks_by_preference
from tests.support.advisors import MAINTAINER, keep

CAPTIONS = "WEBVTT\n\n00:01.000 --> 00:02.000\n{}\n"


@pytest.fixture
def page(tmp_path, monkeypatch):
    """Serves a video page that lists tracks in the given languages."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    monkeypatch.setattr(SimpleHTTPRequestHandler, "log_message", lambda *_: None)
    server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

    def publish(*languages):
        for language in languages:
            (tmp_path / f"{language}.vtt").write_text(CAPTIONS.format(language))
        tracks = "".join(f'<track kind="subtitles" srclang="{code}" src="{code}.vtt">' for code in languages)
        (tmp_path / "talk.html").write_text(f'<title>../A talk</title><video src="a.mp4">{tracks}</video>')
        return f"http://127.0.0.1:{server.server_port}/talk.html"

    yield publish
    server.shutdown()
    server.server_close()


def test_chinese_captions_come_before_english(project, page):
    result = project.run("advisor", "download-subtitles", page("en", "zh-Hans"), "--output-dir", "out")
    assert result.code == 0
    assert [path.read_text() for path in (project.root / "out").iterdir()] == [CAPTIONS.format("zh-Hans")]


def test_a_track_that_fails_gives_way_to_the_next(project, page, tmp_path):
    url = page("en", "zh")
    (tmp_path / "zh.vtt").unlink()
    assert project.run("advisor", "download-subtitles", url, "--json").json["language"] == "en"


def test_no_captions_is_exit_1(project, page):
    assert project.run("advisor", "download-subtitles", page()).code == 1


def test_automatic_captions_come_last_and_untranslated_first():
    video = {"subtitles": {"fr": [], "en-GB": []}, "automatic_captions": {"zh-Hans": [], "en-orig": []}}
    assert list(tracks_by_preference(video))[:2] == [("en-GB", False), ("en-orig", True)]


def test_a_missing_extra_gives_the_install_command(project, page, monkeypatch):
    monkeypatch.setitem(sys.modules, "yt_dlp", None)
    result = project.run("advisor", "download-subtitles", page())
    assert result.code == 2
    assert "pip install '.[personas]'" in result.err


def test_a_transcript_is_written_beside_its_captions_and_never_over_them(project):
    project.write("talk.vtt", CAPTIONS.format("Hello."))
    assert project.run("advisor", "clean-transcript", "talk.vtt", "--output", "talk.vtt").code == 2
    assert project.run("advisor", "clean-transcript", "talk.vtt").code == 0
    assert (project.root / "talk_transcript.txt").read_text() == "Hello.\n"


def test_research_counts_each_source_once_and_names_what_is_missing(project):
    keep(project)
    folder = ".harness/personas/the-maintainer/research"
    project.write(f"{folder}/01-writings.md", "## Essays\n- [primary] https://example.org/a.\n")
    project.write(
        f"{folder}/12-timeline.md", "- 二手 [x](http://www.example.org/a/)，https://example.org/b。\n"
    )
    summary = project.run("advisor", "merge-research", "keeper", "--json").json
    assert (summary["sources"], summary["primary_share"], summary["contradictions"]) == (2, 0.5, [])
    assert [name[:2] for name in summary["missing"]] == ["02", "03", "04", "05"]


@pytest.mark.parametrize(
    ("text", "code"), [(MAINTAINER, 0), ("# Notes\n## Other\nText.", 1), ("", 1)], ids=range(3)
)
def test_the_quality_check_exits_1_on_failure(project, text, code):
    project.write("one.md", text)
    assert project.run("advisor", "quality-check", "one.md").code == code
