"""Every command at its usual size and at ten times that: `python -m benchmarks.scale [GROUP]...`."""

import argparse
import json

from benchmarks.bench import Bench
from benchmarks.codebase import LINES_PER_CHANGED_FILE, generated_change
from benchmarks.measuring import clean_room, print_machine, print_table, require
from harnessctl.records.base import utc_now
from harnessctl.records.findings import Waiver
from harnessctl.workspace.epics import create_epic, load_epic, save_epic, spec_path
from harnessctl.workspace.tasks import Task
from harnessctl.workspace.waivers import WAIVERS_FILE, Waivers
from tests.support.advisors import MAINTAINER, keep
from tests.support.model_server import ModelServer
from tests.support.project import SOUND_SPEC, Project
from tests.support.reviewing import finding, script

_FORMATS = ("html", "markdown", "sarif", "junit", "codequality")


def epics(folder, server, count):
    project = Project.create(folder)
    epic = project.sound_epic()
    records = [path for path in (folder / ".harness").rglob("*") if epic in str(path) and path.is_file()]
    for number in range(2, count + 1):
        for path in records:
            name, text = (
                part.replace("sh-1", f"sh-{number}") for part in (str(path), path.read_text("utf-8"))
            )
            project.write(name, text)
    project.commit()
    yield from _each(
        Bench(project, server),
        "status",
        "epic list",
        "epic show sh-1",
        "epic create Refunds",
        "state get sh-1",
        "state transition sh-1 SPEC",
        "budget check sh-1",
        "validate",
        "council light sh-1",
        "gate light sh-1",
    )


def tasks(folder, server, count):
    project = Project.create(folder)
    project.run("init")
    workspace = project.workspace
    epic = load_epic(workspace, create_epic(workspace, "Order totals").id)
    project.write(spec_path(workspace, epic.id), SOUND_SPEC)
    for number in range(1, count + 1):
        task = Task(
            id=f"sh-1.{number}",
            epic_id=epic.id,
            title=f"Step {number}",
            dependencies=epic.tasks[-1:],
            acceptance_criteria=[f"FR-0{number % 2 + 1}: A test shows {number} lines total {number}."],
        )
        project.write(workspace.path("tasks", f"{epic.id}.{number}.json"), task.model_dump_json())
        epic.tasks.append(task.id)
    save_epic(workspace, epic)
    project.commit()
    # A plan this long is over the default limit on documents.
    project.write(workspace.path("policy.toml"), "[limits]\npart_tokens = 400000\n")
    yield from _each(
        Bench(project, server),
        "task list sh-1",
        "task create sh-1 Finish --criterion FR-01",
        "task start sh-1.1",
        "receipt record sh-1.1 -- true",
        "task done sh-1.1",
        "validate",
        "council plan sh-1",
        "aggregate plan sh-1",
        "gate plan sh-1",
        "trace sh-1",
        "report sh-1 --format html",
        "override plan sh-1 --reason Agreed",
    )


def personas(folder, server, count):
    project = Project.create(folder)
    project.run("init")
    for number in range(count):
        text = MAINTAINER.replace("The Maintainer", f"Maintainer {number}")
        keep(project, text.replace("keeper, 维护者", f"keeper{number}"), f"maintainer-{number}")
    server.respond = lambda _: "Ask how it is undone."
    commands = ("advisor list", "advisor show keeper7", "advisor ask keeper7 Why?", "validate")
    yield from _each(Bench(project, server), *commands)


def repository(folder, server, count):
    changed = -(-count // LINES_PER_CHANGED_FILE)
    yield from _reviews(Bench(generated_change(folder, count, changed, count // changed), server))


def change(folder, server, count):
    yield from _reviews(Bench(generated_change(folder, count, count), server))


def findings_in_one_file(folder, server, count):
    yield from _findings(folder, server, count, per_file=count)


def findings_spread(folder, server, count):
    yield from _findings(folder, server, count, per_file=2)


GROUPS = {
    epics: (100, "epics"),
    tasks: (200, "tasks in a chain"),
    personas: (20, "personas"),
    change: (42, "files with 60 new lines each"),
    repository: (5_000, "changed lines, and as many files"),
    findings_in_one_file: (50, "findings in one file"),
    findings_spread: (50, "findings, two to a file"),
}


def _each(bench, *commands):
    for command in commands:
        words = [word for word in command.partition(" --")[0].split() if word.isalpha() and word.islower()]
        yield f"`{' '.join(words)}`", bench.run(*command.split())


def _reviews(bench):
    run = bench.run("review", "--json")
    require({file["status"] for file in json.loads(run.out)["files"]} == {"reviewed"}, "a file went unread")
    yield "`review`", run
    yield "`review`, replayed", bench.run("review", requests=0)


def _findings(folder, server, count, per_file):
    bench = Bench(Project.create(folder), server)
    project, found, texts = bench.project, [], {}
    project.git("switch", "--quiet", "--create", "change")
    for number in range(count):
        path, line = f"shop/totals{number // per_file}.py", f"    return sum(prices[{number + 1}:])"
        texts[path] = texts.get(path, "") + f"def total_{number}(prices):\n{line}\n\n\n"
        found.append(finding(quote=line, path=path, title=f"{number + 1} lines are left out"))
    server.respond = script(code_reviewer=found, logic_reviewer=found)

    def next_round(remark, *flags):
        for path, text in texts.items():
            project.write(path, f"# {remark}\n{text}")
        project.commit()
        run = bench.run("review", "--json", *flags, code=1)
        return run, json.loads(run.out)["blocking_findings"]

    run, blockers = next_round("Totals.")
    require(len(blockers) == count, f"{len(blockers)} of {count} findings block")
    yield "`review`", run
    reports = [f"--report={name}={folder.parent / name}" for name in _FORMATS]
    yield "second round, with every report", next_round("Order totals.", *reports)[0]
    waivers = [Waiver(finding=one, by="maintainer", reason="Known.", at=utc_now()) for one in blockers[::2]]
    project.write(project.workspace.path(WAIVERS_FILE), Waivers(waivers=waivers).model_dump_json())
    run, left = next_round("The totals of orders.")
    require(len(left) == count - len(waivers), f"{len(left)} findings block after the waivers")
    yield "third round, half of them waived", run
    yield "`waive`", bench.run("waive", left[0]["id"], "--reason", "Known.")


def _rows(groups, folder, server):
    Bench(generated_change(folder / "warm-up", 10, 1), server).run("review")
    for group in groups:
        usual, what = GROUPS[group]
        sizes = []
        for count in (usual, 10 * usual):
            server.respond = None
            sizes.append(dict(group(folder / f"{group.__name__}-{count}", server, count)))
        yield f"**{usual:,} and {10 * usual:,} {what}**", "", "", "", ""
        for name, small in sizes[0].items():
            large = sizes[1][name]
            yield (
                name,
                f"{small.seconds:.2f}, {large.seconds:.2f}",
                f"{large.seconds / small.seconds:.1f}",
                f"{small.mib:.0f}, {large.mib:.0f}",
                f"{large.mib / small.mib:.1f}",
            )


def main():
    by_name = {group.__name__: group for group in GROUPS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=", ".join(by_name))
    names = parser.parse_args().groups or by_name
    if unknown := set(names) - set(by_name):
        parser.error(f"there is no group {min(unknown)}")
    print_machine()
    with clean_room() as folder, ModelServer() as server:
        header = ["Command", "Seconds", "Growth", "MiB", "Growth"]
        print_table(header, _rows([by_name[name] for name in names], folder, server))


if __name__ == "__main__":
    main()
