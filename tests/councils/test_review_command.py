"""What `review` reads, what it leaves out, and what it costs."""

import pytest

from harnessctl import api
from harnessctl.records.errors import HarnessError
from tests.support.model_server import EMPTY_REVIEW, FAULTS, Status, ToolUse
from tests.support.reviewing import BUGGY, FIXED, finding, script, seat_of, start_change

TOKEN = "ghp_" + "Zq8Lm3Xv7Rt2Kp9Wd4Hn6Bc1Fy5Gs0" + "3JuVeA"


def test_an_empty_change_is_exit_2_naming_the_base(project):
    result = project.run("review")
    assert result.code == 2
    assert "main" in result.err


def test_an_untracked_file_is_unread_and_never_sent(project, model):
    start_change(project, FIXED)
    project.write("draft.py", "unsent = True\n")
    result = project.run("review")
    assert (result.code, "git add -N" in result.out) == (4, True)
    assert not any("unsent" in seen.text for seen in model.requests)
    assert project.run("review", "--head", "HEAD").code == 0


def test_a_change_of_excluded_files_gets_the_checks_and_no_model(project, model):
    project.write("package-lock.json", "{}\n")
    project.git("add", ".")
    verdict = project.run("review", "--staged", "--json").json
    assert (verdict["verdict"], verdict["files"][0]["rule"], model.requests) == ("PASS", "lock", [])
    assert "no model reviewed" in verdict["notices"][0]


def test_a_change_cannot_exclude_its_own_files(project, model):
    project.git("switch", "--create", "totals")
    project.write(".harness/policy.toml", 'exclude = ["*.py"]\n')
    project.write("shop.py", BUGGY)
    project.commit()
    model.respond = script(logic_reviewer=[finding()])
    assert project.run("review").code == 1


@pytest.mark.parametrize(
    ("rule", "risk"), [('paths = ["shop.*"]', "high"), ("lines = 5", "high"), ('paths = ["auth/"]', "medium")]
)
def test_policy_raises_the_risk_by_path_and_size(project, rule, risk):
    project.write(".harness/policy.toml", f"[[risk]]\n{rule}\n")
    project.commit()
    start_change(project)
    preview = project.run("review", "--dry-run", "--json").json
    assert (preview["risk_level"], len(preview["seats"])) == (risk, 7 if risk == "high" else 5)


def test_a_dry_run_estimates_and_a_cap_stops_before_the_first_call(project, model):
    start_change(project)
    assert project.run("review", "--dry-run", "--json").json["estimate"]["cost_usd"] > 0.001
    assert "cost unknown" in project.run("review", "--dry-run", "--model", "home-made").out
    project.write(".harness/policy.toml", "[limits]\nmax_cost_usd = 0.001\n")
    result = project.run("review", "--json")
    assert (result.code, result.json["reviewers"][0]["problem"]["kind"], model.requests) == (
        4,
        "cost-cap",
        [],
    )


@pytest.fixture
def split_change(project):
    project.write(".harness/policy.toml", "[limits]\npart_tokens = 1500\n")
    project.commit()
    project.git("switch", "--create", "wide")
    for number in range(4):
        lines = (f"value_{number}_{line} = {line}\n" for line in range(120))
        project.write(f"part{number}/table.py", "".join(lines))
    project.commit()


def test_a_defect_in_the_last_part_is_found_and_only_touched_parts_are_read_again(
    project, model, split_change
):
    def respond(seen):
        sees_it = "value_3_119 = 119" in seen.shared
        return script(logic_reviewer=[finding(quote="value_3_119 = 119", path="part3/table.py")] * sees_it)(
            seen
        )

    model.respond = respond
    verdict = project.run("review", "--json").json
    assert verdict["blocking_findings"][0]["line"] == 120
    assert len({seen.shared for seen in model.requests}) > 1

    model.reset()
    table = project.root / "part0/table.py"
    table.write_text(table.read_text().replace("value_0_7 = 7", "value_0_7 = 8"))
    assert project.run("review").code == 1
    assert sum(seen.task.count("Your seat: ") for seen in model.requests) == 5


def test_one_failed_part_leaves_the_seat_unanswered(project, model, split_change):
    model.respond = lambda seen: FAULTS["refusal"] if "value_2_0 " in seen.shared else EMPTY_REVIEW
    assert project.run("review").code == 4


@pytest.mark.parametrize(("edited", "requests"), [("unrelated.txt", 0), ("limits.txt", 2)])
def test_after_a_rebase_only_a_seat_that_read_something_changed_is_asked(project, model, edited, requests):
    def respond(seen):
        reads = seat_of(seen) == "code-reviewer" and not seen.tool_results
        return ToolUse("read_file", {"path": "limits.txt"}) if reads else EMPTY_REVIEW

    project.write("limits.txt", "100\n")
    project.commit()
    start_change(project, FIXED)
    model.respond = respond
    assert project.run("review").code == 0
    project.git("switch", "main")
    project.write(edited, "200\n")
    project.commit()
    project.git("rebase", "main", "totals")
    model.reset()
    result = project.spawn("review", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert (result.code, len(model.requests)) == (0, requests)
    assert (" anthropic." in result.err) == bool(requests)


def test_a_secret_reaches_no_request_output_or_stored_file(project, model):
    start_change(project, f'{FIXED}token = "{TOKEN}"\n')
    model.respond = script(
        logic_reviewer=[finding(quote=f'token = "{TOKEN}"', title=f"Leaks {TOKEN}")],
        code_reviewer=Status(400, "invalid_request_error", f"Cannot take {TOKEN}"),
    )
    result = project.run("review", "--json")
    assert result.code == 1
    stored = [path.read_text() for path in project.workspace.state_dir.rglob("*.json")]
    texts = [
        result.out,
        result.err,
        project.run("review").out,
        *stored,
        *(seen.text for seen in model.requests),
    ]
    assert stored
    assert not any(TOKEN[4:] in text for text in texts)


@pytest.mark.parametrize("options", [{"junit": "junit.xml"}, {"risk_level": "severe"}])
def test_a_program_that_passes_a_bad_option_is_told_so(project, options):
    with pytest.raises(HarnessError, match=r"takes a tuple|no risk level"):
        api.review(api.Options(directory=project.root, engine="rules", **options))
