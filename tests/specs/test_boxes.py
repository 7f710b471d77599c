import pytest

from harnessctl.records.errors import HarnessError
from harnessctl.specs.boxes import unticked
from tests.support.linked_specs import KIRO, OPENSPEC, PLAIN, SPEC_KIT
from tests.support.read_specs import defects, read

STORY = """\
# Story 2.3: Totals

## Acceptance Criteria

1. The total is shown.
2. An empty order costs nothing.

## Tasks / Subtasks

- [x] Task 1: Add the sum (AC: #1, #2) [Source: PRD FR4]
  - [x] Subtask 1.1: Round it
  - [Source: docs/money.md]

### Review Follow-ups (AI)

- [ ] [AI-Review][High] Handle refunds (AC2)

## Dev Agent Record

- TBD

## QA Results

### Acceptance Criteria Coverage

1. Met
"""


def open_titles(text, linked=OPENSPEC):
    return [task.title for task in read(linked, tasks=text).unfinished_tasks()]


@pytest.mark.parametrize("mark", [*"!?>o⏳❌×*", "  ", "", "WIP", "DONE", "50%", "⚠️"])
@pytest.mark.parametrize("number", ["1.2 ", ""])
def test_only_a_tick_is_done(mark, number):
    assert open_titles(f"- [x] 1.1 Add\n- [{mark}] {number}Sort\n") == ["Sort"]


@pytest.mark.parametrize("box", ["[X]", "[ x]", "[x ]", "[✓]", "[✔️]", "[✅]", "【x】", "☑"])
def test_ticks_as_people_type_them(box):
    assert [task.status for task in read(OPENSPEC, tasks=f"- {box} 1.1 Add\n").tasks] == ["done"]


def test_a_new_mark_does_not_change_the_plan():
    assert unticked("- [!] a\n1. [✅] b\n| [x] |\n- c [x]") == "- [ ] a\n1. [ ] b\n| [ ] |\n- c [ ]"
    assert unticked(prose := "Show `- [x] a` and [x] as done") == prose


@pytest.mark.parametrize(
    "text",
    [
        "        - [ ] Sort",
        "  [ ] Sort",
        "- ☐ Sort",
        "\n## Future-proofing\n\n- [ ] Sort",
        "\n## Future work\n\n- [ ] 2.1 Sort",
        "\x1b[31m- [ ] Sort\x1b[0m",
        "- ［ ］ Sort",
        "-[ ] Sort",
        "- 1.2 [ ] Sort",
        "- [ ](later) Sort",
        "> - [ ] Sort",
        "\nAlso\n2. [ ] Sort",
        "\n<div>\n- [ ] Sort\n</div>",
        '\n<ul><li><input type="checkbox"> Sort</li></ul>',
        "\n## More\n\n    Later:\n    - [ ] Sort",
        "\n| Work | Done |\n|-|-|\n| Sort | [!] |",
        "\n## Later\n\n- [TODO] Sort",
        "- [!] 2 Sort\n  - [x] 2.1 By name",
        "- [ ] Sort\n\n### Task 2\n",
        "- Sort [ ]",
        "\n### Sort [ ]",
        "- 🔴 [ ] Sort",
        "- □ Sort",
        "\na) [ ] Sort",
        "- Server work: [ ] Sort",
        "- [x] Count - [ ] Sort",
        "- [ ] Open and Sort: [x] by name",
        "- Sort: [x] pending / [ ] done",
        "\n| [ ] Sort | Who |\n|-|-|\n| a | b |",
        "\n| Step | Work |\n|-|-|\n| One | [x] Count<br>[ ] Sort |",
        "- [ ] ~~Shuffle~~ → Sort",
    ],
)
def test_a_box_is_a_task_wherever_it_stands(text):
    [title] = open_titles(f"- [x] 1.1 Add\n{text}\n")
    assert "Sort" in title


@pytest.mark.parametrize(
    "text",
    [
        "## Notes\n\n- [P] tasks share no file\n- [Story] names the story",
        "## Parallel\n\n- [P] T001, T002",
        "- [US1] is covered\n- [the guide](guide.md)",
        "- [x] Parse\n- `[tool]` is the table\n- `[]` if none\n- [...]",
        "| In | Out |\n|-|-|\n| none | [] |",
        "Turn [ ] into [x] when done.",
        "Legend: [x] done, [ ] pending",
        "Legend:\n- [ ] = open\n- [x] = done",
        "- [x] Start each with: `- [ ]`",
    ],
)
def test_tags_and_links_are_no_boxes(text):
    assert open_titles(f"- [x] T001 Add\n\n{text}\n") == []


