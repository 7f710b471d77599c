from tests.support.jobs import gitlab_job
from tests.support.reviewing import BUGGY, finding, script


def test_gitlab_refuses_the_override_of_whoever_opened_the_merge_request(pipeline, project, model):
    project.write(".harness/policy.toml", "[approvers]\nallow_author = false\n")
    project.git("config", "user.name", "A Name That Is No Login")
    pipeline.author, model.respond = "maintainer", script(logic_reviewer=[finding()])
    pipeline.open()
    project.write("shop.py", BUGGY)
    head = project.commit()
    pipeline.forge.say("maintainer", f"/harness override {head} It is mine")
    assert gitlab_job(pipeline)[0] == 1
    assert "maintainer is an author of this change" in pipeline.forge.summaries[0]["body"]
