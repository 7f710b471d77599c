"""Fixtures for every test."""

import gc
import os

import pytest

from tests.support.pipeline import Pipeline
from tests.support.project import Project
from tests.support.reviewing import BUGGY, finding, script

# As in the command line, frequent collections only cost time.
gc.set_threshold(100_000)

_PREFIXES = ("GITHUB_", "GITLAB_", "CI_", "HARNESS_", "ANTHROPIC_", "OPENAI_", "GIT_")
_PREFIXES += ("AWS_", "AZURE_", "CLOUD", "GOOGLE_")
_NAMES = ("CI", "FORCE_COLOR", "NO_COLOR", "COLUMNS")


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch, tmp_path_factory, pytestconfig):
    """No test sees the keys, CI variables or git settings of whoever runs it."""
    for name in list(os.environ):
        if name in _NAMES or name.startswith(_PREFIXES):
            monkeypatch.delenv(name)
    home = tmp_path_factory.getbasetemp() / "user"
    for name in ("ANTHROPIC_CONFIG_DIR", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME"):
        (home / name).mkdir(parents=True, exist_ok=True)
        monkeypatch.setenv(name, str(home / name))
    # Loopback needs no certificates, and every HTTP client would parse the machine's.
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.setenv("SSL_CERT_DIR", str(home))
    # The secret scanner's rules take seconds to compile, so they are kept from one run to the next.
    monkeypatch.setenv("KF_RULE_CACHE_DIR", str(pytestconfig.rootpath / ".pytest_cache" / "secret-rules"))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(pytestconfig.rootpath / "tests" / "support" / "gitconfig"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")


@pytest.fixture
def project(tmp_path, clean_environment):
    return Project.create(tmp_path / "project")


@pytest.fixture
def model(monkeypatch, clean_environment):
    from tests.support.model_server import ModelServer

    monkeypatch.setattr("harnessctl.engines.dispatch.BACKOFF_SECONDS", 0.0001)
    with ModelServer() as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def pipeline(project, tmp_path, monkeypatch):
    monkeypatch.setattr("harnessctl.forges.rest.PAUSE_SECONDS", 0.001)
    pipeline = Pipeline(project, tmp_path)
    with pipeline.forge:
        yield pipeline


@pytest.fixture
def blocked(pipeline, model):
    """A pull request whose first job has found one blocker."""
    model.respond = script(logic_reviewer=[finding()])
    pipeline.open()
    run = pipeline.push(shop=BUGGY)
    assert run.code == 1, run.log
    return run
