"""Checks for credentials in what is reviewed. No finding holds the secret itself."""

import re
from collections.abc import Iterable, Iterator

from harnessctl.changes.change import Change
from harnessctl.changes.content_kinds import text_of
from harnessctl.changes.path_kinds import is_illustration
from harnessctl.changes.versions import Version, versions
from harnessctl.dossier.model import Dossier
from harnessctl.records.findings import Finding, Severity
from harnessctl.reviewers.checks.reporting import finding
from harnessctl.secrets.credential_files import is_credential_file
from harnessctl.secrets.masking import Masker, Secret, placeholder
from harnessctl.specs.plan import Place
from harnessctl.specs.sources import source_text

_REMEDY = "Revoke it, take it out of the file and of the history, and read it from the environment."
_QUOTE_WIDTH = 300
_MAX_MIB = 64
# A secret's name, or its other half, may be on a line that did not change.
_CONTEXT_LINES = 12
_SPEC = re.compile(r"(?:^|/)(?:\.harness/|\.kiro/|openspec/|specs/.*\.md$)")
_READABLE_RUN = re.compile(r"[ -~]{16,}|(?:[ -~]\0){16,}|\n")


def secrets(dossier: Dossier) -> Iterator[Finding]:
    # A JSON document is a rendering, so the few that hold a secret are scanned again as files.
    reviewed = [
        document.path
        for document in dossier.documents
        if dossier.plan
        and document.path in dossier.plan.paths
        and dossier.masker.secrets(document.text, document.path)
    ]
    for path in reviewed:
        for secret, place in _located(dossier.masker, path, source_text(dossier.workspace.files, path)):
            yield _finding("critical" if secret.certain else "low", secret, place)
    if dossier.change:
        yield from _in_change(dossier.masker, dossier.change)


def credential_files(dossier: Dossier) -> Iterator[Finding]:
    if not (change := dossier.change):
        return
    for path in _new_credential_files(change):
        text = _text(change, change.tree.blob_id(path))
        held = {placeholder(each.value) for each in dossier.masker.secrets(text, path) if each.certain}
        yield finding(
            "low" if not held else "medium" if _may_be_made_up(path) else "critical",
            "A credential file is committed",
            Place(path=path),
            "It holds a secret, which everyone who can read the repository now has."
            if held
            else "No secret was recognised in it, but files of this name usually hold one.",
            "Take the file out of the history, add it to .gitignore, and revoke any secret in it.",
        ).model_copy(update={"surroundings": " ".join(sorted(held))})


def _in_change(masker: Masker, change: Change) -> Iterator[Finding]:
    written, new_credential_files = versions(change), _new_credential_files(change)
    touched = {file.old_path or file.path for file in change.files} | {version.path for version in written}
    seen: set[tuple[str, str]] = set()
    for version in change.tree.repository.read_ahead(written, lambda version: version.entry):
        if not _fits(change, version.entry.blob):
            why = f"It is larger than {_MAX_MIB} MiB."
            yield finding(
                "low", "Not scanned for secrets", Place(path=version.path), why, "Check it yourself."
            )
        for secret, place in _brought_by(version, masker, change):
            is_new = (version.path, secret.value) not in seen
            seen.add((version.path, secret.value))
            if version.commit is None and version.path in new_credential_files:
                continue
            if version.commit and not (is_new and secret.certain):
                continue
            severity: Severity = "low"
            if secret.certain:
                is_excused = _may_be_made_up(version.path) or _is_at_base(secret, change, touched)
                severity = "medium" if is_excused else "critical"
            yield _finding(severity, secret, place, version.commit)


def _brought_by(version: Version, masker: Masker, change: Change) -> Iterator[tuple[Secret, Place]]:
    before = "\n".join(_text(change, blob) for blob in version.earlier)
    old, lines = set(before.split("\n")), _text(change, version.entry.blob).split("\n")
    near: set[int] = set()
    for number, line in enumerate(lines):
        if line not in old:
            near.update(range(number - _CONTEXT_LINES, number + _CONTEXT_LINES + 1))
    # A lock file may have a version in each of many commits, so only what is near a change is scanned.
    text = "\n".join(line if number in near else "" for number, line in enumerate(lines)) if near else ""
    for secret, place in _located(masker, version.path, text):
        # Two private keys can begin with the same line.
        is_old = lines[secret.line - 1] in old and all(line in before for line in secret.value.split("\n"))
        if not is_old:
            yield secret, place


def _is_at_base(secret: Secret, change: Change, paths: Iterable[str]) -> bool:
    """A secret that the change only moves was leaked before it."""
    texts = (_text(change, change.base_tree.blob_id(path)) for path in paths)
    return any(all(line in text for line in secret.value.split("\n")) for text in texts)


def _fits(change: Change, blob: str) -> bool:
    return change.tree.repository.blob_size(blob) <= _MAX_MIB * 2**20


def _text(change: Change, blob: str | None) -> str:
    """Of a binary file, the runs of text in it."""
    data = change.tree.repository.blob(blob) if blob and _fits(change, blob) else b""
    text = text_of(data)
    return " ".join(_READABLE_RUN.findall(text)).replace("\0", "") if "\0" in text else text


def _new_credential_files(change: Change) -> list[str]:
    return [file.path for file in change.files if file.kind == "added" and is_credential_file(file.path)]


def _may_be_made_up(path: str) -> bool:
    return is_illustration(path) and not _SPEC.search(path)


def _located(masker: Masker, path: str, text: str) -> Iterator[tuple[Secret, Place]]:
    found = masker.secrets(text, path) if text else []
    masked = masker.mask(text, path).split("\n") if found else []
    for secret in found:
        quote = masked[secret.line - 1].strip()
        if len(quote) > _QUOTE_WIDTH or secret.value in quote:
            quote = placeholder(secret.value)
        yield secret, Place(path=path, line=secret.line, quote=quote)


def _finding(severity: Severity, secret: Secret, place: Place, commit: str | None = None) -> Finding:
    explanation = f"It matches the rule {secret.rule}. Everyone who can read the repository can use it."
    if commit is None:
        title = "A secret is written in the file" if secret.certain else "This may be a secret"
        return finding(severity, title, place, explanation, _REMEDY)
    return finding(
        severity,
        "A secret is left in an earlier commit",
        Place(path=place.path, quote=place.quote),
        f"Commit {commit[:12]} added it at line {place.line}, and still holds it. {explanation}",
        "Revoke it, and rewrite the branch so that no commit holds it.",
    )