def test_a_task_that_lost_its_box_is_not_done():
    plan = read(SPEC_KIT, tasks="- [x] T1 Add\n- ❌ T2 Sort\n\n## Notes\n\n- T3 was dropped\n")
    assert [task.status for task in plan.tasks] == ["done", "unknown"]


def test_steps_with_no_box_do_not_finish_their_task():
    assert open_titles("### [ ] Task 1: Sort\n\n#### Task 1.1: By name\n") == ["Sort"]


@pytest.mark.parametrize("linked", [SPEC_KIT, PLAIN])
@pytest.mark.parametrize(
    "text",
    [
        "```sh\nmake\n\n- [ ] T2 b\n\n```sh\nmake test\n```\n",
        "```\nmake\n\n- [?] T2 b\n\n```\nmake test\n```\n",
        "<!-- why\n\n- [ ] T2 b\n\n<!-- note -->\n",
        "<pre>\n\n- [ ] T2 b\n",
    ],
)
def test_a_box_that_broken_markdown_hides_is_noticed(linked, text):
    with pytest.raises(HarnessError, match="line 3 is never closed"):
        read(linked, tasks=f"- [x] T1 a\n\n{text}")


@pytest.mark.parametrize("heading", ["Tasks & Acceptance", "Tasks and acceptance criteria", "Työt", "Notes"])
def test_in_a_plain_spec_every_box_is_a_task_or_a_criterion(heading):
    plan = read(PLAIN, tasks=f"# A\n\n## Done when\n\n- [ ] It adds\n\n## {heading}\n\n- [ ] Sort\n")
    assert [task.title for task in plan.tasks] == ["Sort"]
    assert [criterion.text for criterion in plan.criteria] == ["It adds"]


def test_a_bmad_story():
    plan = read(PLAIN, tasks=STORY)
    assert [criterion.requirement for criterion in plan.criteria] == ["AC1", "AC2"]
    assert [(task.id, task.status, task.summary()["requirements"]) for task in plan.tasks] == [
        ("1", "done", ["AC1", "AC2"]),
        ("1.1", "done", []),
        ("#1", "pending", ["AC2"]),
    ]
    assert defects(plan) == []
    [unknown] = defects(read(PLAIN, tasks=STORY.replace("#1, #2", "1-3")))
    assert "cites AC3" in unknown.title


@pytest.mark.parametrize(
    ("linked", "text"),
    [
        (OPENSPEC, "- [ ] 1.1 Add\n- [ ] 1.1 Sort\n"),
        (OPENSPEC, "- [ ] 1.1 Add\n- [ ] 1.01 Sort\n"),
        (SPEC_KIT, "## A\n- [ ] T1 a\n- [ ] T2 b (after T1)\n## B\n- [ ] T1 c (after T2)\n"),
        (SPEC_KIT, "- [ ] T1 a\n- [ ] T2 b\n- [ ] T1 c\n\nT1 depends on T2\n\nT2 depends on T1\n"),
    ],
)
def test_ambiguous_task_numbers_stop_nothing_and_lose_no_task(linked, text):
    plan = read(linked, tasks=text)
    assert (defects(plan), len(list(plan.unfinished_tasks()))) == ([], text.count("[ ]"))


@pytest.mark.parametrize("criteria", ["1. a\n2. b\n4. c\n", "1. a\n   1. b\n   2. c\n", "1. a\n1. b\n1. c\n"])
def test_a_criterion_may_be_cited_as_typed_or_as_counted(criteria):
    files = {f"{KIRO}/requirements.md": f"### Requirement 1\n\n#### Acceptance Criteria\n\n{criteria}"}
    assert defects(read(KIRO, files, tasks="- [ ] 1. Add\n  - _Requirements: 1.3_\n")) == []


def test_requirements_with_other_prefixes():
    spec = "# A\n\n- **TC-001**: Use C\n\n## Requirements\n\n- SEC-001: Hash\n- SHA-256: yes\n\n"
    plan = read(PLAIN, tasks=spec + "## Risks\n\n- RISK-001: Slow\n\n## Tasks\n\n- [ ] Do TC-001, SEC-001\n")
    assert [each.id for each in plan.requirements] == ["TC-001", "SEC-001"]
    assert plan.tasks[0].summary()["requirements"] == ["TC-001", "SEC-001"]
