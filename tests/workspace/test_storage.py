import errno
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from harnessctl.forges.identity import current_user
from harnessctl.records.errors import HarnessError
from harnessctl.workspace.files import MAX_DOCUMENT_BYTES, DiskFiles, read_text
from harnessctl.workspace.own_files import is_harness_data
from harnessctl.workspace.root import find_workspace
from harnessctl.workspace.writing import locked, write_atomic


def test_a_document_reads_the_same_with_a_bom_and_crlf(tmp_path):
    (tmp_path / "spec.md").write_bytes("\ufeff# 退款\r\ntext\r\n".encode())
    assert read_text(DiskFiles(tmp_path), "spec.md") == "# 退款\ntext\n"
    assert read_text(DiskFiles(tmp_path), "absent.md") is None


@pytest.mark.parametrize(
    ("data", "cause"),
    [("# Spec".encode("utf-16"), "UTF-16"), (b"x" * (MAX_DOCUMENT_BYTES + 1), "over the limit")],
    ids=["utf-16", "huge"],
)
def test_a_document_that_cannot_be_read_is_refused(tmp_path, data, cause):
    (tmp_path / "spec.md").write_bytes(data)
    with pytest.raises(HarnessError, match=f"spec.md: .*{cause}"):
        read_text(DiskFiles(tmp_path), "spec.md")


def test_reads_stay_inside_the_repository(project, tmp_path):
    (tmp_path / "project-notes").write_text("private")
    (project.root / "out").symlink_to(tmp_path / "project-notes")
    (project.root / "in").symlink_to("README.md")
    files = project.workspace.files
    assert files.under("") == ["README.md", "in", "out"]
    assert files.read("in") == b"# Shop\n"
    for path in ("out", "../project-notes", str(tmp_path / "project-notes")):
        with pytest.raises(HarnessError, match="leads out"):
            files.read(path)


def test_a_linked_folder_inside_the_repository_can_be_listed(project):
    project.write("shared/a.md", "a")
    (project.root / "docs").mkdir()
    (project.root / "docs/more").symlink_to("../shared")
    assert project.workspace.files.under("docs/more") == ["docs/more/a.md"]


@pytest.mark.parametrize("path", ["../x", "/x", "link/x", "link"])
def test_writes_stay_inside_the_repository(project, tmp_path, path):
    (project.root / "link").symlink_to(tmp_path)
    with pytest.raises(HarnessError):
        project.workspace.disk(path)


def test_a_full_disk_leaves_the_old_file_whole(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    write_atomic(tmp_path / "state.json", "old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(HarnessError, match="No space left"):
        write_atomic(tmp_path / "state.json", "new")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"state.json": "old"}


def test_a_lock_can_be_re_entered_and_keeps_other_threads_out(tmp_path):
    counter = tmp_path / "counter"
    counter.write_text("0")

    def add_one(_):
        with locked(counter):
            with locked(counter):
                value = int(counter.read_text())
            write_atomic(counter, str(value + 1))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add_one, range(12)))
    assert counter.read_text() == "12"


def test_a_nested_folder_is_found_from_below(project):
    project.write("apps/shop/.harness/policy.toml", "")
    workspace = find_workspace(project.write("apps/shop/src/a.py", "").parent)
    assert (workspace.root, workspace.harness) == (project.root, "apps/shop/.harness")


def test_a_folder_above_the_repository_is_not_used(project, tmp_path):
    (tmp_path / ".harness").mkdir()
    with pytest.raises(HarnessError, match="harnessctl init"):
        find_workspace(project.root)


def test_state_is_kept_outside_every_work_tree(project, tmp_path, monkeypatch):
    project.git("worktree", "add", "--quiet", str(tmp_path / "second"))
    assert find_workspace(tmp_path / "second", required=False).state_dir == project.root / ".git/harnessctl"
    assert not find_workspace(tmp_path, required=False).state_dir.is_relative_to(tmp_path)
    monkeypatch.setenv("HARNESS_STATE_DIR", str(tmp_path / "state"))
    assert project.workspace.state_dir == tmp_path / "state"


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        (".harness/features/sh-1-a/state.json", True),
        ("apps/shop/.harness/specs/sh-1-a.md", True),
        (".harness/waivers.json", True),
        (".harness/policy.toml", False),
        (".harness/rules/style.md", False),
        (".harness/rules/.harness/specs/a.md", False),
        (".harness/features/sh-1-a/hook.py", False),
        ("my.harness/specs/a.md", False),
        ("specs/a.md", False),
    ],
)
def test_harness_data(path, expected):
    assert is_harness_data(path) is expected


def test_the_ci_actor_is_named_before_the_git_user(project, monkeypatch):
    assert current_user(project.workspace) == "maintainer"
    monkeypatch.setenv("GITHUB_ACTOR", "release-manager")
    assert current_user(project.workspace) == "release-manager"
