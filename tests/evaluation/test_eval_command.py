import gc
import json

import pytest

from harnessctl.workspace.git.repository import Repository
from tests.support.model_server import EMPTY_REVIEW, FAULTS, ToolUse
from tests.support.project import SOUND_SPEC
from tests.support.reviewing import BUG, BUGGY, FIX, FIXED, finding, ruling, script, seat_of


@pytest.fixture
def cases(project):
    """A change that brings a bug on line 3, and the one that fixes it."""
    project.write("AGENTS.md", "Keep money in cents.\n")
    start = project.commit()
    project.write("shop.py", BUGGY)
    buggy = project.commit("The subject of the first change")
    project.write("shop.py", FIXED)
    fixed = project.commit()
    return [
        {"id": "bug-case", "kind": "buggy", "base": start, "head": buggy, "file": "shop.py", "line_range": 3},
        {"id": "clean-case", "kind": "clean", "base": buggy, "head": fixed},
    ]


@pytest.fixture
def evaluate(project, tmp_path_factory):
    def run(cases, *flags):
        path = tmp_path_factory.mktemp("labels") / "cases.json"
        path.write_text(json.dumps(cases))
        return project.run("eval", str(path), *flags)

    return run


def share(result, arm, figure):
    found = result.json["scores"][arm][figure]
    return found["count"], found["of"]


def test_scores_the_council_beside_one_reviewer_who_is_not_examined(cases, evaluate, model):
    def respond(seen):
        if f"+{BUG}" in seen.shared:
            return script(logic_reviewer=[finding()])(seen)
        mistaken = [finding(quote=FIX)]
        return script(ruling("refuted", FIX), code_reviewer=mistaken, general_reviewer=mistaken)(seen)

    model.respond = respond
    result = evaluate(cases, "--json")
    assert result.code == 0
    figures = ("bugs_blocked", "bugs_blocked_at_label", "clean_blocked")
    assert [share(result, "council", name) for name in figures] == [(1, 1), (1, 1), (0, 1)]
    assert [share(result, "single", name) for name in figures] == [(0, 1), (0, 1), (1, 1)]
    # The one reviewer reads the same text, and not from the council's cache.
    assert len({seen.shared for seen in model.requests}) == 2
    assert not result.json["scores"]["single"]["usage"]["cache_read_tokens"]


def test_found_is_told_from_blocked_and_credited_to_its_seats(cases, evaluate, model):
    model.respond = script(ruling("stands") | {"likelihood": 0.1}, logic_reviewer=[finding()])
    result = evaluate(cases[:1], "--json")
    assert [share(result, "council", name) for name in ("bugs_found", "bugs_blocked")] == [(1, 1), (0, 1)]
    seats = result.json["scores"]["council"]["seats"]
    assert {name for name, seat in seats.items() if seat["found_alone"]} == {"logic-reviewer"}
    assert "found, not blocked" in evaluate(cases[:1]).out


def test_recent_changes_need_no_labels(project, cases, model):
    model.respond = lambda seen: script(logic_reviewer=[finding()] * (f"+{BUG}" in seen.shared))(seen)
    result = project.run("eval", "--recent", "2")
    assert result.code == 0 and "1 of 2 reviews" in result.out
    assert f"{cases[0]['head'][:12]}\nhigh: The first line is left out (shop.py:3)" in result.out
    assert "general-reviewer" not in map(seat_of, model.requests)
    assert project.run("eval").code == 2


def test_a_plan_and_an_acceptance_are_cases_too(project, evaluate, model):
    base = project.commit()
    project.write("specs/001-totals/spec.md", SOUND_SPEC)
    project.write("specs/001-totals/tasks.md", "- [x] T001 Add up all lines but the first\n")
    project.write("shop.py", BUGGY)
    case = {"kind": "buggy", "spec": "specs/001-totals", "head": project.commit(), "line_range": 1}
    task = finding(quote="Add up all lines but the first", path="specs/001-totals/tasks.md")
    model.respond = lambda seen: script(
        logic_reviewer=[task if "judging a plan" in seen.system else finding()]
    )(seen)
    plan = case | {"council": "plan", "file": task["path"]}
    acceptance = case | {"council": "acceptance", "base": base, "file": "shop.py", "line_range": 3}
    result = evaluate([plan, acceptance], "--json").json
    blockers = [one["reviews"]["council"][0]["blocking_findings"] for one in result["cases"]]
    assert [[found["path"] for found in each] for each in blockers] == [[task["path"]], ["shop.py"]]
    assert any("FR-02: An order with no lines" in seen.task for seen in model.requests)


def test_a_block_elsewhere_is_not_at_the_label(cases, evaluate, model):
    model.respond = script(logic_reviewer=[finding(quote="    return total(prices) == 0")])
    result = evaluate(cases[:1], "--json")
    assert share(result, "council", "bugs_blocked") == (1, 1)
    assert share(result, "council", "bugs_blocked_at_label") == (0, 1)


def test_a_deleted_line_is_placed_where_it_was(project, evaluate, model):
    project.write("shop.py", BUGGY)
    base = project.commit()
    project.write("shop.py", "# Notes\n" * 20 + BUGGY.replace(BUG, "    pass"))
    case = {
        "kind": "buggy",
        "base": base,
        "head": project.commit(),
        "file": "./shop.py",
        "line_range": "23-23",
    }
    model.respond = script(logic_reviewer=[finding()])
    assert share(evaluate([case], "--json"), "council", "bugs_blocked_at_label") == (1, 1)


