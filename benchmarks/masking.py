"""How much of a repository is masked, and how many of its merged commits the secrets checks stop.

python -m benchmarks.masking [--commits N] [--show] CLONE...
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from harnessctl.changes.change import Change
from harnessctl.changes.delta import deltas_between
from harnessctl.changes.exemptions import Exemptions
from harnessctl.changes.file_kinds import is_lock_file
from harnessctl.dossier.model import Dossier
from harnessctl.records.councils import council_named
from harnessctl.reviewers.checks.secrets import credential_files, secrets
from harnessctl.secrets.masking import Masker
from harnessctl.workspace.files import decode
from harnessctl.workspace.git.repository import Repository
from harnessctl.workspace.policy.model import Policy
from harnessctl.workspace.root import find_workspace

KEY_FILES = (".pem", ".key", ".crt", ".csr")


def masked_lines(repository, masker):
    """The number of lines in the tracked text files, less locks and keys, and those that masking alters."""
    tree = repository.tree("HEAD")
    source = [path for path in tree.under("") if not (is_lock_file(path) or path.endswith(KEY_FILES))]
    files = ((path, tree.read(path)) for path in tree.read_ahead(source))
    texts = {path: decode(data) for path, data in files if b"\0" not in data}
    # A secret found in one file is masked in all, so everything is seen before anything is counted.
    for path, text in texts.items():
        masker.secrets(text, path)
    altered = [
        f"{path}: {line.strip()[:140]}"
        for path, text in texts.items()
        for line, shown in zip(text.split("\n"), masker.mask(text, path).split("\n"), strict=True)
        if line != shown
    ]
    return sum(text.count("\n") for text in texts.values()), altered


def stopped_commits(repository, state, count):
    """Each first-parent commit is one change. A merge brings the commits of its branch."""
    listing = repository.run("rev-list", "--first-parent", "--parents", f"-{count}", "HEAD").decode()
    workspace, council = find_workspace(repository.root, required=False), council_named("acceptance")
    for head, base, *_ in map(str.split, listing.splitlines()):
        tree = repository.tree(head)
        change = Change(
            base, head, repository.tree(base), tree, deltas_between(base, tree), Exemptions((), tree)
        )
        dossier = Dossier(council, "medium", Policy(), workspace, workspace, Masker(state), (), change=change)
        found = [*secrets(dossier), *credential_files(dossier)]
        if places := [finding.location for finding in found if finding.severity == "critical"]:
            yield f"{head[:12]}: {', '.join(places)}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", nargs="+", type=Path)
    parser.add_argument("--commits", type=int, default=200)
    parser.add_argument("--show", action="store_true", help="list the lines and the commits")
    options = parser.parse_args()
    with TemporaryDirectory() as state:
        for clone in options.clones:
            repository = Repository(clone.resolve())
            total, altered = masked_lines(repository, Masker(Path(state)))
            stopped = list(stopped_commits(repository, Path(state), options.commits))
            rate = 1000 * len(altered) / total
            print(
                f"{clone.name} at {repository.head[:8]}: {len(altered)} of {total:,} lines altered "
                f"({rate:.2f} in 1,000); {len(stopped)} of {options.commits} commits stopped"
            )
            for line in altered + stopped if options.show else ():
                print("   ", line)


if __name__ == "__main__":
    main()
