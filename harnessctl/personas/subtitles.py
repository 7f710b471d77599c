"""Downloading a video's captions with yt-dlp."""

import logging
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from harnessctl.records.errors import ExitCode, HarnessError
from harnessctl.records.text import one_line

_MANUAL = (r"zh\b", r"en\b")
# A site may offer machine translations of the automatic captions; the spoken language comes first.
_AUTOMATIC = (r".+-orig$", *_MANUAL)


class NoCaptions(HarnessError):
    exit_code = ExitCode.BLOCKED


class Track(NamedTuple):
    language: str
    automatic: bool


def tracks_by_preference(video: Mapping[str, Any]) -> Iterator[Track]:
    for key, patterns in (("subtitles", _MANUAL), ("automatic_captions", _AUTOMATIC)):
        for pattern in patterns:
            languages = sorted(name for name in video.get(key) or {} if re.match(pattern, name))
            if languages:
                yield Track(languages[0], automatic=key != "subtitles")


def download_captions(url: str, folder: Path) -> tuple[Track, Path]:
    if not re.match(r"https?://", url, re.IGNORECASE):
        raise HarnessError(f"{url!r} is not a web address", "Give one that starts with https://.")
    try:
        from yt_dlp import YoutubeDL  # type: ignore[import-untyped]
        from yt_dlp.utils import DownloadError  # type: ignore[import-untyped]
    except ImportError as error:
        remedy = "In harnessctl's checkout, run `pip install '.[personas]'`."
        raise HarnessError("Downloading captions needs yt-dlp", remedy) from error
    options = _options(folder)
    cause = "The video has no Chinese, English or automatic captions"
    try:
        with YoutubeDL(options | {"writesubtitles": True, "writeautomaticsub": True}) as downloader:
            found = downloader.extract_info(url, download=False)
    except DownloadError as error:
        raise NoCaptions(_explained(error), "Check the address.") from error
    video = next(iter(found.get("entries") or [found]))
    for track in tracks_by_preference(video):
        kind = "writeautomaticsub" if track.automatic else "writesubtitles"
        try:
            with YoutubeDL(
                options | {kind: True, "subtitleslangs": [re.escape(track.language)]}
            ) as downloader:
                done = downloader.process_ie_result(dict(video), download=True)
            return track, Path(done["requested_subtitles"][track.language]["filepath"])
        except DownloadError as error:
            cause = _explained(error)
    raise NoCaptions(cause, "Try another recording, or supply a transcript.")


def _options(folder: Path) -> dict[str, Any]:
    # yt-dlp would print a site's text as it is; its errors reach the user through ours.
    silent = logging.Logger("yt-dlp")
    silent.disabled = True
    return {
        "logger": silent,
        "color": "never",
        "paths": {"home": str(folder)},
        "outtmpl": "%(title).100B [%(id).60B].%(ext)s",
        "subtitlesformat": "vtt/srt/best",
        "skip_download": True,
        "ignore_no_formats_error": True,
        "noplaylist": True,
        "playlist_items": "1",
        "overwrites": False,
        "socket_timeout": 30,
    }


def _explained(error: Exception) -> str:
    return f"No captions could be downloaded: {one_line(str(error).removeprefix('ERROR: '), 300)}"
