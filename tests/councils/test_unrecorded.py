"""A model has answered, and the shared ledger then refuses the push."""

import pytest

from tests.support.reviewing import BUGGY, finding, script


@pytest.mark.parametrize(("found", "verdict", "code"), [([], "INCOMPLETE", 4), ([finding()], "FAIL", 1)])
def test_it_is_no_pass_and_the_entries_are_kept_for_a_later_push(pipeline, model, found, verdict, code):
    project, answer = pipeline.project, script(logic_reviewer=found)
    pipeline.open()
    project.write("shop.py", BUGGY)
    project.commit()
    hook = project.write(".git/hooks/pre-receive", "#!/bin/sh\n! test -e closed\n")
    hook.chmod(0o755)

    def close_and_answer(seen):
        (project.root / ".git/closed").touch()
        return answer(seen)

    model.respond = close_and_answer
    run = pipeline.check("review")
    assert (run.code, run.document["verdict"]) == (code, verdict)
    assert "ledger" in [problem["kind"] for problem in run.document["problems"]]

    hook.unlink()
    assert run.checkout.run("ledger", "push", "--json").json["pushed"] > 0
    model.reset()
    assert (pipeline.check("review").code, model.requests) == (len(found), [])
