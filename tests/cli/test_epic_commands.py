import json

import pytest

EPIC = ".harness/epics/sh-1-order-totals.json"
STATE = ".harness/features/sh-1-order-totals/state.json"
TASK = ".harness/tasks/sh-1-order-totals.1.json"


@pytest.fixture
def shop(project):
    project.sound_epic()
    return project


def contents(folder):
    return {
        path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and ".git" not in path.parts
    }


def test_init_twice_keeps_what_was_edited(project):
    assert project.run("init", "--json").json["status"] == "created"
    project.write(".harness/policy.toml", 'engine = "rules"\n')
    before = contents(project.root)
    assert project.run("init").code == 0
    assert contents(project.root) == before


@pytest.mark.parametrize(("risk", "interrupts"), [("low", 1), ("Medium", 2), ("HIGH", 3)])
def test_a_new_epic(project, risk, interrupts):
    project.run("init")
    assert (
        project.run("epic", "create", "CSV export", "--risk-level", risk, "--jq", ".id").out
        == "sh-1-csv-export\n"
    )
    state = project.run("state", "get", "sh-1", "--json").json
    assert (state["current_stage"], state["interrupt_budget"]["remaining"]) == ("CLARIFY", interrupts)
    assert "## Acceptance Criteria" in (project.root / ".harness/specs/sh-1-csv-export.md").read_text()
    assert "CSV export" in project.run("epic", "show", "sh-1").out


def test_the_configured_risk_is_the_default(shop):
    shop.edit_json(".harness/config.json", risk_level="high")
    assert shop.run("epic", "create", "Login", "--json").json["risk_level"] == "high"


def test_a_deleted_epic_does_not_hand_its_number_on(shop):
    (shop.root / EPIC).unlink()
    assert shop.run("epic", "create", "Order totals", "--json").json["id"] == "sh-2-order-totals"


def test_epics_are_named_and_listed_by_number(shop):
    for _ in range(9):
        shop.run("epic", "create", "退款")
    assert shop.run("epic", "show", "SH-1", "--json").json["id"] == "sh-1-order-totals"
    assert shop.run("epic", "list", "--json").json[-1]["id"] == "sh-10-退款"
    assert "any of 10 epics" in shop.run("epic", "show", "sh").err
    (shop.root / EPIC).unlink()
    assert shop.run("epic", "show", "sh-1").code == 2


def test_linking_twice_gives_one_epic(project):
    project.write("specs/001-search/spec.md", "# Search\n")
    first = project.run("epic", "link", "specs/001-search/", "--json").json
    assert first["linked"] == "specs/001-search"
    assert project.run("-C", "specs", "epic", "link", "001-search", "--json").json == first
    assert "specs/001-search" in project.run("task", "create", "sh-1", "Index").err


@pytest.mark.parametrize("source", ["..", "src", "absent"])
def test_only_a_spec_in_the_repository_can_be_linked(project, source):
    project.write("src/a.py", "")
    assert project.run("epic", "link", source).code == 2
    assert not (project.root / ".harness").exists()


def test_one_field_of_the_state(shop):
    assert shop.run("state", "get", "sh-1", "--field", "stage_history.0.to").out == "CLARIFY\n"
    field = "interrupt_budget.total"
    assert shop.run("state", "get", "sh-1", "--field", field, "--json").data == {field: 2}
    assert "current_stage" in shop.run("state", "get", "sh-1", "--field", "stage").err


def test_the_budget_follows_the_risk_and_keeps_grants(shop):
    shop.run("budget", "grant", "sh-1", "2", "--reason", "A hard migration")
    shop.run("budget", "consume", "sh-1")
    state = shop.run("state", "set-risk", "sh-1", "high", "--json").json
    assert state["interrupt_budget"] == {"total": 5, "consumed": 1, "remaining": 4}
    assert state["grants"][0]["by"] == "maintainer"
    assert shop.read_json(EPIC)["risk_level"] == "high"


def test_a_spent_budget_needs_a_person(shop):
    assert [shop.run("budget", "consume", "sh-1").code for _ in range(3)] == [0, 0, 5]
    check = shop.run("budget", "check", "sh-1", "--json")
    assert (check.code, check.json["consumed"], check.json["exhausted"]) == (5, 2, True)


