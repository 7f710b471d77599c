"""Whatever was done before it, a pass holds no open blocker and no file version that nobody read."""

import os
from itertools import count

from hypothesis import HealthCheck, Phase, event, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule

from harnessctl.councils.accept import Need
from harnessctl.findings.merging import identified
from harnessctl.findings.texts import occurrences
from harnessctl.ledger.entries import Ballot
from harnessctl.records.base import utc_now
from harnessctl.records.errors import IncompleteError
from harnessctl.records.findings import Finding, Waiver
from harnessctl.records.votes import Problem, Vote
from tests.support.memory_project import COUNCIL, MAIN, ROLES, MemoryProject

NAMES = ("total", "discount", "shipping")
FUNCTIONS = st.sampled_from(NAMES)
BRANCHES = st.sampled_from(["work", "work", MAIN])
# How a ballot comes about. `votes` were made elsewhere, with no examiner.
SOURCES = st.sampled_from(["model", "model", "model that misses", "rules", "votes", "outage"])


def bug(name):
    return f"    return {name}_of(prices[1:])"


def fix(name):
    return f"    return {name}_of(prices)"


def source(name):
    return f"def {name}(prices):\n    check_{name}(prices)\n    log_{name}(prices)\n{fix(name)}\n"


def path_of(files, name):
    return next(path for path, text in files.items() if text.startswith(f"def {name}("))


