"""Rounds of a review that has many findings."""

import json

from benchmarks.bench import Bench
from benchmarks.measuring import require
from benchmarks.scale.rows import each
from harnessctl.ledger.rounds import REVISIONS
from harnessctl.records.base import utc_now
from harnessctl.records.errors import ExitCode
from harnessctl.records.findings import Waiver
from harnessctl.workspace.waivers import WAIVERS_FILE, Waivers
from tests.support.project import Project
from tests.support.reviewing import finding, finish_tasks, ruling, script

_FORMATS = ("html", "markdown", "sarif", "junit", "codequality")


class Bugs:
    """`count` faulty functions, each of which two seats report."""

    def __init__(self, project, server, count, per_file):
        self._project, self._texts, found = project, {}, []
        for number in range(count):
            path, line = f"shop/totals{number // per_file}.py", f"    return sum(prices[{number + 1}:])"
            self._texts[path] = self._texts.get(path, "") + f"def total_{number}(prices):\n{line}\n\n\n"
            found.append(finding(quote=line, path=path, title=f"{number + 1} lines are left out"))
        server.respond = script(code_reviewer=found, logic_reviewer=found)

    def commit(self, remark):
        """Edits every file and mends nothing."""
        for path, text in self._texts.items():
            self._project.write(path, f"# {remark}\n{text}")
        self._project.commit()


def in_one_file(folder, server, count):
    yield from _rounds(folder, server, count, per_file=count)


def spread(folder, server, count):
    yield from _rounds(folder, server, count, per_file=2)


def escalated(folder, server, count):
    bench = Bench(Project.create(folder), server)
    project = bench.project
    epic = project.sound_epic()
    project.commit()
    project.git("switch", "--quiet", "--create", "change")
    bugs = Bugs(project, server, count, per_file=2)
    for attempt, code in enumerate([*[ExitCode.BLOCKED] * REVISIONS, ExitCode.ESCALATED]):
        bugs.commit(f"Attempt {attempt}.")
        finish_tasks(project, epic)
        run = bench.run("council", "acceptance", epic, "--json", code=code)
    _require_blockers(run, count)
    yield "`council acceptance`, the last round", run
    yield from each(bench, "report sh-1 --format html", "retry acceptance sh-1 --reason Agreed")


def _rounds(folder, server, count, per_file):
    bench = Bench(Project.create(folder), server)
    project = bench.project
    project.git("switch", "--quiet", "--create", "change")
    bugs = Bugs(project, server, count, per_file)

    def next_round(remark, *flags):
        bugs.commit(remark)
        return bench.run("review", "--json", *flags, code=ExitCode.BLOCKED)

    run = next_round("Totals.")
    blockers = _require_blockers(run, count)
    yield "`review`", run
    reports = [f"--report={name}={folder.parent / name}" for name in _FORMATS]
    yield "second round, with every report", next_round("Order totals.", *reports)
    waivers = [Waiver(finding=one, by="maintainer", reason="Known.", at=utc_now()) for one in blockers[::2]]
    project.write(project.workspace.path(WAIVERS_FILE), Waivers(waivers=waivers).model_dump_json())
    run = next_round("The totals of orders.")
    left = _require_blockers(run, count - len(waivers))
    yield "third round, half of them waived", run
    yield "`waive`", bench.run("waive", left[0]["id"], "--reason", "Known.")
    for path in (project.root / "shop").iterdir():
        path.write_text(path.read_text().replace("sum(prices[", "sum(lines["))
    server.respond = script(ruling("fixed"))
    yield "fourth round, the rest fixed", bench.run("review")


def _require_blockers(run, count):
    blockers = json.loads(run.out)["blocking_findings"]
    require(len(blockers) == count, f"{len(blockers)} findings block, not {count}")
    return blockers


GROUPS = {
    in_one_file: (50, "findings in one file"),
    spread: (50, "findings, two to a file"),
    escalated: (50, "findings that escalate an epic"),
}
