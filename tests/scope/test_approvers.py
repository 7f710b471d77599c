import pytest

from harnessctl.scope.approvers import refusal
from harnessctl.scope.options import Options
from harnessctl.scope.resolve import resolve
from harnessctl.workspace.policy.model import Policy
from tests.support.reviewing import BUGGY, finding, script, start_change

POLICY = ".harness/policy.toml"
NOT_THE_AUTHOR = "[approvers]\nallow_author = false\n"


@pytest.mark.parametrize("address", ["12+bo@users.noreply.github.com", "12-bo@users.noreply.gitlab.com"])
def test_who_may_do_what(project, address):
    project.write(POLICY, f'{NOT_THE_AUTHOR}waive = ["@Ana", "maintainer", "ci[bot]"]\noverride = []\n')
    project.commit()
    start_change(project)
    project.write("tax.py", "RATE = 20\n")
    project.git("add", "tax.py")
    project.git("commit", "-qm", "Add tax", "--author", f"Bo B <{address}>")
    scope = resolve(Options(directory=project.root))
    for action, by, cause in [
        ("waive", "ana", ""),
        ("waive", "cy", "Policy does not let cy waive"),
        ("waive", "Maintainer", "is an author"),
        ("waive", "ci[bot]", "is a bot"),
        ("override", "ana", "It lets nobody"),
        ("approve", "cy", ""),
        ("approve", "bo", "is an author"),
        ("approve", "project_12_bot_4f9a", "is a bot"),
        ("approve", "talbot", ""),
        ("retry", "maintainer", ""),
        ("retry", "service_account_group_3_ab", "is a bot"),
    ]:
        refused = refusal(scope, action, by)
        assert cause in str(refused) if cause else refused is None, (action, by)


@pytest.mark.parametrize("table", [{"approve": []}, {"waive": ["@shop/leads"]}])
def test_a_list_that_could_never_work_is_refused(table):
    with pytest.raises(ValueError, match=r"at least 1|a team cannot"):
        Policy.model_validate({"approvers": table})


def test_an_author_cannot_waive_on_a_laptop_and_a_waiver_makes_no_author(project, model):
    project.write(POLICY, NOT_THE_AUTHOR)
    project.commit()
    start_change(project)
    model.respond = script(logic_reviewer=[finding()])
    waive = ("waive", project.run("review", "--json").json["blocking_findings"][0]["id"], "--reason", "Known")
    assert "maintainer is an author" in project.run(*waive).err
    project.git("config", "user.name", "ana")
    assert project.run(*waive).code == 0
    project.commit()
    assert project.run("review").code == 0
    assert project.run(*waive).code == 0
    project.write("shop.py", f"{BUGGY}# Not committed\n")
    assert "ana is an author" in project.run(*waive).err


def test_a_change_cannot_name_its_own_approver(project, model):
    project.write(POLICY, '[approvers]\napprove = ["ana"]\n')
    project.commit()
    project.git("switch", "--quiet", "--create", "totals")
    project.write(POLICY, '[approvers]\napprove = ["ana", "maintainer"]\n')
    project.commit()
    assert project.run("approve", "--reason", "Me too").code == 0
    assert project.run("review", "--policy-ref", "main").code == 5
    project.git("config", "user.name", "ana")
    assert project.run("approve", "--reason", "Welcome").code == 0
    assert project.run("review", "--policy-ref", "main").code == 0
