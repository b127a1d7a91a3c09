import pytest

from tests.api import serving
from transformers.rest import client


@pytest.fixture
def api():
    with serving() as server:
        yield server


@pytest.fixture
def elsewhere():
    with serving() as server:
        yield server


@pytest.fixture(autouse=True)
def kept(tmp_path, monkeypatch):
    """The folder of kept answers. Retries hardly wait."""
    monkeypatch.setenv("STOCKPOT_KEPT_ANSWERS", str(tmp_path / "kept"))
    monkeypatch.setattr(client, "FIRST_BACKOFF_SECONDS", 0.002)
    return tmp_path / "kept"
