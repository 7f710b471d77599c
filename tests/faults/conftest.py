import pytest


@pytest.fixture(autouse=True)
def no_certificates(monkeypatch, tmp_path):
    """Loopback needs none, and every HTTP client would parse the machine's."""
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path))
