import pytest

from tests.support.model_server import FAULTS
from tests.support.reviewing import BUGGY, FIXED, finding, script


def test_a_draft_gets_the_checks_alone_and_that_is_no_pass(pipeline, project, model):
    project.write(".harness/policy.toml", "accept_rules_only_on_forks = true\n")
    pipeline.open()
    project.write("shop.py", FIXED)
    project.commit()
    draft = pipeline.check(pull=pipeline.pull() | {"draft": True})
    assert (draft.code, model.requests) == (4, [])
    assert "This is a draft" in draft.summary
    assert "5 of 5 seats ran checks alone" in draft.summary
    assert pipeline.check().code == 0
    assert model.requests


@pytest.mark.parametrize(("first", "verdict"), [(FAULTS["refusal"], "FAIL"), (None, "OVERRIDDEN")])
def test_only_code_that_was_overridden_unread_is_read_for_the_release(
    pipeline, project, model, first, verdict
):
    objecting = script(logic_reviewer=[finding()])
    model.respond = lambda seen: first or objecting(seen)
    pipeline.open()
    assert pipeline.push(shop=BUGGY).code == (4 if first else 1)
    assert pipeline.comment("/harness override It cannot wait").code == 0
    pipeline.squash()
    project.git("tag", "v1")
    model.respond = objecting
    for _ in range(1 + bool(first)):
        assert pipeline.pushed("refs/tags/v1").outputs["verdict"] == verdict