def test_a_task_from_start_to_done(shop):
    created = shop.run(
        "task", "create", "sh-1", "Tax", "--depends-on", "2", "--criterion", "20%", "--json"
    ).json
    assert (created["id"], created["dependencies"], created["acceptance_criteria"]) == (
        "sh-1.3",
        ["sh-1.2"],
        ["20%"],
    )
    assert "not done: sh-1.2" in shop.run("task", "start", "sh-1.3").out
    assert "receipt record" in shop.run("task", "done", "sh-1-order-totals.1").out
    assert shop.run("task", "list", "sh-1", "--jq", ".[].status").out.split() == [
        "done",
        "pending",
        "in_progress",
    ]
    assert shop.read_json(EPIC)["tasks"] == ["sh-1.1", "sh-1.2", "sh-1.3"]
    assert "1/3" in shop.run("status").out


@pytest.mark.parametrize("name", ["sh-1.1.json", "sh-1-order-totals.1.old.json"])
def test_a_task_file_named_by_hand_still_counts(shop, name):
    (shop.root / TASK).rename(shop.root / ".harness/tasks" / name)
    assert shop.run("task", "done", "sh-1.1").code == 0
    assert "1/2" in shop.run("status").out


def test_another_tools_fields_survive_our_writes(shop):
    extra = {"owner": {"team": "支付", "since": None}}
    for path in (EPIC, STATE, TASK):
        fields = shop.read_json(path)
        del fields["schema_version"]
        shop.write(path, "\ufeff" + json.dumps(fields | extra, indent=1).replace("\n", "\r\n"))
    shop.edit_json(STATE, interrupt_budget={"total": 2, "consumed": 0, "remaining": 2, **extra})
    shop.edit_json(TASK, status="Completed")
    assert shop.run("status", "--json").json["epics"][0]["tasks"]["done"] == 1
    assert shop.run("state", "set-risk", "sh-1", "high").code == shop.run("task", "start", "sh-1.1").code == 0
    for fields in (*map(shop.read_json, (EPIC, STATE, TASK)), shop.read_json(STATE)["interrupt_budget"]):
        assert fields["owner"] == extra["owner"]


@pytest.mark.parametrize(
    "argv",
    [
        ("state", "get", "sh-9"),
        ("budget", "consume", "../sh-1"),
        ("budget", "consume", ""),
        ("budget", "grant", "sh-1", "0", "--reason", "None"),
        ("budget", "grant", "sh-1", "1", "--reason", " "),
        ("epic", "create", " "),
        ("task", "done", "../sh-1.1"),
        ("task", "create", "sh-1", "Tax", "--depends-on", "sh-1.9"),
        ("task", "create", "sh-1", "Tax", "--jq", ".["),
    ],
)
def test_bad_arguments_change_nothing(shop, tmp_path, argv):
    before = contents(tmp_path)
    result = shop.run(*argv)
    assert (result.code, result.err.count("\n")) == (2, 1)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("path", "damage", "message"),
    [
        (STATE, "<<<<<<< HEAD", "not valid JSON"),
        (STATE, "[]", "JSON object"),
        (STATE, {"schema_version": 2}, "Upgrade harnessctl"),
        (STATE, {"current_stage": "SHIP"}, "current_stage"),
        (STATE, {"epic_id": "../../x"}, "safe file name"),
        (EPIC, {"id": "../../../x"}, "safe file name"),
        (EPIC, {"id": "sh-2-other"}, "belongs to"),
        (EPIC, {"linked": "../x"}, "without `..`"),
    ],
)
def test_a_damaged_file_is_named_and_left_alone(shop, tmp_path, path, damage, message):
    shop.write(path, damage if isinstance(damage, str) else json.dumps(shop.read_json(path) | damage))
    before = contents(tmp_path)
    result = shop.run("budget", "consume", "sh-1", "--json")
    assert (result.code, result.json["path"]) == (2, path)
    assert message in result.json["error"]
    assert contents(tmp_path) == before


def test_validate_lists_every_problem(shop):
    assert shop.run("validate", "--json").data == {"valid": True, "issues": []}
    broken = [
        ".harness/policy.toml",
        ".harness/tasks/stray.json",
        ".harness/features/sh-1-order-totals/receipts/sh-1.1.json",
        ".harness/features/sh-1-order-totals/councils/verdict-plan_council.json",
        STATE,
    ]
    for path in broken:
        shop.write(path, "{")
    shop.edit_json(TASK, dependencies=["sh-1.2", "sh-1.8"])
    shop.edit_json(EPIC, tasks=["sh-1.7"])
    result = shop.run("validate", "--json")
    assert result.code == 2
    assert sorted(issue.split(":")[0] for issue in result.json["issues"]) == sorted(
        [*broken, TASK, TASK, EPIC]
    )
