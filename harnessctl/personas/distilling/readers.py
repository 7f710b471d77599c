"""The text of one source file, by its type."""

import io
import logging
import posixpath
import re
import zipfile
import zlib
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote
from xml.etree import ElementTree

from harnessctl.personas.captions import clean_captions
from harnessctl.records.errors import HarnessError
from harnessctl.records.text import one_line
from harnessctl.workspace.files import decode

MAX_FILE_BYTES = 100_000_000
MAX_UNPACKED_BYTES = 30_000_000
EXPORTS = (".json", ".jsonl", ".ndjson")
_BLOCKS = "p,div,li,tr,td,th,dt,dd,br,pre,blockquote,section,article,title,h1,h2,h3,h4,h5,h6"
_EMPTY_ELEMENT = re.compile(r"<(?:title|script|style)\b[^<>]*/>", re.IGNORECASE)


class Reading(NamedTuple):
    text: str
    # What part of the file gave no text.
    gap: str = ""


def read_source(path: Path) -> Reading:
    """A file of an unknown type is read as text."""
    if path.stat().st_size > MAX_FILE_BYTES:
        raise HarnessError(f"The file is over the limit of {MAX_FILE_BYTES:,} bytes", "Split it.")
    reading = READERS.get(path.suffix.lower(), _plain)(path.read_bytes())
    if not reading.text.strip():
        raise HarnessError("The file has no text", "If it is a scan, run OCR on it first.")
    return reading


def _plain(data: bytes) -> Reading:
    text = decode(data)
    if "\0" in text or text.count("\ufffd") > len(text) / 100:
        raise HarnessError("The file is not UTF-8 text", "Save it as UTF-8.")
    return Reading(text)


def _captions(data: bytes) -> Reading:
    return Reading(clean_captions(_plain(data).text))


def _html(data: bytes) -> Reading:
    # XHTML may close these in the opening tag, and an HTML parser would then swallow the page.
    page = _extra("selectolax.lexbor").LexborHTMLParser(_EMPTY_ELEMENT.sub("", _plain(data).text))
    page.strip_tags(["script", "style", "template"])
    for block in page.css(_BLOCKS):
        block.insert_before("\n")
        block.insert_after("\n")
    return Reading(re.sub(r"\n\s*\n", "\n\n", page.text()).strip())


def _pdf(data: bytes) -> Reading:
    pypdf = _extra("pypdf")
    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    faults = (pypdf.errors.PyPdfError, pypdf.errors.DependencyError, NotImplementedError)
    try:
        pages = [page.extract_text() for page in pypdf.PdfReader(io.BytesIO(data)).pages]
    except (*faults, ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise _damaged("PDF", error) from error
    blank = [str(number) for number, text in enumerate(pages, 1) if not text.strip()]
    return Reading("\n\n".join(pages), f"No text on page {one_line(', '.join(blank), 80)}." if blank else "")


def _epub(data: bytes) -> Reading:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as book:
            return Reading("\n\n".join(_html(chapter).text for chapter in _chapters(book)))
    except (zipfile.BadZipFile, zlib.error, SyntaxError, LookupError, RuntimeError, EOFError) as error:
        raise _damaged("EPUB", error) from error


def _chapters(book: zipfile.ZipFile) -> list[bytes]:
    """In reading order."""
    room = MAX_UNPACKED_BYTES

    def unpack(name: str) -> bytes:
        nonlocal room
        with book.open(name) as member:
            content = member.read(room + 1)
        if (room := room - len(content)) < 0:
            raise HarnessError(f"The book unpacks to over {MAX_UNPACKED_BYTES:,} bytes", "Split it.")
        return content

    container = ElementTree.fromstring(unpack("META-INF/container.xml"))
    index = container.findall(".//{*}rootfile")[0].attrib["full-path"]
    package = ElementTree.fromstring(unpack(index))
    files = {item.attrib["id"]: unquote(item.attrib["href"]) for item in package.findall(".//{*}item")}
    names = [files[entry.attrib["idref"]] for entry in package.findall(".//{*}itemref")]
    return [unpack(posixpath.normpath(posixpath.join(posixpath.dirname(index), name))) for name in names]


def _damaged(kind: str, error: Exception) -> HarnessError:
    cause = f"The {kind} is damaged or encrypted ({one_line(str(error), 100)})"
    return HarnessError(cause, "Supply an open copy, or its text.")


def _extra(module: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        remedy = "Install harnessctl with its `personas` extra."
        raise HarnessError(f"Reading this type needs {module.partition('.')[0]}", remedy) from error


READERS: dict[str, Callable[[bytes], Reading]] = {
    **dict.fromkeys((".txt", ".text", ".md", ".markdown", ".rst", ".adoc"), _plain),
    **dict.fromkeys(EXPORTS, _plain),
    **dict.fromkeys((".html", ".htm", ".xhtml"), _html),
    **dict.fromkeys((".srt", ".vtt"), _captions),
    ".pdf": _pdf,
    ".epub": _epub,
}
