import os
import subprocess
import tempfile
from pathlib import Path

import pytest

from harnessctl.records.errors import IncompleteError
from tests.support.project import HARNESSCTL


@pytest.fixture
def fail_with(project, monkeypatch):
    def run_status(error):
        def fail():
            raise error

        monkeypatch.setattr("harnessctl.cli.status.find_workspace", fail)
        return project.run("status", "--json")

    return run_status


@pytest.mark.parametrize(
    ("error", "code"),
    [(IncompleteError("No key"), 4), (KeyboardInterrupt(), 130), (PermissionError(13, "Denied", "a"), 2)],
)
def test_known_failures(fail_with, error, code):
    result = fail_with(error)
    assert result.code == result.json["exit_code"] == code


def test_a_bug_is_one_line_and_a_log(fail_with, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    result = fail_with(KeyError("private value"))
    assert (result.code, result.err.count("\n")) == (70, 1)
    assert "private value" not in result.out + result.err
    assert "Traceback" in Path(result.err.split()[-1]).read_text()


@pytest.mark.parametrize(
    "argv", [("nothing",), ("state", "get"), ("status", "--wrong"), ("-C", "absent", "status")]
)
def test_usage_errors_are_json_too(project, argv):
    result = project.run(*argv, "--json")
    assert result.code == 2
    assert "--help" in result.json["remedy"]


def test_no_command_is_not_a_pass(project):
    result = project.run()
    assert result.code == 2
    assert "Commands:" in result.err


def test_a_filter_that_fails_keeps_a_failing_code(project):
    project.sound_epic("low")
    assert project.run("budget", "consume", "sh-1", "--jq", ".total.x").code == 2
    assert project.run("budget", "check", "sh-1", "--jq", ".total.x").code == 5


def test_a_closed_pipe_keeps_a_failing_code(project):
    project.write(".harness/policy.toml", "{")
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*HARNESSCTL, "validate"], cwd=project.root, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (2, b"")


def test_a_title_stays_text(project):
    project.run("init")
    project.run("epic", "create", "\x1b[2J ##[error]x")
    for flags in ((), ("--json",), ("--jq", ".epics[].title")):
        shown = project.run("status", *flags).out
        assert "error]x" in shown
        assert "\x1b" not in shown
        assert "##[" not in shown


@pytest.mark.parametrize("argv", [("--help",), ("status",), ("state", "get", "sh-1")])
def test_quick_commands_import_nothing_heavy(project, argv):
    project.sound_epic()
    result = project.spawn(*argv, env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in result.err.splitlines()}
    assert result.code == 0
    assert "click" in imported
    assert not imported & {"rich", "git", "anthropic", "jq", "filelock", "yaml", "markdown_it", "jinja2"}
