import shutil

import pytest

from tests.support.linked_specs import FILES, KIRO, OPENSPEC, PLAIN, SPEC_KIT, link, task_file
from tests.support.model_server import EMPTY_REVIEW

CODE = "def search(notes, word):\n    return [note for note in notes if word.lower() in note.lower()]\n"
TEST = "def test_case():\n    assert search(['Tea'], 'tea') == ['Tea']\n"
RULES = {"HARNESS_ENGINE": "rules"}


def build(project):
    project.git("switch", "--quiet", "--create", "search")
    project.write("src/search.py", CODE)
    project.write("tests/test_search.py", TEST)
    project.git("add", "src", "tests")


def tick(project, linked):
    """Every task, but no optional one and no checklist."""
    text = FILES[task_file(linked)].replace("- [ ] ", "- [x] ").replace("[x] Every", "[ ] Every")
    project.write(task_file(linked), text)


def rows(project, epic):
    return {row["id"]: row for row in project.run("trace", epic, "--json").json["requirements"]}


def links(row, name):
    return [(each["target"], each["origin"]) for each in row[name]]


@pytest.mark.parametrize("linked", [SPEC_KIT, OPENSPEC, KIRO, PLAIN])
def test_all_four_councils_judge_an_uncommitted_spec(project, linked):
    epic = link(project, linked)
    project.write(".harness/policy.toml", 'engine = "rules"\n')
    assert [project.run("council", name, epic).code for name in ("light", "plan")] == [0, 0]
    build(project)
    unfinished = project.run("council", "acceptance", epic, "--json").json["blocking_findings"]
    assert {(found["check"], found["path"]) for found in unfinished} == {
        ("unfinished-task", task_file(linked))
    }
    tick(project, linked)
    assert [project.run("gate", name, epic).code for name in ("light", "plan")] == [0, 0]
    assert [project.run("council", name, epic).code for name in ("acceptance", "release")] == [0, 0]


def test_optional_sub_tasks_do_not_finish_their_parent(project):
    epic = link(project, KIRO)
    build(project)
    project.write(task_file(KIRO), "- [ ] 1. Index\n  - [ ]* 1.1 Test it\n")
    verdict = project.run("council", "acceptance", epic, "--json", env=RULES).json
    assert [found["title"] for found in verdict["blocking_findings"]] == ["Task 1 is not done"]


def test_boxes_are_task_status(project):
    epic = link(project, KIRO, lambda text: text.replace("[ ] 1.1", "[x] 1.1"))
    assert [
        task["id"] for task in project.run("task", "list", "search", "--status", "done", "--json").json
    ] == ["1.1"]
    assert f"{epic}  PLAN   medium  1/4" in project.run("status").out


def test_a_spec_without_tasks_starts_at_spec(project):
    project.write(f"{SPEC_KIT}/spec.md", FILES[f"{SPEC_KIT}/spec.md"])
    assert project.run("epic", "link", f"{SPEC_KIT}/spec.md", "--json").json["state"] == "SPEC"
    epic = project.run("epic", "show", SPEC_KIT, "--json").json
    assert (epic["state"], epic["linked"]) == ("SPEC", SPEC_KIT)


def test_init_lists_the_specs_that_are_not_linked(project):
    for path, text in FILES.items():
        project.write(path, text)
    link(project, KIRO)
    assert project.run("init", "--json").json["spec_folders"] == [SPEC_KIT, OPENSPEC]
    assert f"epic link {SPEC_KIT}" in project.run("epic", "link", "specs").err


def test_an_archived_change_says_where_it_went_and_can_be_followed(project):
    epic, archived = link(project, OPENSPEC), "openspec/changes/archive/2026-01-05-add-search"
    (project.root / archived).parent.mkdir()
    (project.root / OPENSPEC).rename(project.root / archived)
    refusal = project.run("council", "plan", epic, env=RULES)
    assert refusal.code == 2 and f"epic link {archived}" in refusal.err
    assert "archived" in project.run("status", "--json").json["epics"][0]["problem"]
    assert project.run("epic", "link", archived, "--json").json["id"] == epic
    assert project.run("council", "plan", epic, env=RULES).code == 0


def test_trace_needs_no_change_and_no_git(project):
    epic = link(project, KIRO)
    traced = project.run("trace", epic, "--json").json
    assert traced["gaps"] == ["1.2: no task"]
    assert [(task["id"], task["parent"]) for task in traced["tasks"]][:2] == [("1", None), ("1.1", "1")]
    (project.root / ".git").rename(project.root.parent / "moved-git")
    assert project.run("trace", epic, "--json").json == traced
    assert "GAP" in next(
        line for line in project.run("trace", epic).out.split("\n") if line.startswith("1.2")
    )


