"""From SRT or WebVTT to a transcript, with no word lost or repeated.

Automatic captions show the same words in several cues, and speakers also repeat themselves. Words are
dropped only where the cues around them show that the display, not the speaker, is repeating.
"""

import html
import re
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from harnessctl.records.errors import HarnessError

MAX_CAPTION_BYTES = 20_000_000

_TIME = r"(?:(\d{1,4}):)?(\d{1,2}):(\d{1,2})(?:[.,](\d{1,3}))?"
_TIMING = re.compile(rf"\s*{_TIME}\s*-->\s*{_TIME}")
_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s+([^<>]{1,200})>")
# Only the tags that the formats define: any other `<` is speech.
_TAG = re.compile(
    r"</?(?:[cibuv]|ruby|rt)(?:\.[\w.-]*)?>|</?(?:font|lang)(?: [^<>]{0,200})?>"
    r"|<[\d:]+[.,]\d+>|\{\\[^{}]{1,80}\}",
    re.IGNORECASE,
)
_NOT_SPEECH = re.compile(r"(?:NOTE|STYLE|REGION|WEBVTT)(?:\s|$)")
_UNSPACED = "\u3000-\u9fff\uff00-\uffef"
_WORD = re.compile(rf"[\u3040-\u9fff]|[^\W{_UNSPACED}]+")
_NEW_TURN = re.compile(r">>|- |[A-Z][\w.]*(?: [A-Z][\w.]*){0,2}: ")

# Automatic captions hold a finished line for an instant before it scrolls.
_INSTANT_SECONDS = 0.05
_PAUSE_SECONDS = 1.0
_LONGEST_OVERLAP = 100
_PARAGRAPH_CHARACTERS = 200


class _Line(NamedTuple):
    speaker: str
    text: str


@dataclass(frozen=True)
class _Cue:
    start: float
    end: float
    lines: list[_Line]

    @property
    def words(self) -> list[tuple[str, str]]:
        return [(line.speaker, word.casefold()) for line in self.lines for word in _WORD.findall(line.text)]


def read_captions(path: Path) -> str:
    if path.stat().st_size > MAX_CAPTION_BYTES:
        raise HarnessError(f"The file is over {MAX_CAPTION_BYTES:,} bytes", "Split it.", str(path))
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise HarnessError("The file is not UTF-8 text", "Save it as UTF-8.", str(path)) from error


def clean_captions(text: str, path: str = "") -> str:
    cues = _cues(text)
    if not cues:
        cause = "The file has no captions: no text follows a line such as `00:01.000 --> 00:03.000`"
        raise HarnessError(cause, "Give an SRT or WebVTT file.", path)
    pairs = list(pairwise(cues))
    scrolled = _where_habitual([_scrolled_lines(*pair) for pair in pairs])
    overlaps = [_overlap(*pair) for pair in pairs]
    moving = [0 if old.words == new.words else n for n, (old, new) in zip(overlaps, pairs, strict=True)]
    grown = _where_habitual(moving)
    scrolls = sum(map(bool, scrolled)) > sum(bool(g and not s) for g, s in zip(grown, scrolled, strict=True))
    grows = not scrolls and 2 * sum(map(bool, grown)) >= len(pairs)
    lines = list(cues[0].lines)
    for index, (old, new) in enumerate(pairs):
        if new.lines == old.lines and new.start < old.end:
            continue
        if scrolls or scrolled[index]:
            lines += new.lines[_scrolled_lines(old, new) :]
        else:
            lines += _without_words(new.lines, overlaps[index] if grows else grown[index])
    return _transcript(lines)


def _cues(text: str) -> list[_Cue]:
    timed: list[tuple[re.Match[str], list[str]]] = []
    for line in re.split(r"\r\n?|\n", text.removeprefix("\ufeff")):
        if timing := _TIMING.match(line):
            if timed:
                _drop_identifier(timed[-1][1], numbered="," in timing[0])
            timed.append((timing, []))
        elif timed:
            timed[-1][1].append(line)
    cues = (_Cue(_seconds(*t.groups()[:4]), _seconds(*t.groups()[4:]), _speech(body)) for t, body in timed)
    return [cue for cue in cues if cue.lines]


