"""Gathering local material, and cutting any material into parts that a model can read whole."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from harnessctl.dossier.fencing import fence
from harnessctl.personas.distilling.commits import written_by
from harnessctl.personas.distilling.readers import EXPORTS, READERS, read_source
from harnessctl.personas.distilling.review_comments import Comment, read_export, remarks_by
from harnessctl.personas.distilling.review_hosts import fetch_comments
from harnessctl.records.base import Record
from harnessctl.records.errors import HarnessError
from harnessctl.records.usage import estimate_tokens
from harnessctl.secrets.credential_files import is_credential_file
from harnessctl.secrets.masking import Masker
from harnessctl.workspace.git.repository import Repository
from harnessctl.workspace.root import workspace_at

MAX_TOKENS = 2_000_000


class SourceText(Record):
    """`name` is a web address, a commit, or a file's name without the folders above the one that was given.

    `context` helps to understand the text. It is not the subject's, so no quotation is looked up in it.
    """

    name: str
    text: str
    searched: bool = False
    context: str = ""


@dataclass
class Material:
    """`unread` names each file, or part of one, that gave no text, with the reason."""

    sources: list[SourceText] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    comments: list[Comment] = field(default_factory=list)
    tokens: int = 0

    def add(self, name: str, text: str, context: str = "") -> None:
        self.tokens += estimate_tokens(text + context)
        if self.tokens > MAX_TOKENS:
            raise HarnessError(
                f"The sources hold over {MAX_TOKENS:,} tokens", "Choose the best, or use --since."
            )
        self.sources.append(SourceText(name=name, text=text, context=context))


@dataclass(frozen=True)
class Wanted:
    """The sources, as the flags name them. `since` is a date, and `reviewer` a login."""

    paths: Sequence[Path] = ()
    authors: Sequence[str] = ()
    reviewer: str = ""
    since: str = ""
    repository: Path = Path()

    def __bool__(self) -> bool:
        return bool(self.paths or self.authors or self.reviewer)


def gather(wanted: Wanted, masker: Masker) -> Material:
    """A file that was named must be readable. One found in a folder is reported if it is not."""
    material = Material()
    for path in wanted.paths:
        if path.is_dir():
            _add_folder(material, path)
        else:
            _add_file(material, path, path.name)
    for author in wanted.authors:
        _add_author(material, wanted, author)
    if wanted.reviewer or material.comments:
        _add_reviews(material, wanted)
    if wanted and not material.sources:
        remedy = " ".join(material.unread[:10]) or "Name some files, or an earlier --since."
        raise HarnessError("No source could be read", remedy)
    # The same text twice would pass for evidence from two places.
    distinct = {source.text: source for source in material.sources}
    material.sources = masked(list(distinct.values()), masker)
    return material


def masked(sources: Sequence[SourceText], masker: Masker) -> list[SourceText]:
    """In two passes, since a secret that is recognised in one source may stand bare in an earlier one."""
    scanned = [
        source.model_copy(update={"text": masker.mask(source.text), "context": masker.mask(source.context)})
        for source in sources
    ]
    return [masker.mask_record(source) for source in scanned]


def _add_file(material: Material, path: Path, name: str) -> None:
    if problem := _try_file(material, path, name, is_named=True):
        raise problem


def _try_file(material: Material, path: Path, name: str, *, is_named: bool = False) -> HarnessError | None:
    if any(is_credential_file(place.as_posix()) for place in (path, path.resolve())):
        return HarnessError("This is a credential file, and those are never sent", "Leave it out.", str(path))
    try:
        reading = read_source(path)
        comments = read_export(reading.text)
    except HarnessError as error:
        return HarnessError(error.cause, error.remedy, str(path))
    except OSError as error:
        return HarnessError(f"Cannot read it: {error.strerror}", "Check its permissions.", str(path))
    if comments:
        material.comments += comments
    elif path.suffix.lower() in EXPORTS and not is_named:
        return HarnessError("This is not an export of review comments", "Name it to have it read.", str(path))
    else:
        material.add(name, reading.text)
    if reading.gap:
        material.unread.append(f"{path}: {reading.gap}")
    return None


def _add_folder(material: Material, folder: Path) -> None:
    def passed_over(path: object, reason: str | None) -> None:
        material.unread.append(f"{path}: {reason}.")

    for parent, folders, files in os.walk(folder, onerror=lambda e: passed_over(e.filename, e.strerror)):
        entered = []
        for path in sorted(Path(parent, name) for name in folders + files):
            if path.name.startswith(".") or path.is_symlink():
                passed_over(path, "Hidden files and links are read only when named")
            elif path.is_dir():
                entered.append(path.name)
            elif path.suffix.lower() not in READERS or not path.is_file():
                passed_over(path, "Not a type that is read from a folder")
            elif problem := _try_file(material, path, path.relative_to(folder).as_posix()):
                material.unread.append(str(problem))
        folders[:] = entered


def _add_author(material: Material, wanted: Wanted, author: str) -> None:
    repository = _repository(wanted)
    for name, text in written_by(repository, author, wanted.since):
        material.add(name, text)
    if repository.is_shallow:
        material.unread.append(
            f"{wanted.repository}: The clone is shallow, so its older commits are missing."
        )


def _add_reviews(material: Material, wanted: Wanted) -> None:
    """From the exports among the files or, if there is none, from the forge."""
    if not (login := wanted.reviewer.strip().removeprefix("@")):
        logins = ", ".join(
            name for name, _ in Counter(one.author for one in material.comments).most_common(8)
        )
        remedy = f"Say whose to read with --reviews-by: {logins}."
        raise HarnessError("The sources hold an export of review comments", remedy)
    if not (comments := material.comments):
        origin = _repository(wanted).config("remote.origin.url") or ""
        comments, is_cut = fetch_comments(origin, login, wanted.since)
        if is_cut:
            material.unread.append(
                "Older review comments: only the newest are fetched. An export has no limit."
            )
    for remark in remarks_by(login, comments, wanted.since):
        material.add(remark.place, remark.words, remark.context)


def _repository(wanted: Wanted) -> Repository:
    workspace = workspace_at(wanted.repository)
    if not workspace.in_git:
        raise HarnessError("This is not a git repository", "Name one with --repo.", str(wanted.repository))
    return Repository(workspace.root)


def in_parts(sources: Sequence[SourceText], tokens: int) -> list[str]:
    """Every character of every source, fenced, in parts of about `tokens` at most."""
    parts: list[list[str]] = []
    room = 0
    for source in sources:
        origin = "found on the web" if source.searched else "supplied by the user"
        for piece in _pieces(source.text, tokens):
            block = fence("source", piece, name=source.name, origin=origin)
            if source.context:
                block = f"{fence('context', source.context)}\n{block}"
            if estimate_tokens(block) > room:
                parts.append([])
                room = tokens
            parts[-1].append(block)
            room -= estimate_tokens(block)
    return ["\n\n".join(blocks) for blocks in parts]


def _pieces(text: str, tokens: int) -> Iterator[str]:
    start = 0
    while start < len(text):
        piece = text[start : start + 3 * tokens]
        while estimate_tokens(piece) > tokens:
            piece = piece[: len(piece) * tokens // estimate_tokens(piece)]
        if start + len(piece) < len(text):
            breaks = (piece.rfind(mark, len(piece) // 2) + 1 for mark in ("\n\n", "\n", "。", " "))
            piece = piece[: next(filter(None, breaks), len(piece))]
        yield piece
        start += len(piece)
