import pytest

from harnessctl.records.errors import HarnessError
from harnessctl.scope.base import Bases, Place
from harnessctl.workspace.git.repository import NoHistory, Repository
from harnessctl.workspace.root import find_workspace
from tests.support.changes import load_change
from tests.support.project import Project


def load(project, **options):
    return load_change(project.workspace, **options)


def paths(change):
    return [file.path for file in change.files]


def add(project, path):
    project.write(path, f"# {path}\n")
    return project.commit()


@pytest.fixture
def fork(project):
    """The commit at which `feature`, now checked out, left a `main` that has since moved on."""
    commit = add(project, "shared.py")
    add(project, "theirs.py")
    project.git("checkout", "-qb", "feature", commit)
    add(project, "ours.py")
    return commit


def test_a_branch_is_measured_from_its_merge_base(project, fork):
    project.write("shared.py", "edited\n")
    change = load(project)
    assert (change.base, paths(change)) == (fork, ["ours.py", "shared.py"])
    assert paths(load(project, head="feature")) == ["ours.py"]


def test_a_head_needs_no_checkout_and_ignores_untracked_files(project, fork):
    project.git("checkout", "-q", "main")
    project.write("loose.py", "x\n")
    change = load(project, head="feature")
    assert (change.files[0].added, change.untracked) == ([(1, "# ours.py")], [])


def test_identity_survives_a_commit_and_a_rebase_but_not_an_edit(project, fork):
    project.write("shared.py", "edited\n")
    project.write(".harness/policy.toml", "")
    identity = load(project).identity()
    project.write(".harness/features/sh-1/state.json", "{}")
    project.commit()
    project.git("rebase", "-q", "main")
    assert load(project).identity() == load(project, head="HEAD").identity() == identity
    project.write("shared.py", "edited again\n")
    assert load(project).identity() != identity


def test_a_merge_in_progress_does_not_bring_in_the_base(project, fork):
    project.git("merge", "--no-commit", "main")
    assert paths(load(project)) == ["ours.py"]


def test_the_default_branch_is_measured_from_its_last_pass(project):
    project.write(".harness/policy.toml", 'engine = "rules"\n')
    first = project.commit()

    def review(path, text):
        project.write(path, text)
        project.git("add", "--all")
        verdict = project.run("review", "--json").json
        return verdict["verdict"], verdict["base"], project.commit()

    assert review("a.py", "def (:\n")[:2] == ("FAIL", first)
    assert review("b.py", "B = 1\n")[:2] == ("FAIL", first)
    *said, mended = review("a.py", "A = 1\n")
    assert (said, review("c.py", "def (:\n")[:2]) == (["PASS", first], ("FAIL", mended))
    project.git("revert", "--no-edit", "HEAD")
    assert project.run("review").code == 0


def test_an_unreadable_file_passes_only_once_a_person_has_listed_it(project, fork):
    project.write("tool.jar", b"PK\3\4" + bytes(range(256)))
    project.commit()
    review = ("review", "--engine", "rules", "--json")
    line = 'exclude = ["/tool.jar"]'
    assert line in project.run(*review).json["problems"][0]["remedy"]
    assert line in project.run("init").out
    project.write(".harness/policy.toml", line)
    assert project.run(*review).code == 4
    assert project.run("approve", "--reason", "The build tool").code == 0
    assert project.run(*review).code == 0


def test_staged_is_measured_from_head(project, fork):
    project.write("staged.py", "x\n")
    project.git("add", "staged.py")
    project.write("shared.py", "unstaged\n")
    assert paths(load(project, staged=True)) == ["staged.py"]


def test_before_the_first_commit_everything_is_new(project):
    project.git("switch", "-q", "--orphan", "fresh")
    project.write("a.py", "x\n")
    assert load(project).untracked == ["a.py"]
    project.git("add", "a.py")
    change = load(project)
    assert (change.head, change.files[0].added) == (None, [(1, "x")])
    project.commit()
    assert load(project, base=change.base).identity() == change.identity()


def test_bookkeeping_alone_is_no_change(project):
    project.git("checkout", "-qb", "feature")
    project.write(".harness/features/sh-1/state.json", "{}")
    project.commit()
    project.write(".harness/policy.toml", "")
    result = project.run("review")
    assert (result.code, "the base main (" in result.err) == (2, True)


