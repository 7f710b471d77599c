import re

import pytest

from harnessctl.reviewers.checks import CHECKS, run_checks
from harnessctl.specs.formats import load_plan
from tests.support.checked import dossier_of
from tests.support.linked_specs import FILES, KIRO, OPENSPEC, PLAIN, SPEC_KIT, link, task_file

ON_TASKS = [
    check
    for check in CHECKS
    if "task" in check.id or check.id in ("uncovered-requirement", "unconfirmed-work", "dependency-cycle")
]
TASKS = task_file(SPEC_KIT)


def done(linked):
    return FILES[task_file(linked)].replace("- [ ] ", "- [x] ")


def without_paging(linked):
    return re.sub(r".*Add paging\n(  .*\n)?", "", done(linked))


def findings(project, epic, council="acceptance"):
    project.write("src/search.py", "found = []\n")
    return run_checks(dossier_of(project, council, epic), ["seat"], ON_TASKS)["seat"]


def found(project, epic, council="acceptance"):
    return [(each.check, each.severity) for each in findings(project, epic, council)]


def finished(project, linked=SPEC_KIT, more=""):
    epic = link(project, linked)
    project.write(task_file(linked), done(linked) + more)
    return epic


@pytest.mark.parametrize(
    ("linked", "text", "cause"),
    [
        (SPEC_KIT, None, "The folder has no tasks.md"),
        (OPENSPEC, "\ufeff\r\n", "tasks.md is empty"),
        (KIRO, "# Tasks\n\nNone yet.\n", "tasks.md lists no task"),
        (SPEC_KIT, "- [ ] ~~T001 Build the index~~\n", "nothing was built"),
    ],
)
def test_a_folder_that_lost_its_tasks_blocks(project, linked, text, cause):
    epic = link(project, linked)
    project.write(f"{linked}/design.md", "## Plan\n\n1. Build an index\n")
    project.write(task_file(linked), text or "")
    if text is None:
        (project.root / task_file(linked)).unlink()
    [only] = findings(project, epic)
    assert (only.check, only.severity) == ("no-tasks", "high") and cause in only.explanation


def test_a_plain_spec_needs_no_tasks_but_cannot_shed_them(project):
    epic = link(project, PLAIN)
    project.write(PLAIN, bare := FILES[PLAIN].partition("## TODO")[0])
    assert found(project, epic) == []
    project.write(PLAIN, FILES[PLAIN])
    project.git("add", PLAIN)
    project.git("commit", "--quiet", "--message", "Plan the search", PLAIN)
    project.write(PLAIN, bare)
    assert found(project, epic) == [("task-deleted", "high")] * 2


def test_a_native_epic_without_tasks_blocks(project):
    epic = project.sound_epic()
    project.edit_json(f".harness/epics/{epic}.json", tasks=[])
    for path in (project.root / ".harness/tasks").glob("*.json"):
        path.unlink()
    assert found(project, epic) == [("no-tasks", "high")]


def test_a_story_whose_tasks_are_all_cancelled_blocks(project):
    epic = link(project, SPEC_KIT)
    project.write(TASKS, done(SPEC_KIT).replace("[x] T003", "[ ] ~~T003~~"))
    assert found(project, epic) == [("uncovered-requirement", "high")]
    project.write(TASKS, done(SPEC_KIT).replace("[US2] ", ""))
    assert found(project, epic) == []


@pytest.mark.parametrize(("linked", "severity"), [(KIRO, "high"), (OPENSPEC, "medium")])
def test_an_open_task_deleted_since_the_base(project, linked, severity):
    epic = link(project, linked)
    project.commit()
    project.write(task_file(linked), without_paging(linked))
    [only] = findings(project, epic)
    assert (only.check, only.severity) == ("task-deleted", severity) and "Add paging" in only.quote


def test_an_open_task_deleted_within_the_branch(project):
    project.git("switch", "--quiet", "--create", "search")
    epic = link(project, OPENSPEC)
    project.commit()
    project.write(task_file(OPENSPEC), without_paging(OPENSPEC))
    project.commit()
    verdict = project.run("council", "acceptance", epic, "--engine", "rules", "--json").json
    assert [each["title"] for each in verdict["advisory_findings"]] == [
        "Task 2.1 was deleted while it was open"
    ]


