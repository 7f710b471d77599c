"""The ledger on real git: what is written stays, and what cannot be believed is never a pass."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from harnessctl.ledger.entries import Noted
from harnessctl.ledger.git_store import BRANCH
from harnessctl.ledger.ledger import Ledger, all_lines
from harnessctl.ledger.local import LocalStore
from harnessctl.ledger.passes import Passes
from harnessctl.ledger.shared import shared_store
from harnessctl.ledger.store import LedgerError, MemoryStore
from tests.support.pipeline import NO_PUSH
from tests.support.project import Project
from tests.support.reviewing import BUGGY, FIXED, finding, script, start_change


def shared(checkout):
    return Ledger(shared_store(checkout.workspace, "origin", ""))


def note(ledger, value, topic="notes"):
    ledger.add(Noted(topic=topic, value=str(value)))
    ledger.save()


def edit_ledger(pipeline, edit):
    """As a person would, in a checkout of the branch."""
    folder = pipeline.folder / "edited"
    pipeline.project.git("worktree", "add", "--quiet", str(folder), BRANCH)
    edit(folder)
    commit = Project(folder).commit("Tidy up")
    pipeline.project.git("worktree", "remove", str(folder))
    return commit


def drop_the_blockers(folder):
    (folder / "blockers.0").write_text("")


def claim_a_later_format(folder):
    Project(folder).edit_json("ledger.json", schema_version=2)


def test_twenty_jobs_that_push_at_once_lose_nothing(pipeline):
    ledgers = [shared(pipeline.checkout("main")[0]) for _ in range(20)]
    with ThreadPoolExecutor(20) as pool:
        list(pool.map(note, ledgers, range(20)))
    kept = shared(pipeline.checkout("main")[0]).about("notes", Noted)
    assert sorted(int(entry.value) for entry in kept) == list(range(20))


def test_a_fresh_runner_fetches_one_commit_and_leaves_the_clone_alone(pipeline):
    writer = shared(pipeline.checkout("main")[0])
    for number in range(3):
        note(writer, number)
    checkout, _ = pipeline.checkout("main")
    assert len(shared(checkout).about("notes", Noted)) == 3
    [copy] = checkout.workspace.state_dir.glob("shared/*.git")
    assert checkout.git(f"--git-dir={copy}", "rev-list", "--count", BRANCH) == "1"
    assert BRANCH not in checkout.git("for-each-ref")


def test_entries_keep_their_order_across_pages(tmp_path, monkeypatch):
    monkeypatch.setattr("harnessctl.ledger.git_store.PAGE_BYTES", 300)
    for batch in range(3):
        ledger = Ledger(LocalStore(tmp_path))
        ledger.add(*(Noted(topic="notes", value=str(5 * batch + number)) for number in range(5)))
        ledger.save()
    ledger = Ledger(LocalStore(tmp_path))
    assert len(list(ledger.store.pages(ledger.store.shelves()[0]))) > 2
    assert [int(entry.value) for entry in ledger.about("notes", Noted)] == list(range(15))
    assert [entry.value for entry in ledger.about("notes", Noted, last=2)] == ["13", "14"]


@pytest.mark.parametrize(
    ("edit", "remedy"), [(drop_the_blockers, "Revert"), (claim_a_later_format, "Upgrade")]
)
def test_an_edited_or_newer_ledger_is_no_pass_and_loses_nothing(pipeline, blocked, model, edit, remedy):
    model.respond = script()
    mistake = edit_ledger(pipeline, edit)
    run = pipeline.push(about="NAME = 'Shop'\n")
    assert (run.code, remedy in run.summary) == (4, True)

    edit_ledger(pipeline, lambda folder: Project(folder).git("revert", "--no-commit", mistake))
    assert pipeline.check().code == 1


def test_a_deleted_ledger_is_noticed_by_a_fresh_runner(pipeline, blocked, model):
    model.respond = script()
    pipeline.project.git("branch", "--delete", "--force", BRANCH)
    run = pipeline.check()
    assert (run.code, "rewritten or deleted" in run.summary) == (4, True)


def test_a_ledger_that_cannot_be_written_stops_the_job_before_it_spends(pipeline, model):
    pipeline.open()
    pipeline.project.write("shop.py", FIXED)
    pipeline.project.commit()
    run = pipeline.check(env=NO_PUSH)
    assert (run.code, "contents: write" in run.summary, model.requests) == (4, True, [])


def test_an_unreachable_ledger_is_no_pass(pipeline, model):
    pipeline.project.write(".harness/policy.toml", f'[ledger]\nremote = "{pipeline.folder.as_uri()}/gone"\n')
    pipeline.open()
    run = pipeline.push(shop=FIXED)
    assert (run.code, "cannot be reached" in run.summary, model.requests) == (4, True, [])


def test_a_deleted_local_ledger_says_how_to_go_on(project, model):
    start_change(project)
    model.respond = script(logic_reviewer=[finding()])
    assert project.run("review").code == 1
    shutil.rmtree(project.workspace.state_dir / "ledger.git")
    result = project.run("review")
    assert (result.code, "ledger-seen.json" in result.err) == (4, True)


def test_a_blocker_reaches_ci_and_other_clones_when_it_is_published(pipeline, model):
    pipeline.open()
    pipeline.project.write("shop.py", BUGGY)
    pipeline.project.commit()
    laptop, other = (Project(pipeline.folder / name) for name in ("laptop", "other"))
    for clone in (laptop, other):
        pipeline.project.git("clone", "--quiet", ".", str(clone.root))
    model.respond = script(logic_reviewer=[finding()])
    name = laptop.run("review", "--base", "origin/main", "--json").json["blocking_findings"][0]["id"]

    model.respond = script()
    assert other.run("ledger", "import", laptop.root).code == 0
    assert "The first line is left out" in other.run("ledger", "show", name).out
    assert other.run("review", "--base", "origin/main").code == 1

    pushed = [laptop.run("ledger", "push", "--json").json["pushed"] for _ in range(2)]
    assert pushed[0] > 0 == pushed[1]
    assert pipeline.check().code == 1
    assert json.loads(pipeline.project.git("show", f"{BRANCH}:ledger.json"))["schema_version"] == 1


def test_reading_it_all_fetches_the_large_pages_together(pipeline, tmp_path, monkeypatch):
    pipeline.project.git("config", "uploadpack.allowFilter", "true")
    writer = shared(pipeline.checkout("main")[0])
    writer.add(*(Noted(topic=topic, value="x" * 70_000) for topic in "abc"))
    writer.save()
    checkout, _ = pipeline.checkout("main")
    monkeypatch.setenv("GIT_TRACE", str(tmp_path / "trace"))
    assert len(shared(checkout).entries()) == 3
    assert (tmp_path / "trace").read_text().count("built-in: git fetch") == 2


def test_a_rewrite_that_is_no_shorter_is_refused_every_time(tmp_path):
    note(Ledger(LocalStore(tmp_path / "ours")), "a blocker")
    note(Ledger(LocalStore(tmp_path / "other")), "nothing, at some length")
    shutil.rmtree(tmp_path / "ours/ledger.git")
    shutil.copytree(tmp_path / "other/ledger.git", tmp_path / "ours/ledger.git")
    for _ in range(2):
        with pytest.raises(LedgerError, match="rewritten"):
            Ledger(LocalStore(tmp_path / "ours")).about("another topic", Noted)


def test_a_laptops_first_run_does_not_move_the_start_when_it_is_published():
    shared, laptop = Ledger(MemoryStore()), Ledger(MemoryStore())
    for ledger, base in ((shared, "older"), (laptop, "newer")):
        Passes(ledger, "", accepts_rules=False).record_start(base, is_earlier=False)
        ledger.save()
    shared.merge(all_lines(laptop.store))
    assert Passes(shared, "", accepts_rules=False).start == "older"


def test_a_finding_with_no_path_is_found_under_the_empty_mark():
    ledger = Ledger(MemoryStore())
    ledger.mark("waivers", [""], "F-12345678")
    assert ledger.marked("waivers", ["", "shop.py"]) == {"": ["F-12345678"]}
