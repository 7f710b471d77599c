import zipfile

import pytest
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from harnessctl.personas.distilling import readers
from harnessctl.personas.distilling.quotations import Quotations
from harnessctl.personas.distilling.sources import SourceText, Wanted, gather, in_parts
from harnessctl.records.errors import HarnessError
from harnessctl.records.usage import estimate_tokens
from harnessctl.secrets.masking import Masker


def write_pdf(path, *pages):
    writer = PdfWriter()
    font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    font = DictionaryObject({NameObject(key): NameObject(value) for key, value in font.items()})
    for text in pages:
        page, stream = writer.add_blank_page(200, 200), DecodedStreamObject()
        page["/Resources"][NameObject("/Font")] = DictionaryObject({NameObject("/F1"): font})
        stream.set_data(f"BT /F1 12 Tf 10 100 Td ({text}) Tj ET".encode())
        page.replace_contents(stream)
    writer.write(path)


def write_epub(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("META-INF/container.xml", '<c xmlns="u"><rootfile full-path="o/p.opf"/></c>')
        items = '<item id="a" href="a%20b.xhtml"/><item id="z" href="z.xhtml"/>'
        book.writestr("o/p.opf", f'<p xmlns="u">{items}<itemref idref="z"/><itemref idref="a"/></p>')
        book.writestr("o/a b.xhtml", "<html><head><title/></head><body><p>Last chapter.</p></body></html>")
        book.writestr("o/z.xhtml", "<p>First chapter.</p>")


@pytest.fixture
def read(tmp_path):
    return lambda *paths, authors=(), repo=tmp_path: gather(
        Wanted(paths, authors, repository=repo), Masker(tmp_path / "state")
    )


def texts(material):
    return {source.name: " ".join(source.text.split()) for source in material.sources}


def test_a_folder_gives_every_type_and_names_what_it_could_not_read(tmp_path, read):
    folder = tmp_path / "notes"
    (folder / "talks").mkdir(parents=True)
    (folder / "a.MD").write_bytes(b"\xef\xbb\xbfPlain\r\nwords")
    (folder / "b.html").write_text("<script>no()</script><p>Un<b>done</b> &amp; out</p><p>Next</p>")
    (folder / "talks/c.srt").write_text("1\n00:00:01,000 --> 00:00:02,000\nSpoken words\n")
    write_pdf(folder / "d.pdf", "Page one", "", "Page three")
    write_epub(folder / "e.epub")
    write_pdf(folder / "scan.pdf", "")
    unread = {".env": b"A=1", "x.docx": b"PK", "bad.pdf": b"%PDF-1.4", "bad.epub": b"no", "empty.txt": b" "}
    unread |= {"wide.txt": "Wide".encode("utf-16"), "gbk.txt": "中文笔记".encode("gbk")}
    for name, content in unread.items():
        (folder / name).write_bytes(content)
    (tmp_path / "private.txt").write_text("Elsewhere")
    (folder / "link.txt").symlink_to(tmp_path / "private.txt")
    material = read(folder)
    assert texts(material) == {
        "a.MD": "Plain words",
        "b.html": "Undone & out Next",
        "d.pdf": "Page one Page three",
        "e.epub": "First chapter. Last chapter.",
        "talks/c.srt": "Spoken words",
    }
    named = {line.partition(": ")[0].rpartition("/")[2] for line in material.unread}
    assert named == {*unread, "scan.pdf", "d.pdf", "link.txt"}


def test_a_named_file_that_cannot_be_used_is_an_error(tmp_path, read, monkeypatch):
    (tmp_path / ".env").write_text("A=1")
    (tmp_path / "notes.txt").symlink_to(tmp_path / ".env")
    write_pdf(tmp_path / "scan.pdf", "")
    write_epub(tmp_path / "big.epub")
    monkeypatch.setattr(readers, "MAX_UNPACKED_BYTES", 200)
    for name, cause in {"notes.txt": "credential", "scan.pdf": "OCR", "big.epub": "unpacks to over"}.items():
        with pytest.raises(HarnessError, match=f"{name}.*{cause}"):
            read(tmp_path / name)


def test_git_gives_one_authors_commits_and_the_notes_that_they_wrote(project, read):
    message = "Keep the index\n\nWe may need it.\n\nReviewed-by: someone"
    project.git("-c", "user.name=lead", "commit", "--allow-empty", "-m", message)
    project.git("notes", "add", "-m", "A note by the maintainer")
    project.git("-c", "user.name=team lead", "commit", "--allow-empty", "-m", "Not theirs")
    project.git("-c", "user.name=lead", "notes", "--ref=review", "add", "-m", "Who owns this?")
    found = texts(read(authors=["Lead"], repo=project.root))
    assert {name: text[13:] for name, text in found.items()} == {
        f"commit {project.git('rev-parse', 'HEAD~')[:12]}": "Keep the index We may need it.",
        f"git note {project.git('rev-parse', 'refs/notes/review')[:12]}": "Who owns this?",
    }
    with pytest.raises(HarnessError, match="did you mean 'maintainer'"):
        read(authors=["maintain"], repo=project.root)


@pytest.mark.parametrize("text", ["字" * 5000, "x" * 9000, "one two\n" * 2000])
def test_parts_lose_nothing_and_stay_small(text):
    parts = in_parts([SourceText(name="a", text=text)], 500)
    assert max(map(estimate_tokens, parts)) < 600
    assert "".join(line for p in parts for line in p.split("\n") if "data-" not in line) == text.replace(
        "\n", ""
    )


@pytest.mark.parametrize(
    ("prose", "expected"),
    [
        ('"we don’t ship what we cannot undo"', None),
        ("“Good judgement is well-known”", None),
        ("「能删的都删」", None),
        ("It's the engineers' call, isn't it", None),
        ('Run `say "no such words here"`', None),
        ('"we ship what we cannot undo"', "we ship what we cannot undo (p)"),
        ('"we … ship what we cannot undo"', "we … ship what we cannot undo (p)"),
        ("'we don't ship what we can'", "we don't ship what we can (p)"),
        ('"check that x == y"', "check that x == y (p)"),
        ("「能加的都加」", "能加的都加 (p)"),
        ('a "tidy" change', "a tidy change"),
    ],
)
def test_a_quotation_must_have_the_same_words_in_the_same_order(prose, expected):
    text = "> We don't ship\n> what we *cannot* undo. Good judge-\nment is well-\nknown."
    text += " Check that x != y. 能删的，都删。"
    quotations = Quotations("(p)")
    quotations.include([SourceText(name="a", text=text)])
    assert quotations.marked(prose) == (expected or prose)


def test_a_quotation_belongs_to_the_first_source_that_has_it_whole():
    texts = {"a": "Ship it. We can undo.", "b": "We can undo it.", "c": "So we can undo it, and we ship."}
    first, *later = (SourceText(name=name, text=text) for name, text in texts.items())
    quotations = Quotations("(p)")
    quotations.include([first])
    assert quotations.source_of("we can undo it") is None
    quotations.include(later)
    quotes = ("we can undo", "we can undo it", "and we ship", "we never ship", "undo we can", "...")
    found = [source and source.name for source in map(quotations.source_of, quotes)]
    assert (found, quotations.word_count) == (["a", "b", "c", None, None, None], 17)
