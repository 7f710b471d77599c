"""The text that reviewers share: documents, outline, patches and context, in as many parts as it needs."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from harnessctl.changes.change import Change, ChangedFile
from harnessctl.changes.patches import Differ, parse_patch
from harnessctl.dossier.code_context import CodeContext
from harnessctl.dossier.fencing import fence
from harnessctl.dossier.grouping import cut_patch, group_files
from harnessctl.dossier.model import Dossier
from harnessctl.dossier.outline import outline
from harnessctl.dossier.references import Patch
from harnessctl.dossier.visible import VisibleFiles
from harnessctl.records.errors import HarnessError
from harnessctl.records.usage import estimate_tokens
from harnessctl.workspace.git.repository import TreeFiles

MAX_DOCUMENT_TOKENS = 150_000
_MIN_CONTEXT_TOKENS = 1_500
_FENCE_TOKENS = 40

_OUTLINE = "Every path that the change touches:"
_PATCHES = "The patches. `+` marks an added line, `-` a deleted one, and `@@` starts a hunk."
_SOME_PATCHES = (
    f"{_PATCHES} The change is reviewed in parts, and what is not here is in another part. "
    "A very long patch is itself divided, so it may start or stop in the middle of a function or a line."
)
_EDITS = (
    "The council has read an earlier version of this change, and these are the edits made since. Judge them, "
    "and what they do to the rest of the change, which you can look up."
)
_CONTEXT = (
    "Related code as it stands after the change: what the patches use, and what uses them. "
    "It was found by name and is not complete. `...` marks lines left out."
)


@dataclass(frozen=True)
class Part:
    text: str
    paths: tuple[str, ...]
    number: int
    count: int


@dataclass(frozen=True)
class LastRound:
    tree: TreeFiles
    # The files that were read then and are still the same.
    unchanged: frozenset[str]


def split(dossier: Dossier, last_round: LastRound | None = None) -> list[Part]:
    """Every readable line is in some part. A part's text depends on as little outside it as it can."""
    change = dossier.change
    # An epic is held to its spec even when no patch is left to show.
    if change and not (change.readable or dossier.plan):
        return []
    documents = _documents(dossier)
    if change:
        change = change.without(change.read_before | last_round.unchanged) if last_round else change
        contents = _change_contents(dossier, change, documents, last_round)
    else:
        contents = [(documents, tuple(dict.fromkeys(document.path for document in dossier.documents)))]
    # A secret that was recognised in one file may stand bare in another that was masked before it.
    return [
        Part(dossier.masker.mask_known("\n\n".join(blocks)), paths, number, len(contents))
        for number, (blocks, paths) in enumerate(contents, 1)
    ]


def _documents(dossier: Dossier) -> list[str]:
    limit = max(MAX_DOCUMENT_TOKENS, dossier.policy.limits.part_tokens)
    size = sum(estimate_tokens(document.text) + _FENCE_TOKENS for document in dossier.documents)
    if size > limit:
        raise HarnessError(
            f"The documents come to about {size:,} tokens, over the limit of {limit:,}; this is the largest",
            "Shorten them or divide the epic. If the model's context is larger, raise limits.part_tokens.",
            max(dossier.documents, key=lambda document: len(document.text)).path,
        )
    return [
        fence(document.kind, dossier.masker.mask(document.text), path=document.path)
        for document in dossier.documents
    ]


def _change_contents(
    dossier: Dossier, change: Change, documents: list[str], last_round: LastRound | None
) -> list[tuple[list[str], tuple[str, ...]]]:
    files = VisibleFiles(dossier)
    shared = [*documents, _OUTLINE, dossier.masker.mask_known(outline(change))]
    limit = dossier.policy.limits.part_tokens
    budget = max(limit - sum(map(estimate_tokens, shared)), limit // 2)
    whole = {document.path: document.text for document in dossier.documents if document.kind != "rules"}
    # What a change deletes from its own spec is not in the document, so then the patch is shown too.
    repeated = {
        file.path
        for file in change.readable
        if file.path in whole and not file.removed and whole[file.path] == files.unmasked(file.path)
    }
    patches = [
        (file, "" if file.path in repeated else _masked_patch(file, files)) for file in change.readable
    ]
    groups = _groups(patches, budget) if patches else [[]]
    context = CodeContext(files, len(groups))
    contents = []
    for group in groups:
        blocks = [_patch_block(file, patch) for file, patch in group if file.path not in repeated]
        room = min(max(sum(map(estimate_tokens, blocks)) // 4, _MIN_CONTEXT_TOKENS), limit // 4)
        if related := context.blocks(group, room):
            blocks += [_CONTEXT, *related]
        if last_round and (
            edits := _edits_since(last_round.tree, [file for file, _ in group], files, limit // 4)
        ):
            blocks += [_EDITS, *edits]
        heading = _PATCHES if len(groups) == 1 else _SOME_PATCHES
        contents.append(([*shared, heading, *blocks], tuple(file.path for file, _ in group)))
    return contents


def _edits_since(old: TreeFiles, group: list[ChangedFile], files: VisibleFiles, budget: int) -> list[str]:
    """None if they are over the budget. The patches hold every new line either way."""
    with TemporaryDirectory(prefix="harnessctl-") as folder:
        differ = Differ(Path(folder))
        for number, file in enumerate(group):
            # Of a file that is new to the change, the patch says it all.
            if old.entries.get(file.path) != file.old:
                texts = (files.text_in(old, file.path), files.text(file.path))
                differ.add(number, "", *((text or "").encode(errors="replace") for text in texts))
        edits = [
            fence("edit", parse_patch(diff, None).text, path=group[number].path)
            for number, (diff, _) in sorted(differ.compare().items())
        ]
    return edits if sum(map(estimate_tokens, edits)) <= budget else []


def _groups(patches: list[Patch], budget: int) -> list[list[Patch]]:
    by_path = {file.path: (file, patch) for file, patch in patches}
    sizes = {file.path: estimate_tokens(patch + file.path) + _FENCE_TOKENS for file, patch in patches}
    groups = []
    for paths in group_files(sizes, budget):
        file, patch = by_path[paths[0]]
        if patch and sizes[file.path] > budget:
            groups += [[(file, piece)] for piece in cut_patch(patch, budget - _FENCE_TOKENS)]
        else:
            groups.append([by_path[path] for path in paths])
    return groups


def _masked_patch(file: ChangedFile, files: VisibleFiles) -> str:
    """Masked line for line as the whole files are, since a hunk may hold only the middle of a key."""
    masked = files.masked_lines(file.path, "base") | files.masked_lines(file.path, "head")
    if not masked:
        return file.patch
    return "\n".join(row[:1] + masked.get(row[1:].rstrip("\r"), row[1:]) for row in file.patch.split("\n"))


def _patch_block(file: ChangedFile, patch: str) -> str:
    attributes = {"path": file.path, "change": file.kind}
    if file.old_path and file.old_path != file.path:
        attributes["was"] = file.old_path
    return fence("patch", patch, **attributes)
