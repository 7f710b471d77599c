"""Dossiers over a real repository, for tests of what reviewers see."""

import base64
import hashlib
import re

from harnessctl.dossier.model import Dossier
from harnessctl.records.councils import COUNCILS
from harnessctl.secrets.masking import Masker
from harnessctl.workspace.policy.model import Policy
from harnessctl.workspace.snapshot import snapshot
from tests.support.changes import load_change

KEY_LINES = [base64.b64encode(hashlib.sha256(bytes([n])).digest()[:30]).decode() for n in range(12)]
PRIVATE_KEY = "\n".join(
    ["-----BEGIN RSA " + "PRIVATE KEY-----", *KEY_LINES, "-----END RSA " + "PRIVATE KEY-----\n"]
)
PASSWORD = "v8Kq" + "2mZx" + "7Lp4" + "Wd9R"


def changed(project, before, after, *, documents=(), **policy):
    """Commits `before`, then stages `after` (None deletes a file) and gives the dossier of that change."""
    for path, content in before.items():
        project.write(path, content)
    if before:
        project.commit()
    for path, content in after.items():
        if content is None:
            (project.root / path).unlink()
        else:
            project.write(path, content)
    project.git("add", "--all")
    workspace, settings = project.workspace, Policy(**policy)
    change = load_change(workspace, settings, base="HEAD")
    return _dossier("acceptance_council", workspace, settings, documents, change=change, tree=change.tree)


def planned(project, documents):
    workspace = project.workspace
    return _dossier("plan_council", workspace, Policy(), documents, tree=snapshot(workspace))


def _dossier(council, workspace, policy, documents, **rest):
    masker = Masker(workspace.state_dir)
    return Dossier(
        COUNCILS[council], "medium", policy, workspace, workspace, masker, tuple(documents), **rest
    )


def blocks(text, kind):
    """The (path, body) of each data block of one kind."""
    found = re.findall(
        r'^<(data-\w+) kind="(\w+)"(?: path="(.*?)")?[^\n]*>\n(.*?)\n</\1>$', text, re.S | re.M
    )
    return [(path, body) for _, found_kind, path, body in found if found_kind == kind]
