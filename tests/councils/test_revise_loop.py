import shutil
import tempfile

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from tests.support.model_server import FAULTS
from tests.support.project import SOUND_SPEC, Project
from tests.support.reviewing import finding, revise_spec, script

SPEC_LINE = "Customers see what an order costs before they pay."


class ReviseLoop(RuleBasedStateMachine):
    """The real commands on real files, beside the design's rules written out plainly."""

    def __init__(self):
        super().__init__()
        self.project = Project(tempfile.mkdtemp())
        self.project.run("init")
        self.epic = self.project.sound_epic("low")
        self.project.write(".harness/policy.toml", 'engine = "rules"\n')
        self.revision, self.broken = 0, False
        self.judged = self.overridden = None
        self.rounds = self.failures = self.consumed = 0
        self.total = 1
        self.escalated = self.owed = False

    def teardown(self):
        shutil.rmtree(self.project.root)

    def run(self, *argv):
        return self.project.run(argv[0], "plan", self.epic, *argv[1:], "--json")

    @rule(revisions=st.lists(st.sampled_from([True, True, True, False]), min_size=1, max_size=5))
    def revise_and_run(self, revisions):
        for self.broken in revisions:
            self.revision += 1
            conflict = "<<<<<<< ours\nIn cents.\n=======\nIn euros.\n>>>>>>> theirs\n" * self.broken
            spec = f"{SOUND_SPEC}\n## Notes\n\nRevision {self.revision}.\n\n{conflict}"
            self.project.write(f".harness/specs/{self.epic}.md", spec)
            self.council()

    @rule()
    def council(self):
        if not self.escalated and self.judged != self.revision:
            self.judged, self.rounds = self.revision, self.rounds + 1
            self.failures = self.failures + 1 if self.broken else 0
            if self.failures == 4:
                self.escalated, self.owed = True, self.consumed == self.total
                self.consumed += not self.owed
        blocked = self.broken and self.overridden != self.revision
        expected = 5 if self.escalated else int(blocked)
        result = self.run("council")
        assert (result.code, result.json["round"]) == (expected, self.rounds)
        assert self.run("gate").code == expected

    @rule()
    def outage(self):
        if not (self.escalated or self.broken or self.overridden == self.revision):
            assert self.run("council", "--engine", "anthropic").code == 4

    @rule()
    def retry(self):
        can_pay = not self.owed or self.consumed < self.total
        assert self.run("retry", "--reason", "Agreed").code == (
            2 if not self.escalated else 0 if can_pay else 5
        )
        if self.escalated and can_pay:
            self.consumed += self.owed
            self.escalated, self.owed, self.failures = False, False, 0

    @rule()
    def override(self):
        assert self.run("override", "--reason", "Accepted").code == 0
        self.rounds += self.judged != self.revision
        self.judged = self.overridden = self.revision
        self.escalated, self.owed, self.failures = False, False, 0

    @rule()
    def grant(self):
        assert self.project.run("budget", "grant", self.epic, "1", "--reason", "Worth it").code == 0
        self.total += 1

    @invariant()
    def the_budget_agrees(self):
        budget = self.project.read_json(f".harness/features/{self.epic}/state.json")["interrupt_budget"]
        assert budget == {
            "total": self.total,
            "consumed": self.consumed,
            "remaining": self.total - self.consumed,
        }


def test_the_loop_and_the_budget_follow_the_rules():
    bounds = settings(max_examples=8, stateful_step_count=12, deadline=None, derandomize=True, database=None)
    run_state_machine_as_test(ReviseLoop, settings=bounds)


@pytest.fixture
def escalated(project, model):
    epic = project.sound_epic("low")
    model.respond = script(logic_reviewer=[finding(quote=SPEC_LINE)])
    assert fail_four_times(project, epic, "first") == [1, 1, 1, 5]
    return epic


def fail_four_times(project, epic, label):
    codes = []
    for attempt in range(4):
        revise_spec(project, epic, f"The {label} series, attempt {attempt}.")
        codes.append(project.run("council", "plan", epic).code)
    return codes


def test_an_escalated_council_calls_no_model(project, model, escalated):
    model.reset()
    revise_spec(project, escalated, "Mended.")
    verdict = project.run("council", "plan", escalated, "--json").json
    assert (verdict["verdict"], verdict["escalated"], len(verdict["blocking_findings"])) == ("BLOCK", True, 1)
    assert project.run("council", "plan", escalated, "--only", "plan-reviewer").code == 5
    assert not model.requests
    (interrupt,) = project.read_json(f".harness/features/{escalated}/state.json")["interrupts"]
    assert (interrupt["council"], interrupt["round"]) == ("plan_council", 4)


def test_with_no_interrupt_left_a_retry_needs_a_grant(project, model, escalated):
    retry = ("retry", "plan", escalated, "--reason", "One more go")
    assert project.run(*retry).code == 0
    assert fail_four_times(project, escalated, "second") == [1, 1, 1, 5]
    assert project.run("budget", "check", escalated, "--json").json["consumed"] == 1
    assert "budget grant" in project.run(*retry).err
    project.run("budget", "grant", escalated, "1", "--reason", "Agreed")
    assert project.run(*retry).code == 0
    assert project.run("budget", "check", escalated, "--json").json["consumed"] == 2


def test_an_override_passes_one_digest_and_says_so(project, model, escalated):
    project.run("override", "plan", escalated, "--reason", "Accepted at the design review")
    for command in ("council", "gate"):
        result = project.run(command, "plan", escalated)
        assert result.code == 0
        assert result.out.startswith("OVERRIDDEN")
        assert "the council said BLOCK" in result.out
    revise_spec(project, escalated, "Something else.")
    assert project.run("gate", "plan", escalated).code == 4
    assert project.run("council", "plan", escalated).code == 1


def test_an_interrupt_lost_in_a_crash_is_logged_by_the_next_run(project, model, escalated):
    state = f".harness/features/{escalated}/state.json"
    project.edit_json(state, interrupts=[], interrupt_budget={"total": 1, "consumed": 0})
    assert project.run("council", "plan", escalated).code == 5
    assert project.read_json(state)["interrupt_budget"]["consumed"] == 1


def test_the_loop_ends_even_while_one_seat_is_down(project, model):
    epic = project.sound_epic()
    model.respond = script(logic_reviewer=[finding(quote=SPEC_LINE)], code_reviewer=FAULTS["refusal"])
    assert fail_four_times(project, epic, "first") == [1, 1, 1, 5]


def test_an_escalation_outlives_the_work_trees_records(project, model, escalated):
    project.git("clean", "-fdx", "--", ".harness/features/*/councils")
    model.respond = script()
    assert project.run("council", "plan", escalated).code == 5
