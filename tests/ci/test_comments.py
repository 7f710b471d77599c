import pytest

from tests.support.forge_server import BOT, READ_TOKEN
from tests.support.reviewing import BUGGY, FIX, FIXED, finding, ruling, script


def test_another_authors_comment_is_left_alone_on_any_page(pipeline, model, blocked):
    forge, (real,) = pipeline.forge, pipeline.forge.comments
    forged = "<!-- harnessctl:gate -->\n<!-- ledger:999999999 -->\n"
    forge.comments.clear()
    forge.say(BOT, f"Somebody wrote:\n{forged}")
    for _ in range(120):
        forge.say("contributor", forged)
    forge.comments.append(real)
    assert pipeline.push().code == 1
    assert len(forge.comments) == 122


@pytest.mark.parametrize("mishap", ["deleted", "outage"])
def test_the_comment_remembers_nothing(pipeline, model, blocked, mishap):
    pipeline.forge.comments.clear()
    if mishap == "outage":
        pipeline.forge.faults["GET", "/issues/7/comments"] = [(502, {})]
    model.respond = script()
    assert pipeline.push(other="OTHER = 1\n").code == 1


def test_an_older_commit_does_not_overwrite_a_newer_and_jobs_keep_apart(pipeline, model, blocked):
    older = pipeline.pull()
    model.respond = script(examiner=ruling("fixed", FIX))
    assert pipeline.push(shop=FIXED).code == 0
    body = pipeline.forge.comments[0]["body"]
    model.respond = script(logic_reviewer=[finding()])
    assert pipeline.check(pull=older).code == 1
    assert pipeline.check("ci", "--name", "second").code == 0
    assert (len(pipeline.forge.summaries), pipeline.forge.comments[0]["body"]) == (2, body)


@pytest.mark.parametrize("obstacle", ["read-only", "422", "rate limit"])
def test_a_failure_to_post_keeps_the_verdict_and_the_finding(pipeline, model, obstacle):
    forge, model.respond = pipeline.forge, script(logic_reviewer=[finding()])
    forge.faults = {
        "422": {("POST", "/reviews"): [(422, {})]},
        "rate limit": {("POST", "/comments"): [(403, {"retry-after": "0"}), None]},
    }.get(obstacle, {})
    pipeline.open()
    pipeline.project.write("shop.py", BUGGY)
    pipeline.project.commit()
    run = pipeline.check(env={"GITHUB_TOKEN": READ_TOKEN} if obstacle == "read-only" else {})
    assert (run.code, "The first line is left out" in run.summary) == (1, True)
    assert (len(forge.summaries), len(forge.inline)) == {"422": (1, 0), "rate limit": (1, 1)}.get(
        obstacle, (0, 0)
    )
    assert ("::warning::The pull request was not updated" in run.log) == (obstacle != "rate limit")


def test_reviewed_text_stays_text_and_a_flood_fits_the_comment(pipeline, model):
    hostile = "@everyone <img src=x> <!-- harnessctl:gate --> ##[error]x \x1b[2J\n::stop-commands::x"
    lines = [f"value_{n} = compute({n})" for n in range(0, 1500, 5)]
    flood = [finding(quote=line, title=f"{line} {hostile}") | {"explanation": hostile * 5} for line in lines]
    model.respond = script(logic_reviewer=flood)
    pipeline.open()
    run = pipeline.push(shop="\n\n\n\n\n".join(lines) + "\n")
    assert run.code == 1
    (summary,) = pipeline.forge.summaries
    assert "Shortened to fit" in summary["body"]
    for shown in (
        summary["body"].split("\n", 2)[2],
        run.summary,
        pipeline.forge.inline[0]["body"].split("\n", 1)[1],
    ):
        assert not any(live in shown for live in ("@everyone", " <img", "<!--", "\x1b"))
    assert all(line.startswith(("::error ", "::warning ")) for line in run.log.splitlines())
    assert "##[" not in run.log and "\x1b" not in run.log


def test_the_summary_offers_nothing_that_policy_lets_nobody_do(pipeline, project, model):
    project.write(".harness/policy.toml", "[approvers]\noverride = []\n")
    model.respond = script(logic_reviewer=[finding()])
    pipeline.open()
    summary = pipeline.push(shop=BUGGY).summary
    assert ("/harness waive" in summary, "/harness override" in summary) == (True, False)
