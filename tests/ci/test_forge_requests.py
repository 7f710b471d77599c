"""What is sent to a forge, and how its refusals are read."""

import pytest

from harnessctl.forges.github import GitHub
from harnessctl.forges.interface import ForgeError
from tests.support.forge_server import NUMBER, REPOSITORY, WRITE_TOKEN


@pytest.fixture
def github(pipeline, monkeypatch):
    monkeypatch.setenv("GITHUB_API_URL", pipeline.forge.url)
    monkeypatch.setenv("GITHUB_REPOSITORY", REPOSITORY)
    monkeypatch.setenv("GITHUB_TOKEN", WRITE_TOKEN)
    pipeline.open()
    return GitHub()


@pytest.mark.parametrize(
    ("message", "status", "waits"),
    [("You have exceeded a secondary rate limit.", 429, [60, 60]), ("Resource not accessible", 403, [])],
)
def test_a_rate_limit_is_no_lack_of_access(pipeline, github, monkeypatch, message, status, waits):
    waited = []
    monkeypatch.setattr("harnessctl.forges.rest.time.sleep", lambda wait: wait < 1 or waited.append(wait))
    pipeline.forge.faults = {("GET", "/pulls/"): [(403, {}, message)]}
    with pytest.raises(ForgeError) as refusal:
        github.pull(NUMBER)
    assert (refusal.value.status, waited) == (status, waits)


def test_a_run_that_is_too_old_to_repeat_says_what_to_do(pipeline, github):
    pipeline.forge.faults = {("POST", "/rerun"): [(403, {})]}
    with pytest.raises(ForgeError, match="over 30 days old"):
        github.run_again("pre-merge.yml", pipeline.pull()["head"]["sha"])