def _drop_identifier(body: list[str], *, numbered: bool) -> None:
    """The line above a timing names the next cue, if a blank line or SRT's numbering sets it apart."""
    if len(body) > 1 and (body[-1].strip().isdigit() if numbered else _is_apart(body)):
        body.pop()


def _is_apart(body: list[str]) -> bool:
    # Automatic captions open a cue with a line of one space, which does not end it.
    return not body[-2] or (len(body) > 2 and body[-2].isspace())


def _seconds(hours: str | None, minutes: str, seconds: str, fraction: str | None) -> float:
    return int(hours or 0) * 3600 + int(minutes) * 60 + float(f"{seconds}.{fraction or 0}")


def _speech(body: list[str]) -> list[_Line]:
    payload, *later = "\n".join(body).split("\n\n")
    kept = "\n".join([payload, *(block for block in later if not _NOT_SPEECH.match(block.lstrip("\n")))])
    parts = ["", *_VOICE.split(kept)]
    return [
        _Line(html.unescape(speaker).strip(), text)
        for speaker, words in zip(parts[::2], parts[1::2], strict=True)
        for line in words.split("\n")
        if (text := " ".join(html.unescape(_TAG.sub("", line)).split()))
    ]


def _scrolled_lines(old: _Cue, new: _Cue) -> int:
    """How many of the new cue's lines were already on the screen."""
    most = len(new.lines) - (new.end - new.start > _INSTANT_SECONDS and new.lines != old.lines[1:])
    counts = range(min(most, len(old.lines), _LONGEST_OVERLAP), 0, -1)
    return next((count for count in counts if new.lines[:count] == old.lines[-count:]), 0)


def _overlap(old: _Cue, new: _Cue) -> int:
    """How many words open the new cue and close the old: all of the old one, or at least two."""
    if new.start - old.end > _PAUSE_SECONDS:
        return 0
    before, after = old.words, new.words
    counts = [len(before), *range(min(len(before), _LONGEST_OVERLAP), 1, -1)]
    return next((count for count in counts if after[:count] == before[-count:]), 0)


def _where_habitual(repeats: list[int]) -> list[int]:
    """Keeps the repeats that run through the track or through several cues; a lone one is speech."""
    if 2 * sum(map(bool, repeats)) > len(repeats):
        return repeats
    padded = [0, *repeats, 0]
    return [count if padded[index] or padded[index + 2] else 0 for index, count in enumerate(repeats)]


def _without_words(lines: list[_Line], count: int) -> list[_Line]:
    kept = []
    for line in lines:
        words = list(_WORD.finditer(line.text))
        if not count:
            kept.append(line)
        elif count < len(words):
            rest = line.text[words[count - 1].end() :]
            kept.append(_Line(line.speaker, re.sub(r"^[,.!?;:，。！？、]*\s*", "", rest)))
        count = max(0, count - len(words))
    return kept


def _transcript(lines: list[_Line]) -> str:
    paragraphs: list[str] = []
    speaker = None
    for line in lines:
        if line.speaker != speaker or _NEW_TURN.match(line.text) or _is_full(paragraphs[-1]):
            paragraphs.append(
                f"{line.speaker}: {line.text}" if line.speaker not in ("", speaker) else line.text
            )
        else:
            unspaced = re.fullmatch(rf"[{_UNSPACED}]{{2}}", paragraphs[-1][-1] + line.text[0])
            paragraphs[-1] += line.text if unspaced else f" {line.text}"
        speaker = line.speaker
    return "\n\n".join(paragraphs) + "\n"


def _is_full(paragraph: str) -> bool:
    ends_sentence = paragraph.endswith((".", "!", "?", "。", "！", "？"))
    return len(paragraph) >= _PARAGRAPH_CHARACTERS * (1 if ends_sentence else 4)
