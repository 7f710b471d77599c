"""What a file's bytes are: text, media, or neither. Its name has no say."""

import codecs
import re
from contextlib import suppress

from harnessctl.workspace.files import decode

# As far as git itself looks for a NUL byte.
_SNIFFED_BYTES = 8000
_MARKS = {
    codecs.BOM_UTF32_LE: "UTF-32",
    codecs.BOM_UTF32_BE: "UTF-32",
    codecs.BOM_UTF16_LE: "UTF-16",
    codecs.BOM_UTF16_BE: "UTF-16",
}
_DECLARED = re.compile(
    rb"""(?:[^\n]*\n)?(?:[ \t]*\#[^\n]*?coding[:=]|<\?xml[^>]*encoding=["'])[ \t]*([\w.-]+)"""
)
# Images, sound, video and fonts.
_MEDIA = re.compile(
    rb"\x89PNG\r\n\x1a\n|\xff\xd8\xff|GIF8[79]a|BM.{4}\0{4}|II\*\0|MM\0\*|\0\0[\x01\x02]\0|icns\0|8BPS\0"
    rb"|RIFF.{4}(?:WEBP|WAVE|AVI )|.{4}ftyp|\x1a\x45\xdf\xa3|OggS\0|fLaC|ID3[\x02-\x04]|\xff[\xf1-\xfb]"
    rb"|wOF[F2]|OTTO\0|ttcf\0|\0\x01\0\0\0[\x01-\x40]",
    re.DOTALL,
)
_LFS_POINTER = re.compile(rb"version https://git-lfs\.github\.com/spec/v1\r?\n(?>(?:[\w.-]+ .*\n?)*)\s*")
# What `>>` leaves when the shell's encoding is not the file's.
_WIDE_LINE = re.compile(rb"(?:[ -~]\0){3}(?:\r\0)?\n\0")
_NARROW_ENDING = re.compile(rb"[ -~]{8}\r?\n\Z")


def as_utf8(data: bytes) -> bytes | None:
    """Text, converted from the encoding that it declares. None if it is not text in any one encoding."""
    saved, start = data, data[:_SNIFFED_BYTES]
    declared, marked = _DECLARED.match(start), wide_encoding(data)
    if encoding := marked or (declared and declared[1].decode()):
        with suppress(LookupError, ValueError):
            converted = data.decode(encoding).encode()
            # A declaration that does not survive its own encoding is false, as .NET's `utf-16` often is.
            if marked or _DECLARED.match(converted):
                data, start = converted, converted[:_SNIFFED_BYTES]
    # A stray NUL byte does not make text binary.
    odd = start.count(0) + start.decode(errors="replace").count("\ufffd")
    is_binary = (b"\0" in start or _MEDIA.match(start)) and 10 * odd >= len(start)
    return None if is_binary or mixes_encodings(saved) else data


def text_of(data: bytes | None) -> str:
    """A file's lines, numbered as its diff has them."""
    return decode(as_utf8(data) or data) if data else ""


def wide_encoding(data: bytes) -> str | None:
    """UTF-16 or UTF-32, if its first bytes say so."""
    return next((name for mark, name in _MARKS.items() if data.startswith(mark)), None)


def mixes_encodings(data: bytes) -> bool:
    if wide_encoding(data):
        return bool(_NARROW_ENDING.search(data[-10:]))
    return b"\n\0" in data and b"\0" not in data[:4] and bool(_WIDE_LINE.search(data))


def is_media(data: bytes) -> bool:
    return bool(_MEDIA.match(data)) and as_utf8(data) is None


def is_lfs_pointer(data: bytes) -> bool:
    return bool(_LFS_POINTER.fullmatch(data))
