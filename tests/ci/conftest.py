import pytest

from tests.support.pipeline import Pipeline
from tests.support.reviewing import BUGGY, finding, script


@pytest.fixture
def pipeline(project, tmp_path, monkeypatch):
    monkeypatch.setattr("harnessctl.forges.rest.PAUSE_SECONDS", 0.001)
    # Loopback needs no certificates, and every HTTP client would parse the machine's.
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path))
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