def test_an_unfinished_review_is_counted_apart_and_resumed_for_what_is_missing(cases, evaluate, model):
    model.respond = script(FAULTS["400"], logic_reviewer=[finding()], general_reviewer=FAULTS["400"])
    first = evaluate(cases[:1], "--json")
    assert first.code == 4
    for arm in ("council", "single"):
        assert (share(first, arm, "bugs_blocked"), share(first, arm, "incomplete")) == ((0, 0), (1, 1))

    model.reset()
    model.respond = script()
    second = evaluate(cases[:1], "--json")
    assert (second.code, share(second, "council", "bugs_blocked")) == (0, (1, 1))
    assert sorted(map(seat_of, model.requests)) == ["examiner", "general-reviewer"]
    assert second.json["scores"]["council"]["usage"]["requests"] == 6
    assert second.json["spent"]["requests"] == 2


def test_repeats_ask_afresh_and_remember_nothing(cases, evaluate, model):
    said = [[finding()], []]

    def respond(seen):
        return script(logic_reviewer=said.pop() if seat_of(seen) == "logic-reviewer" else [])(seen)

    model.respond = respond
    result = evaluate(cases[:1], "--repeat", "2", "--json")
    assert share(result, "council", "bugs_blocked") == (1, 2)
    assert (share(result, "council", "agreement"), share(result, "single", "agreement")) == ((0, 1), (1, 1))


def test_todays_policy_applies_and_nothing_else_of_today_is_seen(project, cases, evaluate, model):
    policy = '[seats.money]\nbrief = "briefs/money.md"\n[councils.acceptance]\nadd = ["money"]\n'
    project.write(".harness/policy.toml", policy + "[limits]\nconcurrency = 2\n")
    project.write(".harness/briefs/money.md", "Check the rounding.")
    for path in ("AGENTS.md", ".harness/rules/totals.md", "later.py", ".harness/waivers.json"):
        project.write(path, "hindsight\n")
    project.commit()
    looks = [ToolUse("search", {"pattern": "hindsight"}), ToolUse("read_file", {"path": "shop.py"})]
    model.respond = lambda seen: EMPTY_REVIEW if seen.tool_results else looks
    model.latency = 0.02

    assert evaluate([cases[0] | {"defect": "hindsight"}]).code == 0
    sent = "\n".join(seen.text for seen in model.requests)
    assert "Check the rounding." in sent and "Keep money in cents." in sent and f"3\t{BUG}" in sent
    assert "The subject of the first change" in sent
    for hidden in ("hindsight", FIX, "bug-case", cases[0]["head"][:8]):
        assert hidden not in sent
    assert model.most_at_once <= 2
    assert not project.git("status", "--porcelain", "--ignored")
    assert [path.name for path in project.workspace.state_dir.iterdir()] == ["eval"]


def test_reviews_side_by_side_share_the_cap(project, cases, evaluate, model):
    model.latency = 0.1
    assert evaluate(cases, "--repeat", "2").code == 0
    assert 1 < model.most_at_once <= 10


def test_a_dry_run_calls_no_model(cases, evaluate, model):
    estimates = evaluate(cases, "--dry-run", "--json").json["estimates"]
    assert (estimates["council"]["requests"], estimates["single"]["requests"]) == (36, 6)
    assert not model.requests


def test_without_a_key_nothing_is_judged(cases, evaluate):
    result = evaluate(cases)
    assert result.code == 4
    assert "ANTHROPIC_API_KEY" in result.out and "passed" not in result.out


def test_a_minimal_case_runs_on_the_checks_alone(cases, evaluate):
    result = evaluate([{"base": "HEAD~1", "head": "HEAD", "kind": "Clean"}], "--engine", "rules")
    assert result.code == 0
    assert "No model reviewed" in result.out and "One reviewer" not in result.out


def test_named_repositories_are_found_in_bare_clones(project, cases, evaluate, tmp_path_factory):
    folder = tmp_path_factory.mktemp("clones")
    project.git("clone", "--quiet", "--bare", ".", str(folder / "shop.git"))
    project.git("-C", str(folder / "shop.git"), "tag", "only-there")
    named = [cases[1] | {"repo": "acme/shop", "head": "only-there"}]
    assert "--repo acme/shop=PATH" in evaluate(named).err
    for flags in (("--repos", str(folder)), ("--repo", f"acme/shop={folder / 'shop.git'}")):
        assert share(evaluate(named, "--engine", "rules", "--json", *flags), "council", "incomplete") == (
            0,
            1,
        )


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        ({"kind": "maybe"}, "Case 2: kind"),
        ({"head": "f" * 40}, "is not a commit"),
        ({"head": "HEAD~2"}, "no change leads"),
        ({"base": "HEAD~2", "head": "HEAD~1"}, "are the same change"),
        ({"council": "plan"}, "goes with one of"),
        ({"line_range": [1, 2]}, "needs a file"),
    ],
)
def test_a_bad_case_is_refused_before_anything_is_paid_for(cases, evaluate, model, edit, cause):
    result = evaluate([cases[0], cases[1] | edit])
    assert (result.code, model.requests) == (2, [])
    assert cause in result.err


def test_finished_reviews_do_not_keep_their_repositories_open(cases, evaluate):
    def still_open():
        return sum(type(found) is Repository for found in gc.get_objects())

    gc.collect()
    before = still_open()
    gc.disable()
    try:
        assert evaluate(cases[:1], "--repeat", "8", "--engine", "rules").code == 0
        assert still_open() - before <= 4
    finally:
        gc.enable()