def test_trace_of_a_native_epic(project):
    traced = project.run("trace", project.sound_epic(), "--json").json
    assert traced["requirements"] and traced["tasks"] and traced["gaps"] == []


def test_trace_keeps_stated_and_inferred_links_apart(project, model):
    epic = link(project, SPEC_KIT)
    build(project)
    tick(project, SPEC_KIT)
    report = '<testsuite><testcase classname="tests.test_search" name="test_case"/></testsuite>'
    project.write("junit.xml", report)
    met = {"id": "C2", "status": "met", "path": "src/search.py", "quote": "def search(notes, word):"}
    model.respond = lambda seen: (
        EMPTY_REVIEW
        | {
            "criteria": [
                met,
                *(
                    {**met, "id": name, "status": "unverifiable"}
                    for name in ("C1", "C3", "C4", "FR-001", "FR-002")
                ),
            ]
        }
    )
    assert project.run("council", "acceptance", epic, "--junit", "junit.xml").code == 0
    asked = len(model.requests)

    found = rows(project, epic)
    assert links(found["US1"], "tasks") == [("T001", "stated"), ("T002", "stated")]
    assert links(found["US1"], "files") == [("src/search.py", "stated")]
    assert [(test["target"], test["status"]) for test in found["US1"]["tests"]] == [
        ("tests/test_search.py", "passed")
    ]
    assert links(found["US2"], "files") == [("src/search.py:1", "inferred")]
    assert (found["US2"]["result"], found["US2"]["stale"], found["US2"]["gaps"]) == (
        "met",
        False,
        ["no test"],
    )
    assert found["FR-002"]["gaps"] == ["no task", "no changed file", "no test"]

    project.write("src/search.py", CODE.replace("word.lower()", "word"))
    assert rows(project, epic)["US2"]["files"][0]["stale"]
    assert "met (stale)" in project.run("trace", epic).out
    assert len(model.requests) == asked


def test_a_failing_test_fails_the_requirement_that_it_names(project):
    epic = link(project, SPEC_KIT)
    build(project)
    project.write(
        "junit.xml", '<testsuite><testcase name="test_fr_002_speed"><failure/></testcase></testsuite>'
    )
    project.run("council", "acceptance", epic, "--junit", "junit.xml", env=RULES)
    assert {name for name, row in rows(project, epic).items() if row["result"] == "failed"} == {"FR-002"}


def report(name, inside=""):
    return f'<testsuite><testcase classname="tests.test_search" name="{name}">{inside}</testcase></testsuite>'


def test_the_reports_given_to_acceptance_do_not_hold_up_the_release(project):
    epic = link(project, KIRO)
    build(project)
    tick(project, KIRO)
    project.write(".harness/policy.toml", 'engine = "rules"\n')
    project.write("reports/unit.xml", report("test_case"))
    assert project.run("council", "acceptance", epic, "--junit", "reports").code == 0
    assert [project.run(verb, "release", epic).code for verb in ("council", "gate")] == [0, 0]
    project.write("reports/unread.py", CODE)
    assert project.run("council", "release", epic).code == 4


@pytest.mark.parametrize(
    ("linked", "name", "failed"),
    [(KIRO, "test_requirement_1_2", ["1", "1.2"]), (OPENSPEC, "testFindNotesByWord", ["Find notes"])],
)
def test_a_test_names_a_requirement_by_number_or_name(project, linked, name, failed):
    epic = link(project, linked)
    build(project)
    project.write("unit.xml", report(name, "<failure/>"))
    project.run("council", "acceptance", epic, "--junit", "unit.xml", env=RULES)
    assert [key for key, row in rows(project, epic).items() if row["result"] == "failed"] == failed


def test_a_check_shows_the_masked_lines_around_its_finding(project):
    token = "ghp" + "_" + "Zq8Lk2Vw7Rt4" * 3
    epic = link(project, OPENSPEC)
    project.write(task_file(OPENSPEC), f"- [ ] 1.1 Use {token}\n- [x] 1.2 Test it (depends on 9.9)\n")
    run = project.run("council", "plan", epic, "--json", env=RULES)
    excerpts = {found["check"]: found["excerpt"] for found in run.json["blocking_findings"]}
    assert excerpts["unknown-dependency"].startswith("- [ ] 1.1 Use [MASKED:") and excerpts["secret"] == ""
    page = project.run("report", epic, "--format", "html", env=RULES).out
    assert "1.2 Test it" in page and token not in page + run.out


def test_linking_without_init_keeps_verdicts_out_of_git(project):
    shutil.rmtree(project.root / ".harness", ignore_errors=True)
    epic = link(project, SPEC_KIT)
    assert project.run("council", "light", epic, env=RULES).code == 0
    assert list(project.root.glob(f".harness/features/{epic}/councils/*"))
    project.git("add", "--all")
    assert "/councils/" not in project.git("ls-files")
