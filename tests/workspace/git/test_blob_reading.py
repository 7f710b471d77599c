import os

import pytest

from harnessctl.workspace.git.repository import Entry, Repository
from harnessctl.workspace.git.runner import GitError


def test_reading_ahead_gives_each_file_its_own_bytes(project):
    sizes = [0, 1, *range(1_000, 60_000, 500), 300_000]
    files = {f"data/{size}": os.urandom(size) for size in sizes}
    files["data/twin"] = files["data/1000"]
    for path, data in files.items():
        project.write(path, data)
    tree = Repository(project.root).tree(project.commit())
    assert {path: tree.read(path) for path in tree.read_ahead(files)} == files
    assert {path: tree.read(path) for path in files} == files
    assert all(tree.size(path) == len(data) for path, data in files.items())


def test_a_missing_object_is_an_error_and_spoils_no_other(project):
    repository = Repository(project.root)
    missing, present = Entry("100644", "1" * 40), repository.tree("HEAD").entries["README.md"]
    list(repository.read_ahead([missing, present], lambda entry: entry))
    with pytest.raises(GitError, match="cannot read object"):
        repository.blob(missing.blob)
    assert repository.blob(present.blob) == b"# Shop\n"
