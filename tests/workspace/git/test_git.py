import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harnessctl.records.errors import HarnessError
from harnessctl.workspace.git.names import name_for_git, name_from_git
from harnessctl.workspace.git.repository import Match, Repository


@given(st.lists(st.sampled_from([b"\\", b"x", b"e9", b"5c", b"\xe9", b"\xc3\xa9", b"/"])).map(b"".join))
def test_every_name_is_valid_text_and_maps_back(raw):
    name = name_from_git(raw)
    assert name_for_git(name.encode().decode()) == raw


@pytest.mark.parametrize("ref", ["nope", "", "--all", "HEAD\nHEAD", "HEAD^{tree}", "HEAD@{99}", "a commit"])
def test_what_is_no_commit_resolves_to_none(project, ref):
    assert Repository(project.root).commit(ref) is None


def test_a_ref_may_start_with_a_dash(project):
    project.git("update-ref", "refs/heads/-n", "HEAD")
    repository = Repository(project.root)
    assert repository.commit("-n") == repository.merge_base("-n", "HEAD") == repository.head


def test_the_remote_says_which_branch_is_the_default(project):
    repository = Repository(project.root)
    assert repository.default_branch() == "refs/heads/main"
    project.git("update-ref", "refs/remotes/origin/main", "HEAD")
    assert repository.default_branch() == "refs/remotes/origin/main"
    project.git("update-ref", "refs/remotes/origin/release/2", "HEAD")
    project.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/release/2")
    assert repository.default_branch() == "refs/remotes/origin/release/2"


def test_a_tree_is_read_from_many_threads_and_links_are_not_followed(project):
    for number in range(20):
        project.write(f"src/{number}.txt", f"{number}\n" * 5000)
    (project.root / "link").symlink_to("src/1.txt")
    tree = Repository(project.root).tree(project.commit())
    paths = tree.under("src")
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(tree.read, paths)) == [(project.root / path).read_bytes() for path in paths]
    assert len(paths) == 20
    assert tree.under("sr") == []
    assert list(map(tree.read, tree.read_ahead(["link", "src", "missing"]))) == [b"src/1.txt", None, None]


def test_search_ignores_attributes_and_settings(project):
    project.write(".gitattributes", "*.py -diff\n")
    project.write("a\nb.py", "x\nrefund(1)\r\n")
    project.write(os.fsdecode(b"caf\xe9.py"), "refunds = -e\n")
    project.write("z.bin", b"\0refund\n")
    for key, value in [("color.ui", "always"), ("grep.column", "true"), ("grep.patternType", "perl")]:
        project.git("config", key, value)
    tree = Repository(project.root).tree(project.commit())
    first, second = Match("a\nb.py", 2, "refund(1)"), Match("caf\\xe9.py", 1, "refunds = -e")
    assert tree.search(["refund"]) == [first, second]
    assert tree.search(["refund"], word=True) == tree.search(["refund"], limit=1) == [first]
    assert tree.search(["-e"]) == tree.search(["ref.*"], regex=True, paths=[second.path]) == [second]
    with pytest.raises(HarnessError, match="Unmatched"):
        tree.search(["("], regex=True)


def test_a_broken_repository_is_reported_in_gits_words(project):
    (project.root / ".git/config").write_text("[broken")
    with pytest.raises(HarnessError, match="bad config"):
        Repository(project.root).commit("HEAD")


def test_a_sha256_repository_is_read_and_a_lost_object_is_reported(tmp_path):
    repository = Repository(tmp_path)
    repository.run("init", "-q", "--object-format=sha256")
    blob = repository.run("hash-object", "-w", "--stdin", stdin=b"text\n").decode().strip()
    with pytest.raises(HarnessError, match="cannot read object"):
        repository.blob("f" * 64)
    assert (repository.blob(blob), repository.blob_size(blob)) == (b"text\n", 5)
