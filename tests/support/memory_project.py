"""A repository and a ledger in memory, with the real base, blocker and verdict rules on top."""

from dataclasses import dataclass, replace
from itertools import count

from harnessctl.changes.change import READ_BEFORE
from harnessctl.changes.delta import Delta
from harnessctl.councils.accept import accept
from harnessctl.councils.decide import decide
from harnessctl.councils.owed import Owed
from harnessctl.councils.recording import record_rulings, record_verdict
from harnessctl.findings.history import FindingHistory
from harnessctl.findings.waiving import Waiving
from harnessctl.ledger.entries import Ballot, Entry, Judged
from harnessctl.ledger.ledger import Ledger
from harnessctl.ledger.passes import Passes
from harnessctl.ledger.rounds import loop_of
from harnessctl.ledger.store import MemoryStore
from harnessctl.records.base import fingerprint
from harnessctl.records.councils import COUNCILS
from harnessctl.records.votes import FileCoverage
from harnessctl.scope.base import Bases, Place
from harnessctl.workspace.git.repository import Entry as TreeEntry

COUNCIL = COUNCILS["acceptance_council"]
ROLES = ("code-reviewer", "logic-reviewer")
MAIN = "main"


class Commits:
    """Each has one parent, as with squash merges and rebases."""

    empty_tree, is_shallow = "empty", False

    def __init__(self):
        self.parents, self.trees, self._numbers = {}, {self.empty_tree: {}}, count()

    def add(self, parent, files):
        commit = f"commit-{next(self._numbers)}"
        self.parents[commit], self.trees[commit] = parent, dict(files)
        return commit

    def line(self, commit):
        return [commit, *self.line(self.parents.get(commit))] if commit else []

    def tree_id(self, commit):
        return fingerprint(sorted(self.trees[commit].items()))

    def merge_base(self, a, b):
        return next((commit for commit in self.line(a) if commit in self.line(b)), None)

    def ancestry(self, commit, limit):
        return [(each, self.tree_id(each)) for each in self.line(commit)[:limit]]


class Texts:
    """Files with the same first line are one file under two names."""

    def __init__(self, base, head):
        self.documents, self.versions, self._head = {}, [], head
        names = {text.split("\n")[0]: path for path, text in base.items()}
        old_paths = {path: names[text.split("\n")[0]] for path, text in head.items()}
        self._base = {path: base[old] for path, old in old_paths.items()}
        self.changed = [
            Delta(path, old if old != path else None, _entry(base[old]), _entry(head[path]))
            for path, old in old_paths.items()
            if base.get(path) != head[path]
        ]
        self.renamed = {delta.old_path: delta.path for delta in self.changed}

    def raw(self, path, side):
        return (self._head if side == "head" else self._base).get(path, "")

    def shown(self, path, side):
        return [self.raw(path, side)]

    def mode(self, path):
        return "100644" if path in self._head else None

    def holding(self, line):
        return [path for path, text in self._head.items() if line in text]

    def is_merged(self, path):
        return False

    def edits(self):
        halves = (half for delta in self.changed for half in delta.halves())
        return {half.path: (" ".join(half.old or ()), " ".join(half.new or ())) for half in halves}


@dataclass
class Case:
    owed: Owed
    history: FindingHistory
    # The files that a seat is shown.
    shown: dict


class MemoryProject:
    def __init__(self, files):
        self.commits, self.ledger, self.waivers = Commits(), Ledger(MemoryStore()), []
        self.passes = Passes(self.ledger, "", accepts_rules=False)
        self.first = self.commits.add(None, files)
        self.tips = {MAIN: self.first}

    def files(self, branch):
        return self.commits.trees[self.tips[branch]]

    def commit(self, branch, files):
        self.tips[branch] = self.commits.add(self.tips[branch], files)

    def open(self, branch, base=None, on_tag=False):
        commits, head, is_landed = self.commits, self.tips[branch], branch == MAIN
        place = Place(
            head=head,
            tree=commits.tree_id(head),
            fork=None if is_landed else commits.merge_base(head, self.tips[MAIN]),
            asked=base,
            is_landed=is_landed,
            on_tag=on_tag,
            before=self.first,
        )
        span = Bases(commits, place, self.passes).range()
        read, required = (Texts(commits.trees[at], commits.trees[head]) for at in (span.base, span.required))
        passed = self.passes.passed_edits(read.edits(), "low") if span.covers_landed else ()
        old = {delta.path for delta in read.changed if all(half.path in passed for half in delta.halves())}
        content = fingerprint(sorted(read.edits().items()) or place.tree)
        runs = self.ledger.about(branch, Judged)
        history = FindingHistory(
            ledger=self.ledger,
            texts=read if span.complete else required,
            council=COUNCIL,
            epic_id=None,
            subject=branch,
            content=content,
            followed={name for run in runs for name in run.followed},
            landed_since=span.checked_until,
        )
        owed = Owed(
            council=COUNCIL,
            epic_id=None,
            risk="low",
            stated_risk="low",
            roles=ROLES,
            accepts_rules=False,
            loop=loop_of(self.ledger.about(branch, Entry), COUNCIL.type, can_escalate=False),
            content=content,
            standard="",
            digest=content,
            range=span,
            head=head,
            files=[
                FileCoverage(
                    path=each.path, status="reviewed", rule=READ_BEFORE if each.path in old else None
                )
                for each in read.changed
            ],
            edits=read.edits(),
            blockers=history.blockers(),
            waiving=Waiving(self.waivers, COUNCIL, history.texts),
        )
        shown = {delta.path: read.raw(delta.path, "head") for delta in read.changed if delta.path not in old}
        return Case(owed, history, shown)

    def conclude(self, case, ballot, on_tag=False):
        self.ledger.add(ballot)
        record_rulings(case.owed, case.history, ballot)
        owed = replace(case.owed, blockers=case.history.blockers())
        verdict = decide(owed, ballot)
        record_verdict(owed, case.history, self.passes, ballot, verdict, on_tag=on_tag)
        self.ledger.save()
        return verdict

    def accepted(self, branch, need, on_tag):
        case = self.open(branch, on_tag=on_tag)
        runs = case.owed.loop.runs
        if (
            runs
            and runs[-1].complete
            and not any(run.digest == case.owed.digest and run.complete for run in runs)
        ):
            wider = self.open(branch, runs[-1].base, on_tag)
            case = wider if wider.owed.is_complete and wider.owed.digest == runs[-1].digest else case

        def ballot_of(run):
            return next(each for each in self.ledger.about(run.content, Ballot) if each.at == run.ballot)

        return accept(case.owed, ballot_of, need, self.passes.passed_edits(case.owed.edits, "low"))


def _entry(text):
    return TreeEntry("100644", fingerprint(text))
