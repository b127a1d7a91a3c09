import os
import subprocess
import sys

import pytest

from pipelines.editing import revisions
from pipelines.models import Run
from pipelines.running import attempts, runs, supervision


def command(tmp_path, *arguments, **variables):
    variables |= {"STOCKPOT_DATA": str(tmp_path), "DJANGO_SETTINGS_MODULE": "stockpot.settings"}
    options = {"capture_output": True, "text": True, "timeout": 60, "env": os.environ | variables}
    return subprocess.run([sys.executable, "-m", *arguments], check=False, **options)


def test_the_deployment_check_is_clean_behind_tls(tmp_path):
    checked = command(tmp_path, "django", "check", "--deploy", STOCKPOT_TLS="1", STOCKPOT_HOSTS="stockpot.example.org")
    assert "no issues (0 silenced)" in checked.stdout, checked.stderr


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("STOCKPOT_DATABASE_URL", "mysql://me:hunter2@db/x"),
        ("STOCKPOT_REDIS_URL", "redis://:hunter2@queue:port"),
        ("STOCKPOT_HOSTS", "https://stockpot.example.org"),
        ("STOCKPOT_RUN_SECONDS", "1h"),
    ],
)
def test_a_wrong_variable_is_named_without_its_password(tmp_path, name, value):
    refused = command(tmp_path, "stockpot", "worker", **{name: value})
    assert refused.returncode == 2 and refused.stderr.startswith(name) and "hunter2" not in refused.stderr


def test_health_needs_no_account_and_tells_what_is_missing(client, settings, tmp_path):
    assert client.get("/health/").json().items() >= {"status": "degraded", "workers": False}.items()
    supervision.Supervisor("here", 1)
    assert client.get("/health/").json()["status"] == "ok"
    settings.DATA = tmp_path / "not" / "mounted"
    assert client.get("/health/").status_code == 503


def test_a_run_that_loses_every_worker_fails_in_the_end(pipeline):
    run = runs.start(revisions.apply(pipeline, pipeline.version, pipeline.owner), pipeline.owner)
    for status in ("queued", "queued", "failed"):
        attempt = attempts.claim_run(run.pk)
        supervision.rescue()
        attempts.finish(attempt, "succeeded", [], [])  # too late
        assert Run.objects.get().status == status
    assert "3 workers in turn" in str(runs.errors_of(Run.objects.get())[0])
