"""How much of a repository is masked.

python -m benchmarks.masking [--show] CLONE...
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from harnessctl.changes.file_kinds import is_lock_file
from harnessctl.secrets.masking import Masker
from harnessctl.workspace.files import decode
from harnessctl.workspace.git.repository import Repository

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


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", nargs="+", type=Path)
    parser.add_argument("--show", action="store_true", help="list the lines")
    options = parser.parse_args()
    with TemporaryDirectory() as state:
        for clone in options.clones:
            repository = Repository(clone.resolve())
            total, altered = masked_lines(repository, Masker(Path(state)))
            rate = 1000 * len(altered) / total
            print(
                f"{clone.name} at {repository.head[:8]}: {len(altered)} of {total:,} lines altered "
                f"({rate:.2f} in 1,000)"
            )
            for line in altered if options.show else ():
                print("   ", line)


if __name__ == "__main__":
    main()
