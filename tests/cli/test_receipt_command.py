import pytest

from harnessctl.workspace.receipts import Receipt
from harnessctl.workspace.snapshot import work_tree_content_id

RECEIPT = ".harness/features/sh-1-order-totals/receipts/sh-1.1.json"


@pytest.fixture
def record(project):
    project.sound_epic()
    return lambda *command, env=None: project.run(
        "receipt", "record", "sh-1.1", "--json", "--", *command, env=env
    )


def test_the_receipt_describes_the_files_after_the_command(project, record):
    before = work_tree_content_id(project.workspace)
    result = record("sh", "-c", "echo more >> README.md")
    assert (result.code, result.data) == (0, project.read_json(RECEIPT))
    assert result.json["implementation"]["head_commit"] == project.git("rev-parse", "HEAD")
    assert result.json["content_digest"] == work_tree_content_id(project.workspace) != before


def test_a_failure_replaces_a_pass_and_keeps_other_fields(project, record):
    record("true")
    project.edit_json(RECEIPT, affected_repos=["shop"])
    assert record("sh", "-c", "exit 7").code == 1
    saved = project.read_json(RECEIPT)
    assert (saved["smoke"]["passed"], saved["smoke"]["exit_code"]) == (False, 7)
    assert saved["affected_repos"] == ["shop"]


def test_no_shell_reads_the_arguments(project, record):
    assert record("touch", "$HOME; b").code == 0
    assert (project.root / "$HOME; b").exists()


def test_a_missing_program_leaves_no_receipt(project, record):
    assert record("no-such-program").code == 2
    assert not (project.root / RECEIPT).exists()


def test_output_goes_to_stderr_and_no_secret_is_stored(project, record, capfd):
    token = "-".join(["deploy", "7Qx91", "Zr48k", "Lm302"])
    result = record("sh", "-c", f"cat README.md; true {token}", env={"DEPLOY_TOKEN": token})
    assert capfd.readouterr() == ("", "# Shop\n")
    stored = (project.root / RECEIPT).read_text()
    assert result.code == 0
    assert token not in stored
    assert "# Shop" not in stored


@pytest.mark.parametrize(
    ("steps", "passed"),
    [
        ({"smoke": {"passed": True}}, True),
        ({"build": {"passed": True}}, True),
        ({"smoke": {"passed": "false"}}, False),
        ({"smoke": {"passed": True}, "build": {"passed": False}}, False),
        ({"smoke": {"passed": True}, "preflight": {"passed": False}}, False),
        ({"preflight": {"passed": True}}, None),
    ],
)
def test_what_a_receipt_proves(steps, passed):
    assert Receipt(task_id="sh-1.1", **steps).passed is passed


def test_a_file_that_is_saved_during_the_run_is_tested_too(project, record):
    result = record("sh", "-c", "grep -q Shop README.md && echo Broken >README.md")
    assert (result.code, result.json["smoke"]["passed"]) == (1, False)