def test_a_task_that_is_renumbered_reworded_moved_or_cleared_when_done_is_not_deleted(project):
    epic = link(project, OPENSPEC)
    tasks = task_file(OPENSPEC)
    project.write(tasks, "- [x] 1.1 Draft\n- [ ] 1.2 Build\n- [ ] 1.3 Test\n- [ ] 1.4 Page\n- [ ] 1.5 Sort\n")
    project.commit()
    project.write(tasks, "- [x] 1.1 Build\n- [x] 1.3 Test it well\n- [ ] ~~1.5 Sort~~ dropped\n")
    project.write(f"{OPENSPEC}/tasks-2.md", "- [x] 2.1 Page\n")
    assert found(project, epic) == []


def test_open_tasks_in_other_task_files_block(project):
    epic = finished(project)
    tasks = ("tasks-phase2.md", "Backend_Tasks.md", "TODO.md", "tasks/later.md", "phase3/tasks.md")
    others = ("tasks.legacy.md", "archive/tasks.md")
    for name in (*tasks, *others):
        project.write(f"{SPEC_KIT}/{name}", "- [ ] T001 Sort the results\n")
    assert sorted((each.check, each.path) for each in findings(project, epic)) == sorted(
        ("unfinished-task", f"{SPEC_KIT}/{name}") for name in tasks
    )


def test_task_files_may_reuse_ids_and_depend_on_each_other(project):
    epic = finished(project)
    project.write(f"{SPEC_KIT}/tasks-2.md", "- [x] T001 Sort (after T003)\n- [x] T009 Rank (after T001)\n")
    project.write(f"{SPEC_KIT}/tasks-notes.md", "1. We sorted first\n")
    tasks = [each.summary() for each in load_plan(project.workspace, epic).tasks[3:]]
    assert [(task["id"], task["dependencies"]) for task in tasks] == [
        ("tasks-2:T001", ["T003"]),
        ("T009", ["tasks-2:T001"]),
    ]
    assert found(project, epic) == []
    project.write(TASKS, done(SPEC_KIT).replace("Add paging", "Add paging (after T009)"))
    assert ("dependency-cycle", "high") in found(project, epic, "plan")


def test_every_box_in_a_task_file_blocks_unless_it_is_put_off(project):
    headings = ("Phase 3: Fixes", "Validation", "Definition of Done", "Notes")
    excused = ("Future work", "Extras (optional)")
    more = "".join(f"\n## {name}\n\n- [ ] Under {name}\n" for name in (*headings, *excused))
    assert [(each.severity, each.quote) for each in findings(project, finished(project, more=more))] == [
        ("high", f"- [ ] Under {name}") for name in headings
    ]


def test_a_box_in_a_tools_other_files_is_a_task_or_a_warning(project):
    epic = finished(project)
    project.write(f"{SPEC_KIT}/plan.md", "## Progress\n\n- [ ] Phase 5\n\n## Remaining tasks\n\n- [ ] Sort\n")
    assert [(each.severity, each.quote) for each in findings(project, epic)] == [
        ("high", "- [ ] Sort"),
        ("medium", "- [ ] Phase 5"),
    ]


def test_tasks_without_boxes_are_a_warning(project):
    epic = link(project, OPENSPEC)
    project.write(task_file(OPENSPEC), "1. Build the index\n2. Add paging\n")
    assert found(project, epic) == [("unconfirmed-work", "medium")]


def test_a_range_of_dependencies_stops_short_of_later_files(project):
    epic = link(project, SPEC_KIT)
    project.write(TASKS, "- [ ] T001 Index\n")
    project.write(f"{SPEC_KIT}/tasks-2.md", "- [ ] T002 Query\n- [ ] T003 Test (depends on T001-T002)\n")
    project.write(f"{SPEC_KIT}/tasks-3.md", "- [ ] T004 Deploy (depends on T003)\n")
    task = load_plan(project.workspace, epic).tasks[2]
    assert [link.id for link in task.dependencies] == ["T001", "T002"]


def test_a_feature_about_verification_keeps_its_tasks(project):
    epic = link(project, SPEC_KIT)
    project.write(TASKS, "# Tasks\n\n## Email verification\n\n- [ ] Send the link\n")
    assert [task.title for task in load_plan(project.workspace, epic).tasks] == ["Send the link"]


def test_a_plain_spec_that_is_named_like_a_task_file_stays_a_spec(project):
    project.write("notes/tasks.md", "- [x] Add the route\n")
    project.write("notes/tasks-api.md", "# API\n\n- FR-01: It lists tasks.\n\n## Tasks\n\n- [ ] Add paging\n")
    plan = load_plan(project.workspace, project.run("epic", "link", "notes", "--json").json["id"])
    assert [each.id for each in plan.requirements] == ["FR-01"]
    assert [task.status for task in plan.tasks] == ["done", "pending"]
