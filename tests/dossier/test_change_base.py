import pytest

from harnessctl.dossier.change import NoChange, load_change
from harnessctl.records.errors import HarnessError
from harnessctl.workspace.git import Repository
from harnessctl.workspace.policy import Policy
from harnessctl.workspace.root import find_workspace


def load(project, **options):
    return load_change(project.workspace, Policy(), **options)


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
    change = load(project, recorded_base=f"{fork}~1")
    assert (change.base, paths(change)) == (fork, ["ours.py", "shared.py"])
    assert paths(load(project, head="feature")) == ["ours.py"]
    assert paths(load(project, base="main", head="feature", exact_base=True)) == ["ours.py", "theirs.py"]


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


@pytest.mark.parametrize("how", ["--squash", "--no-ff"])
@pytest.mark.parametrize("checkout", ["main", "feature"])
def test_merged_work_is_measured_from_the_recorded_base(project, fork, how, checkout):
    project.git("checkout", "-q", "main")
    project.git("merge", how, "--no-commit", "feature")
    project.commit()
    project.git("checkout", "-q", checkout)
    change = load(project, recorded_base=fork)
    assert change.base == fork
    assert "ours.py" in paths(change)


def test_on_the_default_branch_the_base_is_the_recorded_one_or_else_head(project):
    first, second = add(project, "a.py"), add(project, "b.py")
    project.write("a.py", "edited\n")
    assert load(project).base == second
    assert paths(load(project, recorded_base=first)) == ["a.py", "b.py"]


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
    with pytest.raises(NoChange, match=r"the base main \(\w{12}\)"):
        load(project)


def test_untracked_files_are_unread_unless_exempt(project):
    for path in ["new.py", "out/report.md", "out.py", ".harness/notes.txt", "ignored.log"]:
        project.write(path, "x\n")
    project.write(".git/info/exclude", "*.log\n")
    coverage = load(project, exempt=["out"]).coverage()
    statuses = {file.path: file.status for file in coverage}
    assert statuses == {"new.py": "unread", "out.py": "unread", "out/report.md": "excluded"}
    assert "git add -N" in coverage[0].rule


@pytest.mark.parametrize("option", ["base", "head", "recorded_base"])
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
    for options in [{}, {"base": base}]:
        with pytest.raises(HarnessError, match="fetch-depth: 0"):
            load_change(workspace, Policy(), **options)
    repository.deepen(base, repository.head)
    change = load_change(workspace, Policy(), base=base)
    assert (change.base, paths(change)) == (fork, ["ours.py"])


def test_deepening_never_makes_a_full_clone_shallow(project, fork, tmp_path_factory):
    clone = tmp_path_factory.mktemp("clone")
    project.git("clone", "-q", project.root.as_uri(), str(clone))
    later, repository = add(project, "later.py"), Repository(clone)
    repository.deepen("f" * 40)
    repository.deepen(later, fork)
    assert (repository.commit(later), repository.is_shallow) == (later, False)
