import pytest

# Imported first, so that the SDK never eats into a test's short deadline.
import harnessctl.engines.providers.messages_api  # noqa: F401
from harnessctl.engines.session import Session
from harnessctl.records.models import Limits


@pytest.fixture
def session(model, tmp_path):
    """Makes sessions that share one state folder and talk to the loopback model."""

    def make(*, prices=None, mask=str, fresh=False, **limits):
        return Session(Limits(**limits), prices, state_dir=tmp_path / "state", mask=mask, fresh=fresh)

    return make


_PROTOCOLS = {
    "messages": {"engine": "anthropic"},
    "chat": {"engine": "openai"},
    "responses": {"engine": "openai", "openai_api": "responses"},
}


@pytest.fixture(params=_PROTOCOLS)
def via(request):
    """The settings of a model choice, for each protocol."""
    return {"model": "claude-sonnet-5-6", **_PROTOCOLS[request.param]}
