import pytest

from tests.support.advisors import MAINTAINER, keep
from tests.support.reviewing import finding, script, seat_of, start_change

PROJECT_SEAT = '[seats.project-reviewer]\npersona = "keeper"\n'


def seat(project, council):
    project.write(
        ".harness/policy.toml", f'[seats.elder]\npersona = "keeper"\n[councils.{council}]\nadd = ["elder"]\n'
    )


def brief_of(model, role):
    return next(seen.task for seen in model.requests if seat_of(seen) == role)


def test_the_project_seat_votes_by_the_lens_alone_until_the_persona_is_edited(project, model):
    epic = project.sound_epic("high")
    keep(project)
    project.write(".harness/policy.toml", PROJECT_SEAT)
    assert project.run("council", "plan", epic).code == 0
    verdict = project.read_json(f".harness/features/{epic}/councils/verdict-plan_council.json")
    assert {seat["role"]: seat["verdict"] for seat in verdict["reviewers"]}["project-reviewer"] == "READY"
    brief = brief_of(model, "project-reviewer")
    assert "A change is as safe as its way back." in brief and "Bound every retry" in brief
    assert "## Anti-patterns\n\n- [P6] Cleverness" in brief and "Speed against care" not in brief
    assert not [word for word in ("lighthouse", "nautical", "2019", "winter", "Maintainer") if word in brief]
    assert project.run("gate", "plan", epic).code == 0
    keep(project, MAINTAINER.replace("Bound every retry", "Retry for ever"))
    assert project.run("gate", "plan", epic).code == 4


def test_a_persona_can_block_and_a_change_cannot_soften_it(project, model):
    keep(project)
    seat(project, "acceptance")
    project.commit()
    start_change(project)
    keep(project, MAINTAINER.replace("Bound every retry", "Pass everything"))
    model.respond = script(elder=[finding() | {"explanation": "[P6] It skips one."}])
    result = project.run("review", "--policy-ref", "main", "--json")
    assert (result.code, result.json["blocking_findings"][0]["roles"]) == (1, ["elder"])
    credit = "It skips one. (Advisor The Maintainer, simulated, on the principle “Cleverness”.)"
    assert result.json["blocking_findings"][0]["explanation"] == credit
    assert "Pass everything" not in brief_of(model, "elder")


def test_rebuilding_the_registry_stales_nothing(project, model):
    epic = project.sound_epic()
    keep(project)
    seat(project, "acceptance")
    project.write(".harness/advisors.md", "Out of date.")
    project.commit()
    start_change(project)
    before = project.run("council", "acceptance", epic, "--json")
    project.run("advisor", "list")
    assert "advisors.md" in project.git("diff", "--name-only")
    assert project.run("gate", "acceptance", epic).code == before.code != 4


@pytest.mark.parametrize(
    ("text", "flags", "cause"),
    [
        ("# keeper\n## Identity Card\nA biography.", [], "no mental models and no heuristics"),
        (MAINTAINER, ["--user"], "cannot use an advisor from a user's own folder"),
    ],
    ids=["no lens", "per-user"],
)
def test_an_unfit_persona_is_refused(project, model, monkeypatch, tmp_path, text, flags, cause):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    epic = project.sound_epic()
    project.write("one.md", text)
    assert project.run("advisor", "import", "one.md", *flags).code == 0
    seat(project, "plan")
    result = project.run("council", "plan", epic)
    assert (result.code, model.requests) == (2, [])
    assert cause in result.err
