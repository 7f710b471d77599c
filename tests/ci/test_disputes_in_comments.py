import pytest

from tests.support.jobs import commit, gitlab_job, in_another
from tests.support.model_server import EMPTY_REVIEW
from tests.support.project import Project
from tests.support.reviewing import BUG, BUGGY, finding, ruling, script

CALLER = "    return total(prices) == 0"
UPHELD = ruling("refuted", CALLER) | {"explanation": "@everyone <b>It is</b> a header."}


def replied(pipeline, body, by="maintainer"):
    comment = pipeline.forge.reply(by, body, pipeline.forge.inline[0]["id"])
    payload = {"action": "created", "pull_request": pipeline.pull(), "comment": comment}
    return pipeline.job("pull_request_review_comment", payload, "refs/heads/main")


def test_a_reply_on_github_is_a_dispute_only_if_a_writer_contests_the_finding(pipeline, model, blocked):
    forge = pipeline.forge
    model.reset()
    model.respond = lambda seen: EMPTY_REVIEW
    assert replied(pipeline, "It is a header", by="contributor").code == 0
    assert replied(pipeline, "<!-- harnessctl-reply:fixed -->\nFixed.").code == 0
    assert not model.requests
    assert replied(pipeline, "Thanks, will fix").code == 0
    assert (len(forge.inline), len(forge.comments), forge.reruns) == (4, 1, [])

    model.respond = script(examiner=UPHELD)
    assert replied(pipeline, "It is a header").code == 0
    answer = forge.inline[-1]["body"]
    assert "is refuted at" in answer and not ("@everyone" in answer or "<b>" in answer)
    model.reset()
    assert (len(forge.reruns), pipeline.check().code, model.requests) == (1, 0, [])


def test_a_command_is_answered_in_the_findings_thread_and_heard_once(pipeline, model, blocked):
    name = blocked.document["verdicts"][0]["blocking_findings"][0]["id"]
    model.respond = script(examiner=ruling("stands", BUG))
    assert pipeline.comment(f"/harness dispute {name} Trust me").code == 0
    assert f"{name} stands" in pipeline.forge.inline[-1]["body"]
    model.respond = script(examiner=UPHELD)
    for _ in range(2):
        replied(pipeline, "I insist")
    assert sum("disputed on this content before" in each["body"] for each in pipeline.forge.inline) == 1
    assert pipeline.check().code == 1


@pytest.mark.parametrize("body", ["It is a header", "/harness dispute It is a header"])
def test_gitlab_hears_a_reply_on_the_next_run(pipeline, project, model, body):
    model.respond = script(logic_reviewer=[finding()])
    pipeline.open()
    project.write("shop.py", BUGGY)
    project.commit()
    assert gitlab_job(pipeline)[0] == 1
    opening = pipeline.forge.inline[0]
    pipeline.forge.reply("maintainer", body, opening["id"])
    model.reset()
    model.respond = script(examiner=UPHELD)
    assert [gitlab_job(pipeline)[0] for _ in range(2)] == [0, 0]
    assert (len(model.requests), len(pipeline.forge.inline), opening["resolved"]) == (1, 3, True)


def test_taking_out_what_upheld_a_dispute_reopens_the_finding(pipeline, project, model):
    header = "HAS_A_HEADER_LINE = True"
    project.write("order.py", f"{header}\n")
    model.respond = script(logic_reviewer=[finding()])
    pipeline.open()
    assert pipeline.push(shop=BUGGY).code == 1
    model.respond = script(examiner=ruling("refuted", header, "order.py"))
    assert replied(pipeline, "It is a header").code == 0
    pipeline.squash()
    project.git("switch", "--quiet", "--force-create", "totals")
    model.respond = script()
    for text, code in ((f"{header}\nRATE = 20\n", 0), ("RATE = 20\n", 1)):
        commit(project, order=text)
        assert in_another(pipeline, 8) == code


@pytest.mark.parametrize("flags", [(), ("--head", "v1")])
def test_a_dispute_that_is_won_on_a_laptop_clears_no_blocker_in_ci(pipeline, project, model, tmp_path, flags):
    guard = "assert has_a_header(prices)"
    project.write("rows.py", f"{guard}\n")
    model.respond = script(logic_reviewer=[finding()])
    pipeline.open()
    (blocker,) = pipeline.push(shop=BUGGY).document["verdicts"][0]["blocking_findings"]
    project.git("clone", "--quiet", ".", str(tmp_path / "laptop"))
    laptop = Project(tmp_path / "laptop")
    laptop.git("remote", "set-head", "origin", "main")
    laptop.git("config", "user.name", "contributor")
    laptop.git("tag", "v1")
    assert laptop.run("review", *flags).code == 1
    model.respond = script(ruling("refuted", guard, "rows.py"))
    steps = (
        ("dispute", blocker["id"], "--reason", "See rows.py", *flags),
        ("review", *flags),
        ("ledger", "push"),
    )
    assert [laptop.run(*words).code for words in steps] == [0, 0, 0]
    model.respond = script()
    assert pipeline.push(tax="RATE = 20\n").code == 1
