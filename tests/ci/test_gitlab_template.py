"""The GitLab job's own script."""

import os
import subprocess

import pytest
import yaml

from tests.support.pipeline import ROOT

ORIGIN = "https://gitlab-ci-token:job@gitlab.example.com/shop/shop.git"


@pytest.mark.parametrize(
    ("token", "user", "password"), [("project", "harnessctl", "project"), ("", "gitlab-ci-token", "job")]
)
def test_the_token_pushes_and_is_not_stored(project, token, user, password):
    job = yaml.safe_load((ROOT / "examples/gitlab/harnessctl.gitlab-ci.yml").read_text())["harness"]
    project.git("remote", "add", "origin", ORIGIN)
    config = (project.root / ".git/config").read_text()
    ask = 'echo "url=$(git remote get-url --push origin)" | GIT_TERMINAL_PROMPT=0 git credential fill'
    env = {"CI_SERVER_PROTOCOL": "https", "CI_PROJECT_URL": "https://gitlab.example.com/shop/shop"}
    done = subprocess.run(
        ["sh", "-ec", f"{job['script'][0]}\n{ask}"],
        cwd=project.root,
        env=os.environ | env | {"HARNESS_GITLAB_TOKEN": token},
        capture_output=True,
        text=True,
    )
    assert {f"username={user}", f"password={password}"} <= set(done.stdout.split()), done.stderr
    assert (project.root / ".git/config").read_text() == config
