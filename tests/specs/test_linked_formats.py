import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harnessctl.records.errors import HarnessError
from harnessctl.specs.discovery import find_spec_folders
from harnessctl.specs.formats import load_plan
from tests.support.linked_specs import FILES, KIRO, OPENSPEC, PLAIN, SPEC_KIT, link, task_file
from tests.support.read_specs import Texts, defects, read

EVERY = (SPEC_KIT, OPENSPEC, KIRO, PLAIN)


def planted(linked, first="", second="", end=""):
    """With words added to the tasks that build and test the index."""
    text = FILES[task_file(linked)]
    text = re.sub("(Build the index.*)", lambda match: match[1] + first, text)
    return read(linked, tasks=re.sub("(Test the index.*)", lambda match: match[1] + second, text) + end)


def shape(plan):
    return (
        [each.id.upper() for each in plan.requirements],
        [(each.id.upper(), (each.requirement or "").upper()) for each in plan.criteria],
        [{**each.summary(), "title": "", "line": 0, "files": []} for each in plan.tasks],
    )


@pytest.mark.parametrize(
    ("linked", "tool", "requirements", "criteria", "tasks"),
    [
        (SPEC_KIT, "spec-kit", "US1,US2,FR-001,FR-002", "US1,US2,FR-001,FR-002", "T001,T002,T003"),
        (OPENSPEC, "openspec", "Find notes,Browse by date", "Find notes,Browse by date", "1.1,1.1/1,1.2,2.1"),
        (KIRO, "kiro", "1,1.1,1.2,2,2.1", "1.1,1.2,2.1", "1,1.1,1.2,2"),
        (PLAIN, "markdown", "", "C1", "T1,T2"),
    ],
)
def test_each_format_is_read_and_sound(linked, tool, requirements, criteria, tasks):
    plan = read(linked)
    assert plan.format == tool
    assert ",".join(each.id for each in plan.requirements) == requirements
    assert ",".join(each.requirement or each.id for each in plan.criteria) == criteria
    assert ",".join(each.id for each in plan.tasks) == tasks
    assert defects(plan) == []


@pytest.mark.parametrize("linked", EVERY)
@pytest.mark.parametrize(
    "retype",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: re.sub(r"(?m)^( *)- ", r"\1* ", text),
        lambda text: re.sub(r"(?m)^( *)- ", r"\1• ", text),
        lambda text: f"Search, second draft\n\n{text}",
        str.upper,
        str.lower,
    ],
)
def test_typing_habits_change_nothing(linked, retype):
    assert shape(read(linked, {path: retype(text) for path, text in FILES.items()})) == shape(read(linked))


@pytest.mark.parametrize(
    ("linked", "first", "second", "unknown"),
    [(SPEC_KIT, "T001", "T002", "T999"), (OPENSPEC, "1.1", "1.2", "9.9"), (KIRO, "1.1", "1.2", "9.9")],
)
@pytest.mark.parametrize(
    "wording",
    [
        " (depends on {})",
        ". Depends on {}.",
        " (after {})",
        " [blocked by task {}]",
        "（依赖 {}）",
        "\n  - _Depends on: {}_",
        "\n  - **Dependencies**:\n    - {}",
    ],
)
def test_a_cycle_or_unknown_task_blocks_in_any_wording(linked, first, second, unknown, wording):
    [cycle] = defects(planted(linked, wording.format(second), wording.format(first)))
    assert "cycle" in cycle.title
    [missing] = defects(planted(linked, wording.format(unknown)))
    assert (missing.severity, missing.path) == ("high", task_file(linked))
    assert unknown in missing.title and unknown in missing.quote


@pytest.mark.parametrize(
    "statement",
    [
        "- T001 depends on T002",
        "- T002 blocks T001",
        "T002 → T001",
        "| Task | Depends on |\n|-|-|\n| T001 | T002 |",
    ],
)
def test_a_dependency_section_counts(statement):
    [found] = defects(planted(SPEC_KIT, end=f"\n## Dependencies\n\n{statement}\n"))
    assert "T001 → T002 → T001" in found.explanation


