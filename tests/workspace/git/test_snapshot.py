import subprocess

import pytest

from harnessctl.records.errors import HarnessError
from harnessctl.workspace.root import find_workspace
from harnessctl.workspace.snapshot import snapshot, untracked, work_tree_content_id


@pytest.fixture
def edited(project):
    project.write("a.py", "committed\n")
    project.write("far/b.py", "far\n")
    project.commit()
    project.write("a.py", "staged\n")
    project.git("add", "a.py")
    project.write("a.py", "edited\n")
    return project


def test_it_holds_the_work_tree_or_the_index_and_changes_neither(edited):
    edited.write("new.py", "new\n")
    edited.git("add", "-N", "new.py")
    edited.write("loose.py", "loose\n")
    edited.git("config", "core.splitIndex", "true")
    git_dir = edited.root / ".git"
    before = (git_dir / "index").read_bytes(), sorted(git_dir.iterdir())
    names = ["a.py", "new.py", "loose.py"]
    assert list(map(snapshot(edited.workspace).read, names)) == [b"edited\n", b"new\n", None]
    assert list(map(snapshot(edited.workspace, staged=True).read, names)) == [b"staged\n", None, None]
    assert untracked(edited.workspace, snapshot(edited.workspace)) == ["loose.py"]
    assert ((git_dir / "index").read_bytes(), sorted(git_dir.iterdir())) == before


@pytest.mark.parametrize("mark", ["--assume-unchanged", "--skip-worktree"])
def test_a_mark_in_the_index_hides_no_edit(edited, mark):
    edited.git("update-index", mark, "a.py")
    assert snapshot(edited.workspace).read("a.py") == b"edited\n"


@pytest.mark.parametrize("index", ["--sparse-index", "--no-sparse-index"])
def test_files_outside_a_sparse_checkout_are_not_deleted(edited, index):
    edited.git("sparse-checkout", "set", "--cone", index, "near")
    assert not (edited.root / "far").exists()
    assert list(map(snapshot(edited.workspace).read, ["a.py", "far/b.py"])) == [b"edited\n", b"far\n"]


def test_a_hook_is_shown_the_index_being_committed(edited, monkeypatch):
    monkeypatch.setenv("GIT_DIR", ".git")
    monkeypatch.setenv("GIT_INDEX_FILE", ".git/next-index.lock")
    subprocess.run(["git", "add", "a.py"], cwd=edited.root, check=True)
    assert snapshot(edited.workspace, staged=True).read("a.py") == b"edited\n"


def test_a_hook_of_another_repository_does_not_redirect_it(edited, tmp_path_factory, monkeypatch):
    other = tmp_path_factory.mktemp("other")
    edited.git("clone", "-q", ".", str(other))
    monkeypatch.setenv("GIT_DIR", str(other / ".git"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(other / ".git/index"))
    assert snapshot(edited.workspace, staged=True).read("a.py") == b"staged\n"


def test_a_linked_worktree_has_its_own_content(edited, tmp_path_factory, monkeypatch):
    linked = tmp_path_factory.mktemp("linked")
    edited.git("worktree", "add", "-q", "-b", "side", str(linked))
    (linked / "far/b.py").write_text("linked\n")
    expected = {"a.py": b"committed\n", "far/b.py": b"linked\n"}
    workspace = find_workspace(linked, required=False)
    assert list(map(snapshot(workspace).read, expected)) == list(expected.values())
    monkeypatch.setenv("GIT_DIR", str(edited.root / ".git/worktrees" / linked.name))
    assert list(map(snapshot(workspace).read, expected)) == list(expected.values())


def test_conflicts_are_in_the_work_tree_but_cannot_be_staged(edited):
    edited.commit()
    edited.git("checkout", "-qb", "side", "HEAD~1")
    edited.write("a.py", "other\n")
    edited.commit()
    subprocess.run(["git", "-c", "user.name=a", "-c", "user.email=a@b", "merge", "main"], cwd=edited.root)
    assert b"<<<<<<<" in snapshot(edited.workspace).read("a.py")
    with pytest.raises(HarnessError, match="conflicts"):
        snapshot(edited.workspace, staged=True)


def test_the_content_id_ignores_commits_and_bookkeeping(edited):
    edited.write(".harness/policy.toml", 'engine = "rules"\n')
    before = work_tree_content_id(edited.workspace)
    edited.write(".harness/features/sh-1/state.json", "{}")
    edited.commit()
    assert work_tree_content_id(edited.workspace) == before
    (edited.root / "a.py").chmod(0o755)
    assert work_tree_content_id(edited.workspace) != before
