"""Commands in a workspace that holds many epics."""

from benchmarks.bench import Bench
from benchmarks.scale.rows import each
from tests.support.project import SOUND_SPEC, Project
from tests.support.reviewing import FIXED, finish_tasks, start_change


def copy_epic(project, epic, count):
    """Copies every file of the first epic, until there are `count` epics."""
    records = [
        path for path in (project.root / ".harness").rglob("*") if epic in str(path) and path.is_file()
    ]
    for path in records:
        parts = (path.relative_to(project.root).as_posix(), path.read_text("utf-8"))
        for number in range(2, count + 1):
            project.write(*(part.replace("sh-1", f"sh-{number}") for part in parts))


def epics(folder, server, count):
    project = Project.create(folder)
    epic = project.sound_epic()
    copy_epic(project, epic, count)
    project.commit()
    bench = Bench(project, server)
    yield from each(
        bench,
        "init",
        "doctor",
        "status",
        "epic list",
        "epic show sh-1",
        "epic create Refunds",
        "state get sh-1",
        "state transition sh-1 SPEC",
        "state set-risk sh-2 high",
        "budget check sh-1",
        "budget grant sh-1 1 --reason Agreed",
        "budget consume sh-1",
        "validate",
        "council light sh-1",
        "gate light sh-1",
    )
    start_change(project, FIXED)
    finish_tasks(project, epic)
    yield from each(
        bench, "council acceptance sh-1", "gate acceptance sh-1", "council release sh-1", "gate release sh-1"
    )


def spec_folders(folder, server, count):
    project = Project.create(folder)
    for number in range(1, count + 1):
        project.write(f"specs/{number:03}-totals/spec.md", SOUND_SPEC)
    project.commit()
    yield from each(Bench(project, server), "init", "epic link specs/001-totals")


GROUPS = {epics: (100, "epics"), spec_folders: (100, "spec folders")}
