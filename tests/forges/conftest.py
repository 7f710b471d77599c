import pytest

from tests.support.pipeline import Pipeline
from tests.support.reviewing import BUGGY, finding, script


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
