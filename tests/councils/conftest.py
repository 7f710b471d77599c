import pytest


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr("harnessctl.engines.dispatch.BACKOFF_SECONDS", 0.001)
