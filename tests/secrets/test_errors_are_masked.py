import json
import tempfile

from harnessctl.cli.main import as_failure, run
from tests.support.secrets import noise, token


def test_an_error_does_not_repeat_a_key(capsys):
    assert run([token(1), "--json"]) == 2
    printed = capsys.readouterr()
    assert "[MASKED:" in json.loads(printed.out)["cause"]
    assert "api03" not in printed.out + printed.err


def test_the_log_of_a_bug_is_masked(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    as_failure(KeyError(token(1)))
    (log,) = tmp_path.glob("harnessctl-*.log")
    assert "KeyError" in log.read_text() and "api03" not in log.read_text()


def test_a_reason_is_masked_before_it_is_stored(project):
    key, epic = "sk_" + "live_" + noise(24), project.sound_epic()
    assert project.run("budget", "grant", epic, "1", "--reason", f"We revoked {key}").code == 0
    (grant,) = project.read_json(f".harness/features/{epic}/state.json")["grants"]
    assert grant["reason"].startswith("We revoked [MASKED:")