@pytest.mark.parametrize(
    ("waves", "words", "title"),
    [
        ('["1.1"]}, {"tasks": ["1.2", "2"]', "", None),
        ('["1.1"]}, {"tasks": ["1.2"]', " (depends on 1.2)", "Task 1.1 is in a dependency cycle"),
        ('["1.1"]}, {"tasks": ["2"]}, {"tasks": ["1.1"]', "", "Task 1.1 is in a dependency cycle"),
        ('["1.1"]}, {"tasks": ["9.9"],', "", "Task 9.9 is named but does not exist"),
    ],
)
def test_waves_order_tasks(waves, words, title):
    graph = f'\n```json\n{{"waves": [{{"id": 0, "tasks": {waves}}}]}}\n```\n'
    assert [found.title for found in defects(planted(KIRO, words, end=graph))] == ([title] if title else [])


@pytest.mark.parametrize("linked", [SPEC_KIT, OPENSPEC, KIRO])
@pytest.mark.parametrize("words", [" [US9]", " (FR-999)", "\n  - _Requirements: 9.9_"])
def test_an_unknown_requirement_blocks(linked, words):
    [found] = defects(planted(linked, words))
    assert found.severity == "high" and "not in the spec" in found.title


def test_openspec_requirements_are_cited_by_name():
    assert planted(OPENSPEC, " (Requirement: find notes)").tasks[0].requirements[0].id == "Find notes"
    assert "cites Tag notes" in defects(planted(OPENSPEC, " (Requirement: Tag notes)"))[0].title


@pytest.mark.parametrize("linked", [SPEC_KIT, OPENSPEC, KIRO])
@pytest.mark.parametrize(
    "words",
    [
        ", which depends on 3 services",
        " (requires 3.11)",
        " (after V1.2)",
        " (does not depend on T999)",
        "\n  - Requirements: 100% coverage",
        "\n  - Requirements: 9 retries at most",
        ", replacing spec 006 FR-051",
        " on R2 with SHA-256",
    ],
)
def test_ordinary_words_are_no_references(linked, words):
    assert defects(planted(linked, words)) == []


def test_lettered_tasks_can_depend_on_each_other():
    [found] = defects(read(OPENSPEC, tasks="- [ ] A.1 a (depends on B.1)\n- [ ] B.1 b (depends on A.1)"))
    assert "cycle" in found.title


def test_ids_of_another_document_do_not_block():
    assert defects(planted(OPENSPEC, " (FR-12, FR-14)")) == []


def test_a_missing_citation_stops_nothing():
    tasks = FILES[task_file(KIRO)].replace("Requirements: 2.1", "Requirements: 1.2")
    assert defects(read(KIRO, tasks=tasks)) == []


@pytest.mark.parametrize(
    ("text", "tasks"),
    [
        ("- [X] **T001**: a\n- [-] T002 b\n- [ ] ~~T003 c~~", "T001 done,T002 in_progress,T003 cancelled"),
        ("### T001: a\n- [x] b\n### T002: c", "T001 done,T001/1 done,T002 unknown"),
        ("## Checklist\n- [x] a\n- [ ] b", "#1 done,#2 pending"),
        ("## A\n1. [x] a\n## B\n1. [ ] b", "1 done,1#2 pending"),
        ("- [ ] T1 ~~Redis~~ Postgres\n- [ ] T2 ~~b~~ skipped", "T1 pending,T2 cancelled"),
        ("- [ ] ~~1.1 a~~ Duplicate\n- [ ] Swap ~~b~~", "1.1 cancelled,#1 pending"),
        ("<details><summary>Later</summary>\n- [ ] T1 a\n</details>", "T1 pending"),
        ("- [x] T1 a\n\n## Later\n\n    - [ ] T2 b\n      - [ ] c", "T1 done,T2 pending,T2/1 pending"),
        ("```markdown\n- [ ] T1 a\n```\n", "T1 pending"),
        ("| Id | Done |\n|-|-|\n| T1 | [x] |\n| T2 | [ ] |", "T1 done,T2 pending"),
        ("### T1 [x] a\n### T2 [ ] b\n### T3 return `[ ]`", "T1 done,T2 pending,T3 unknown"),
        ("1. Write it\n2. Test it", "1 unknown,2 unknown"),
        ("- [ ] 1.1 a\n## Review checklist\n- [ ] b\n```\n- [ ] 1.2 c\n```", "1.1 pending,#1 pending"),
    ],
)
def test_task_layouts(text, tasks):
    assert ",".join(f"{task.id} {task.status}" for task in read(OPENSPEC, tasks=text).tasks) == tasks


