"""Commands on one epic with a long chain of tasks."""

from benchmarks.bench import Bench
from benchmarks.scale.rows import each
from harnessctl.workspace.epics import load_epic, save_epic, spec_path
from harnessctl.workspace.new_epic import create_epic
from harnessctl.workspace.tasks import Task
from tests.support.linked_specs import FILES, SPEC_KIT, task_file
from tests.support.project import SOUND_SPEC, Project
from tests.support.reviewing import FIXED, start_change

# A plan this long is over the default limit on documents.
_POLICY = "[limits]\npart_tokens = 400000\n"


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
    project.write(workspace.path("policy.toml"), _POLICY)
    yield from each(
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


def linked_tasks(folder, server, count):
    project = Project.create(folder)
    project.write(f"{SPEC_KIT}/spec.md", FILES[f"{SPEC_KIT}/spec.md"])
    lines = ["# Tasks\n", "- [x] T0001 [US1] Build the index (FR-001)"]
    lines += [
        f"- [x] T{number:04} [US2] Step {number} (FR-002) (depends on T{number - 1:04})"
        for number in range(2, count + 1)
    ]
    project.write(task_file(SPEC_KIT), "\n".join(lines) + "\n")
    project.write(".harness/policy.toml", _POLICY)
    project.commit()
    start_change(project, FIXED)
    yield from each(
        Bench(project, server),
        f"epic link {SPEC_KIT}",
        "task list sh-1",
        "council acceptance sh-1",
        "council release sh-1",
        "gate release sh-1",
    )


GROUPS = {tasks: (200, "tasks in a chain"), linked_tasks: (200, "finished tasks in a linked spec")}
