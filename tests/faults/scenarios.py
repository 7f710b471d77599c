"""Commands that change the record, each with the state that it starts from and must end in."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass, replace

from tests.support.project import Project
from tests.support.reviewing import BUG, BUGGY, finding, finish_tasks, revise_spec, script, start_change

SPEC_LINE = "Customers see what an order costs before they pay."


@dataclass(frozen=True)
class Bench:
    """A committed epic, and the council that sits on it."""

    project: Project
    model: object
    council: str
    epic: str

    @classmethod
    def create(cls, root, model, council, engine="openai"):
        project = Project.create(root)
        epic = project.sound_epic("low")
        local = 'model = "local"\n' if engine == "openai" else ""
        project.write(".harness/policy.toml", f'engine = "{engine}"\n{local}')
        project.commit()
        if council == "acceptance":
            start_change(project)
            finish_tasks(project, epic)
            project.commit()
        return cls(project, model, council, epic)

    def copy(self, root):
        shutil.copytree(self.project.root, root)
        return replace(self, project=Project(root))

    @property
    def blocked(self):
        """The exit code of the block word, which at the light council is HOLD."""
        return 3 if self.council == "light" else 1

    def argv(self, command, *options):
        return [command, self.council, self.epic, *options]

    def run(self, command, *options):
        return self.project.run(*self.argv(command, *options))

    def reviewers(self, object_to_it):
        said = [finding(quote=BUG if self.council == "acceptance" else SPEC_LINE)] if object_to_it else []
        return script(challenger=said, logic_reviewer=said)

    def revise(self, number):
        if self.council == "acceptance":
            self.project.write("shop.py", f"{BUGGY}\n# Revision {number}.\n")
            finish_tasks(self.project, self.epic)
        else:
            revise_spec(self.project, self.epic, f"Revision {number}.")

    def fail_rounds(self, count):
        """Leaves a new revision that no council has seen."""
        self.model.respond = self.reviewers(True)
        for number in range(count):
            self.run("council")
            self.revise(number)


def _first_run(bench):
    return bench.argv("council")


def _fresh(bench):
    bench.model.respond = bench.reviewers(False)
    assert bench.run("council").code == 0
    return bench.argv("council", "--fresh")


def _fourth_round(bench):
    bench.fail_rounds(3)
    return bench.argv("council")


def _after_escalation(command):
    def prepare(bench):
        assert bench.project.run(*_fourth_round(bench)).code == 5
        return bench.argv(command, "--reason", "Agreed at the design review")

    return prepare


def _waive(bench):
    bench.model.respond = bench.reviewers(True)
    (blocker,) = bench.run("council", "--json").json["blocking_findings"]
    return ["waive", blocker["id"], "--reason", "Meant to be so"]


@dataclass(frozen=True)
class Scenario:
    # Brings the bench to the starting state and returns the command.
    prepare: Callable
    # What the council says in the end.
    outcome: str
    rounds: int
    interrupts: int = 0


SCENARIOS = {
    "passing": Scenario(_first_run, "passed", rounds=1),
    "blocking": Scenario(_first_run, "blocked", rounds=1),
    "fresh": Scenario(_fresh, "blocked", rounds=1),
    "escalating": Scenario(_fourth_round, "escalated", rounds=4, interrupts=1),
    "retry": Scenario(_after_escalation("retry"), "blocked", rounds=4, interrupts=1),
    "override": Scenario(_after_escalation("override"), "passed", rounds=4, interrupts=1),
    "waive": Scenario(_waive, "passed", rounds=1),
}