@pytest.mark.parametrize(
    ("title", "optional"),
    [
        ("[P] (Optional) Add a, b", True),
        ("Add a preview (optional)", True),
        ("Add name, avatar (optional)", False),
        ("Add an avatar (optional) to the user", False),
        ("Add a limit (optional, default 20)", False),
    ],
)
def test_an_optional_field_does_not_make_its_task_optional(title, optional):
    assert read(SPEC_KIT, tasks=f"- [ ] T001 {title}\n").tasks[0].optional is optional


@pytest.mark.parametrize(("opening", "closing"), [("```sh", "```"), ("<!-- later", "-->")])
def test_tasks_hidden_by_accident_are_bad_input(opening, closing):
    text = f"- [x] T001 a\n\n{opening}\n\n- [ ] T002 b\n"
    with pytest.raises(HarnessError, match="line 3 is never closed"):
        read(SPEC_KIT, tasks=text)
    assert [task.id for task in read(SPEC_KIT, tasks=text + closing).tasks] == ["T001"]


@pytest.mark.parametrize("design", [{}, {f"{OPENSPEC}/design.md": "An index.\n"}])
def test_a_task_list_counts_without_a_spec(design):
    plan = read(OPENSPEC, design, tasks="- [ ] 1.1 Build the index\n")
    assert ([task.id for task in plan.tasks], plan.requirements) == (["1.1"], ())


def test_numbered_tasks_do_not_displace_the_criteria_beside_them():
    plan = read(PLAIN, tasks=FILES[PLAIN].replace("] T", "] 1."))
    assert [criterion.text for criterion in plan.criteria] == ["A matching note is listed"]


def test_kiro_in_japanese_and_as_a_bugfix():
    japanese = {f"{KIRO}/requirements.md": "### 要件1\n\n#### 受入基準\n\n1. 一覧する\n2. 知らせる\n"}
    plan = read(KIRO, japanese, tasks="- [ ] 1. 索引\n  - _要件: 1.1-1.2_\n")
    assert [each.id for each in plan.tasks[0].requirements] == ["1.1", "1.2"]
    bugfix = {f"{KIRO}/bugfix.md": "### Expected Behavior\n\n2.1 WHEN none matches THEN it SHALL say so\n"}
    assert [each.id for each in read(KIRO, bugfix).criteria] == ["2.1"]


def test_a_chain_of_two_thousand_tasks():
    chain = "".join(f"- [ ] T{n} [US1] [US2] step (depends on T{n % 2000 + 1})\n" for n in range(1, 2001))
    assert [found.title for found in defects(read(SPEC_KIT, tasks=chain))] == [
        "Task T1 is in a dependency cycle"
    ]


def test_discovery_skips_archives_and_other_peoples_specs():
    others = ("openspec/changes/archive/2025-01-01-a/proposal.md", "openspec/specs/1a/spec.md")
    files = FILES | dict.fromkeys(
        (*others, "node_modules/a/specs/001-a/spec.md", "web/specs/002-b/spec.md"), ""
    )
    assert find_spec_folders(Texts(files)) == [KIRO, OPENSPEC, SPEC_KIT, "web/specs/002-b"]


