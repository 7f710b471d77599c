"""A team goes from shadow mode to enforcement, and reads its figures."""

from itertools import count

from tests.support.forge_server import NUMBER
from tests.support.model_server import FAULTS
from tests.support.reviewing import finding, ruling, script

POLICY = ".harness/policy.toml"
APPROVERS = "[approvers]\nallow_author = false\n"
LOGIC, SECURITY = "logic_reviewer", "security_reviewer"


class Team:
    """Each pull request adds a file of its own. Only the forge's one number takes comments."""

    def __init__(self, pipeline, model):
        self.pipeline, self.project, self.model = pipeline, pipeline.project, model
        self._numbers = count(101)

    def open(self, number=None):
        self.number = number or next(self._numbers)
        self.project.git("switch", "--quiet", "--force-create", "totals", "main")

    def push(self, *objecting, mended=False, **pull):
        path, line = f"part_{self.number}.py", f"LIMIT_{self.number} = prices[{0 if mended else 1}:]"
        self.project.write(path, f"prices = []\n{line}\n")
        self.project.commit()
        said = {seat: [finding(quote=line, path=path)] for seat in objecting}
        self.model.respond = script(ruling("fixed", line, path) if mended else None, **said)
        return self.check(**pull)

    def set_policy(self, text):
        self.project.write(POLICY, text)
        self.project.commit()
        self.model.respond = script()
        return self.check()

    def check(self, *flags, env=None, **pull):
        return self.pipeline.check(
            *flags, pull=self.pipeline.pull() | {"number": self.number} | pull, env=env
        )


def test_from_shadow_mode_to_enforcement(pipeline, project, model, tmp_path):
    project.write(POLICY, f"report_only = true\n{APPROVERS}")
    project.commit()
    project.git("config", "user.name", "Dana")
    team = Team(pipeline, model)

    # Four in shadow mode: clean, fixed, merged as it was, and met by an outage.
    team.open()
    assert team.push().code == 0
    team.open()
    run = team.push(LOGIC)
    assert (run.code, run.outputs["verdict"], run.outputs["exit-code"]) == (0, "FAIL", "0")
    assert "report only, not enforcing" in run.summary
    assert team.push(mended=True).outputs["verdict"] == "PASS"
    team.open()
    assert team.push(LOGIC, SECURITY).code == 0
    team.open()
    project.write("tax.py", "RATE = 20\n")
    project.commit()
    model.respond = lambda seen: FAULTS["refusal"]
    run = team.check()
    assert (run.code, run.outputs["verdict"]) == (0, "INCOMPLETE")

    # The fifth turns it off, which needs nobody's approval.
    team.open()
    assert team.set_policy(APPROVERS).outputs["verdict"] == "PASS"
    pipeline.squash()

    # Seven under enforcement: clean, fixed, left, waived, overridden, a draft, and a way back.
    team.open()
    assert team.push().code == 0
    team.open()
    assert [team.push(SECURITY).code, team.push(mended=True).code] == [1, 0]
    team.open()
    assert team.push(LOGIC).code == 1
    team.open()
    name = team.push(LOGIC).document["verdicts"][0]["blocking_findings"][0]["id"]
    assert team.check("waive", name, "--reason", "A header", env={"GITHUB_ACTOR": "ana"}).code == 0
    assert team.check().code == 0
    team.open(NUMBER)
    pipeline.author, pipeline.forge.permissions["ana"] = "maintainer", "write"
    assert team.push(SECURITY).code == 1
    assert pipeline.comment("/harness override It is mine").code == 2
    assert "maintainer is an author of this change" in pipeline.forge.comments[-1]["body"]
    assert pipeline.comment("/harness override Read by hand", by="ana").code == 0
    team.open()
    assert team.push(draft=True).code == 4
    team.open()
    assert team.set_policy(f"report_only = true\n{APPROVERS}").code == 5

    page = tmp_path / "stats.html"
    stats = project.run("stats", "--json", "--html", page).json
    assert stats["changes"]["pull_requests"] == {
        **{"total": 12, "passed": 3, "stopped": 4, "would_have_stopped": 2},
        **{"unjudged": 3, "overridden": 1},
    }
    assert stats["blockers"] == {
        **{"fixed": 2, "waived": 1, "overridden": 1, "open": 2},
        **{"disputed": 0, "refuted": 0},
    }
    assert stats["rounds_to_pass"] == {"1": 4, "2": 2}
    assert sum(month["requests"] for month in stats["spend"].values()) == len(model.requests)
    catches = {role: (seat["own_catches"], seat["catches"]) for role, seat in stats["seats"].items()}
    assert (catches["logic-reviewer"], catches["security-reviewer"]) == ((3, 4), (2, 3))
    assert catches["code-reviewer"] == (0, 0)
    spent = sum(month["cost_usd"] for month in stats["spend"].values())
    assert spent / 2 < sum(seat["cost_usd"] for seat in stats["seats"].values()) < spent
    assert "fixed of 6 blockers" in page.read_text()
    assert "no runs in this period" in project.run("stats", "--since", "2999-01-01").out


def test_a_policy_edit_in_shadow_mode_does_not_keep_enforcement_from_starting(pipeline, project, model):
    project.write(POLICY, "report_only = true\n")
    project.commit()
    for text in ("report_only = true\n", 'report_only = true\nexclude = ["x/**"]\n', 'exclude = ["x/**"]\n'):
        before = project.git("rev-parse", "main")
        project.write(POLICY, text)
        project.commit()
        assert pipeline.pushed("refs/heads/main", before).code == 0
    team = Team(pipeline, model)
    team.open()
    assert team.push(LOGIC).code == 1


def test_shadow_mode_stops_a_policy_that_cannot_be_read(pipeline, project, model):
    project.write(POLICY, "report_only = true\n")
    pipeline.open()
    project.write(POLICY, 'report_only = true\nexcludes = ["vendor/**"]\n')
    assert (pipeline.push().code, pipeline.check("ci", "--report-only").code) == (2, 0)
