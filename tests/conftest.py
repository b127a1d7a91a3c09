import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from stockpot.languages.compiling import compile_changed
from tests.databases import pantry  # noqa: F401
from tests.kitchen import Kitchen
from tests.servers import mariadb_url, postgres_url  # noqa: F401

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=30, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_sessionstart():
    compile_changed(Path(__file__).parent.parent / "locale")


@pytest.fixture
def kitchen(tmp_path):
    return Kitchen(tmp_path)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """CI installs every browser and server, so a skip there means that something is broken."""
    report = yield
    if report.skipped and os.environ.get("STOCKPOT_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"Skipped, which CI does not allow: {report.longrepr}"
    return report