def test_untracked_files_are_unread_unless_exempt(project):
    for path in ["new.py", "out/report.md", "out.py", ".harness/notes.txt", "ignored.log"]:
        project.write(path, "x\n")
    project.write(".git/info/exclude", "*.log\n")
    coverage = load(project, exempt=[project.root / "out"]).coverage()
    statuses = {file.path: file.status for file in coverage}
    assert statuses == {"new.py": "unread", "out.py": "unread", "out/report.md": "excluded"}


@pytest.mark.parametrize("option", ["base", "head", "policy_ref"])
@pytest.mark.parametrize("ref", ["nope", "--output=x"])
def test_an_unknown_ref_is_named(project, option, ref):
    with pytest.raises(HarnessError, match=f"{ref}.* is not a commit"):
        load(project, **{option: ref})


def test_replace_refs_do_not_swap_the_content(project, fork):
    project.git("replace", "feature", fork)
    assert paths(load(project, head="feature")) == ["ours.py"]


@pytest.mark.parametrize("by_name", [True, False])
def test_a_shallow_clone_gets_the_remedy_and_can_be_deepened(project, fork, tmp_path_factory, by_name):
    clone = tmp_path_factory.mktemp("clone")
    project.git("clone", "-q", "--depth=1", "--branch=feature", project.root.as_uri(), str(clone))
    workspace, repository = find_workspace(clone, required=False), Repository(clone)
    base = "origin/main" if by_name else project.git("rev-parse", "main").strip()
    for flags in [(), ("--base", base)]:
        assert "fetch-depth: 0" in Project(clone).run("review", *flags).err
    repository.deepen(repository.head, base)
    change = load_change(workspace, base=base)
    assert (change.base, paths(change)) == (fork, ["ours.py"])


def test_deepening_never_makes_a_full_clone_shallow(project, fork, tmp_path_factory):
    clone = tmp_path_factory.mktemp("clone")
    project.git("clone", "-q", project.root.as_uri(), str(clone))
    later, repository = add(project, "later.py"), Repository(clone)
    repository.deepen(fork, "f" * 40)
    repository.deepen(later, fork)
    assert (repository.commit(later), repository.is_shallow) == (later, False)


def test_an_outage_is_not_taken_for_the_start_of_history(project, fork, tmp_path_factory):
    clone = Project(tmp_path_factory.mktemp("clone"))
    project.git("clone", "-q", "--depth=1", "--branch=feature", project.root.as_uri(), str(clone.root))
    repository = Repository(clone.root)
    bases = Bases(repository, Place(head=repository.head, tree="", may_fetch=True), passes=None)

    def the_fork(ancestry):
        return dict(ancestry).get(fork) and fork

    clone.git("remote", "set-url", "origin", (clone.root / "down").as_uri())
    with pytest.raises(NoHistory):
        bases.nearest(repository.head, the_fork)
    with pytest.raises(NoHistory):
        repository.deepen(repository.head, fork)

    clone.git("remote", "set-url", "origin", project.root.as_uri())
    repository.deepen(repository.head, "f" * 40)
    assert bases.nearest(repository.head, the_fork) == fork


def test_a_shallow_branch_is_deepened_although_it_has_merged_its_target(project, fork, tmp_path_factory):
    add(project, "more.py")
    project.git("merge", "-q", "--no-edit", "main")
    clone = tmp_path_factory.mktemp("clone")
    project.git("clone", "-q", "--depth=2", "--branch=feature", project.root.as_uri(), str(clone))
    repository, tip = Repository(clone), project.git("rev-parse", "main")
    assert repository.merge_base(repository.head, tip) is None
    repository.deepen(repository.head, tip)
    assert repository.merge_base(repository.head, tip) == tip


def test_a_merge_that_only_the_job_has_is_not_taken_for_an_outage(project, fork, tmp_path_factory):
    clone = Project(tmp_path_factory.mktemp("clone"))
    project.git("clone", "-q", "--depth=1", "--no-single-branch", project.root.as_uri(), str(clone.root))
    identity = ("-c", "user.name=job", "-c", "user.email=job@example.com")
    parents = ("-p", "origin/main", "-p", "origin/feature")
    merge = clone.git(*identity, "commit-tree", *parents, "-m", "Merge", "HEAD^{tree}")
    repository = Repository(clone.root)
    repository.deepen(merge, "f" * 40)
    assert repository.merge_base(merge, fork) == fork