class Histories(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.project = MemoryProject({f"{name}.py": source(name) for name in NAMES})
        self.project.tips["work"], self.work, self.numbers = self.project.first, "work", count()
        # What really happened, kept apart from the ledger.
        self.read, self.blocked, self.waived = set(self.project.files(MAIN).values()), {}, set()

    def named(self, branch):
        return self.work if branch == "work" else MAIN

    def rewrite(self, branch, name, change):
        files = self.project.files(self.named(branch))
        path = path_of(files, name)
        self.project.commit(self.named(branch), files | {path: change(files[path])})

    @initialize(branch=BRANCHES, name=FUNCTIONS)
    def start_with_a_blocker(self, branch, name):
        self.break_a_function(branch, name)
        self.review(branch, "model", is_narrow=False, on_tag=False)

    @rule(branch=BRANCHES, name=FUNCTIONS)
    def break_a_function(self, branch, name):
        self.rewrite(branch, name, lambda text: text.replace(fix(name), bug(name)))

    @rule(branch=BRANCHES, name=FUNCTIONS)
    def mend_a_function(self, branch, name):
        self.rewrite(branch, name, lambda text: text.replace(bug(name), fix(name)))

    @rule(branch=BRANCHES, name=FUNCTIONS)
    def edit(self, branch, name):
        self.rewrite(branch, name, lambda text: f"{text}# Remark {next(self.numbers)}\n")

    @rule(branch=BRANCHES, name=FUNCTIONS)
    def rename_a_file(self, branch, name):
        files = dict(self.project.files(self.named(branch)))
        files[f"{name}_{next(self.numbers)}.py"] = files.pop(path_of(files, name))
        self.project.commit(self.named(branch), files)

    @rule(branch=BRANCHES)
    def revert(self, branch):
        project = self.project
        if parent := project.commits.parents[project.tips[self.named(branch)]]:
            project.commit(self.named(branch), project.commits.trees[parent])

    @rule()
    def rename_the_branch(self):
        tip, self.work = self.project.tips.pop(self.work), f"work-{next(self.numbers)}"
        self.project.tips[self.work] = tip

    @rule(is_merged=st.booleans())
    def rebase(self, is_merged):
        """And perhaps merge, whatever the verdict was."""
        project, tips = self.project, self.project.tips
        fork = project.commits.trees[project.commits.merge_base(tips[self.work], tips[MAIN])]
        files = dict(project.files(MAIN))
        for name in NAMES:
            path = path_of(own := project.files(self.work), name)
            if fork.get(path) != own[path]:
                del files[path_of(files, name)]
                files[path] = own[path]
        tips[self.work] = project.commits.add(tips[MAIN], files)
        if is_merged:
            tips[MAIN] = tips[self.work]

    @precondition(lambda self: self.blocked.keys() - self.waived)
    @rule(data=st.data())
    def waive(self, data):
        name = data.draw(st.sampled_from(sorted(self.blocked.keys() - self.waived)))
        about = {"by": "maintainer", "reason": "Accepted.", "at": utc_now(), "council_type": COUNCIL.type}
        self.project.waivers.append(Waiver(finding=self.blocked[name], **about))
        self.waived.add(name)

    @rule(
        branch=BRANCHES, source=SOURCES, is_narrow=st.sampled_from([False, False, True]), on_tag=st.booleans()
    )
    def review(self, branch, source, is_narrow, on_tag):
        project, branch = self.project, self.named(branch)
        base, on_tag = project.commits.parents[project.tips[branch]], on_tag and branch == MAIN
        case = project.open(branch, base if is_narrow else None, on_tag)
        if branch != MAIN and not project.open(branch).owed.edits:
            return  # A branch with no change is refused.
        verdict = project.conclude(case, self.ballot(case, source), on_tag)
        if source not in ("rules", "outage"):
            self.read.update(case.shown.values())
        self.blocked |= {found.title: found for found in verdict.blocking_findings}

        counts = verdict.passed and source != "rules" and case.owed.is_complete
        event(f"{source}: {'a pass' if counts else 'no pass'}")
        if case.owed.is_complete:
            assert [self.passes(branch, need, on_tag) for need in Need] == [counts] * len(Need)
        if source == "model" and case.owed.is_complete and not self.bugs(branch):
            assert counts, "good work was stopped"
        self.gate(branch, on_tag)

    @rule(branch=BRANCHES)
    def gate_later(self, branch):
        self.gate(self.named(branch))

    def gate(self, branch, on_tag=False):
        if not self.passes(branch, Need.FRESH, on_tag):
            return
        project, tips = self.project, self.project.tips
        before = project.first if branch == MAIN else project.commits.merge_base(tips[branch], tips[MAIN])
        old = project.commits.trees[before].values()
        assert set(project.files(branch).values()) <= self.read.union(old), "a file version went unread"
        brought = {name for name in self.bugs(branch) if not any(bug(name) in text for text in old)}
        assert not brought & (self.blocked.keys() - self.waived), "an open blocker passed"

    def passes(self, branch, need, on_tag):
        try:
            return self.project.accepted(branch, need, on_tag).passed
        except IncompleteError:
            return False

    def bugs(self, branch):
        return {name for name in NAMES for text in self.project.files(branch).values() if bug(name) in text}

    def ballot(self, case, source):
        """The examiner is right about what it is shown. The seats may miss anything."""
        texts, findings = case.history.texts, []
        for blocker in case.owed.blockers if source.startswith("model") else ():
            status = "fixed" if blocker.state in ("gone", "fixed") else "open"
            findings.append(blocker.finding.model_copy(update={"status": status, "examined": True}))
        for name in sorted(set(NAMES) - {found.title for found in findings}) if source == "model" else ():
            claim = Finding(severity="high", title=name, quote=bug(name), roles=[ROLES[1]], examined=True)
            findings += [found for path in case.shown for found in occurrences(claim, texts, path, "head")]
        problem = Problem(kind="overloaded", cause="No answer") if source == "outage" else None
        return Ballot(
            topic=case.owed.content,
            votes=[Vote(role=role, problem=problem) for role in ROLES],
            findings=identified(findings),
            read=list(case.shown),
            engine="rules" if source == "rules" else "anthropic",
        )


TestHistories = Histories.TestCase
TestHistories.settings = settings(
    max_examples=int(os.environ.get("HISTORIES", 300)),
    stateful_step_count=25,
    derandomize="HISTORIES" not in os.environ,
    # Shrinking a failure takes minutes, so it is done only when HISTORIES is set.
    phases=[Phase.generate, *[Phase.shrink] * ("HISTORIES" in os.environ)],
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