def test_a_plain_folder_is_read_whole(project):
    project.write("docs/limits.md", "# Limits\n\n- FR-1: A query has at most 80 letters\n")
    project.write("docs/tasks.md", "- [ ] Check the length (FR-1)\n")
    plan = load_plan(project.workspace, link(project, "docs"))
    assert plan.spec_paths == ("docs/limits.md", PLAIN)
    assert [each.id for each in plan.tasks[0].requirements] == ["FR-1"]


PIECES = [line for text in FILES.values() for line in text.split("\n")] + [
    *(
        "(depends on ",
        "T001-T003",
        "1.1-9",
        "1a-3",
        "²",
        "٣",
        "| a | b |\n|-|-|\n|",
        "```",
        '"waves": "tasks": ["1",',
    ),
    *("_Requirements: ", "### ", "- [x] ", "    ", "\r", "→", "<!--", "&#10;", "`a\nb`", "Depends on:"),
]
TEXTS = st.lists(st.sampled_from(PIECES) | st.sampled_from(["\n", "\n\n"]) | st.text(max_size=4), max_size=30)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(EVERY), TEXTS.map("".join), TEXTS.map("".join))
def test_any_text_is_read_and_every_place_is_real(linked, spec_text, task_text):
    files = {
        path: f"Title\n{task_text if 'tasks' in path else spec_text}".replace("\0", "") for path in FILES
    }
    try:
        plan = read(linked, files)
    except HarnessError as error:
        assert "never closed" in error.cause
        return
    links = [each for task in plan.tasks for each in (*task.dependencies, *task.requirements)]
    for place in (*plan.requirements, *plan.criteria, *plan.tasks, *links, *defects(plan)):
        assert 1 <= (place.line or 1) <= len(re.split("\r\n|\r|\n", files[place.path]))
    assert len({each.id for each in plan.criteria}) == len(plan.criteria)


@pytest.mark.parametrize(
    ("more", "last"),
    [
        ("3. 99.9 percent are exact\n", {"1.3": "99.9 percent are exact"}),
        ("\n1.3 It rounds\n", {"1.3": "It rounds"}),
        ("\n- It rounds\n", {"1.3": "It rounds"}),
        ("\nNotes:\n\n- It is old\n", {}),
        ("\n## Non-Functional Requirements\n\n- NFR-1: It is quick\n", {"NFR-1": "It is quick"}),
        ("\n### Abuse\n\n#### Acceptance Criteria\n\n1. It counts once\n", {"C1": "It counts once"}),
    ],
)
def test_a_kiro_criterion_in_another_form_is_owed_beside_the_rest(more, last):
    text = f"### Requirement 1\n\n#### Acceptance Criteria\n\n1. It adds\n2. It subtracts\n{more}"
    plan = read(KIRO, {f"{KIRO}/requirements.md": text})
    assert {each.id: each.text for each in plan.criteria} == {"1.1": "It adds", "1.2": "It subtracts"} | last


def test_an_openspec_criterion_in_another_form_is_owed_beside_the_rest():
    spec = "".join(
        f"### {heading}\n\nIt SHALL.\n\n#### Scenario: {name}\n\n- WHEN so\n\n"
        for heading, name in (("Requirement: Totals", "Adding"), ("Requirement 2: Discounts", "Vouchers"))
    )
    proposal = "## Why\n\n- It is asked for\n\n## Acceptance Criteria\n\n- Receipts show it\n"
    files = {f"{OPENSPEC}/specs/totals/spec.md": spec, f"{OPENSPEC}/proposal.md": proposal}
    criteria = read(OPENSPEC, files).criteria
    assert len({each.id for each in criteria}) == len(criteria)
    said = " ".join(each.text for each in criteria)
    assert all(word in said for word in ("Adding", "Vouchers", "Receipts")) and "asked for" not in said
