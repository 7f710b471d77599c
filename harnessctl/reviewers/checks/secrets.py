"""Checks for credentials in what is reviewed. No finding holds the secret itself."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from harnessctl.dossier.change import ChangedFile
from harnessctl.dossier.model import Dossier
from harnessctl.dossier.path_kinds import is_documentation, may_be_test
from harnessctl.dossier.plan import Place
from harnessctl.dossier.specs.sources import source_text
from harnessctl.records.findings import Finding, Severity
from harnessctl.reviewers.checks.reporting import finding
from harnessctl.secrets.credential_files import is_credential_file
from harnessctl.secrets.masking import Masker, Secret

_REMEDY = "Revoke it, take it out of the file and of the history, and read it from the environment."
_QUOTE_WIDTH = 300
_PRIVATE_KEY_NAMES = ("id_rsa", "id_dsa", "id_ecdsa", "id_ed25519")
_SECRET_SETTING = re.compile(
    r"""(?:password|passwd|secret|token|(?:api|secret|access|private)_?key)"""
    r"""["']?[ \t]*[=:][ \t]*["']?([^\s"']{8,})""",
    re.IGNORECASE,
)
_STAND_IN = re.compile(
    r"^[$<{%\[]|example|change|your|dummy|placeholder|xxx|test|dev|local|password|^[a-z_.-]+$", re.IGNORECASE
)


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
        lines = list(enumerate(source_text(dossier.workspace.files, path).split("\n"), 1))
        for secret, place in _located(dossier.masker, path, lines):
            yield _finding("critical" if secret.certain else "low", secret, place)
    if dossier.change is None:
        return
    removed = "\n".join(text for file in dossier.change.files for _, text in file.removed)
    for file in dossier.change.files:
        if file.path in reviewed or file.excluded == "lock" or _is_new_credential_file(file):
            continue
        for secret, place in _located(dossier.masker, file.path, file.added):
            # A secret that the change only moves was leaked before it.
            excused = _is_illustration(file.path) or (secret.certain and secret.value in removed)
            yield _finding(
                "low" if not secret.certain else "medium" if excused else "critical", secret, place
            )


def credential_files(dossier: Dossier) -> Iterator[Finding]:
    for file in dossier.change.files if dossier.change else ():
        if not _is_new_credential_file(file):
            continue
        text = "\n".join(line for _, line in file.added)
        holds_secret = (
            PurePosixPath(file.path).name in _PRIVATE_KEY_NAMES
            or any(secret.certain for secret in dossier.masker.secrets(text, file.path))
            or any(not _STAND_IN.search(value) for value in _SECRET_SETTING.findall(text))
        )
        yield finding(
            "low" if not holds_secret else "medium" if _is_illustration(file.path) else "critical",
            "A credential file is committed",
            Place(path=file.path),
            "It holds a secret, which everyone who can read the repository now has."
            if holds_secret
            else "No secret was recognised in it, but files of this name usually hold one.",
            "Take the file out of the history, add it to .gitignore, and revoke any secret in it.",
        )


def _is_new_credential_file(file: ChangedFile) -> bool:
    return file.kind == "added" and is_credential_file(file.path)


def _is_illustration(path: str) -> bool:
    return may_be_test(path) or is_documentation(path)


def _located(masker: Masker, path: str, lines: Sequence[tuple[int, str]]) -> Iterator[tuple[Secret, Place]]:
    text = "\n".join(line for _, line in lines)
    found = masker.secrets(text, path) if lines else []
    masked = masker.mask(text).split("\n") if found else []
    for secret in found:
        quote = masked[secret.line - 1].strip()
        if is_credential_file(path) or len(quote) > _QUOTE_WIDTH or secret.value in quote:
            placeholder = masker.mask_known(secret.value).strip()
            quote = secret.rule if secret.value.strip() in placeholder else placeholder
        yield secret, Place(path=path, line=lines[secret.line - 1][0], quote=quote)


def _finding(severity: Severity, secret: Secret, place: Place) -> Finding:
    return finding(
        severity,
        "A secret is written in the file" if secret.certain else "This may be a secret",
        place,
        f"It matches the rule {secret.rule}. Everyone who can read the repository can use it.",
        _REMEDY,
    )
