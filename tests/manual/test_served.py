"""The manual's commands that start a server or call one. Each address in them is replaced by one of the test's own."""

import json
import re
import shutil
from pathlib import Path

import pytest

from pipelines.automation import notices
from pipelines.editing import drafts
from pipelines.models import Run
from pipelines.models.connections import Host
from tests.kitchen import keep
from tests.manual.blocks import runs
from tests.manual.terminal import shell, started
from tests.servers import free_port, program

ROOT = Path(__file__).parents[2]
TOKEN = """
from django.contrib.auth.models import User
from pipelines.models.tokens import Token
print(Token.issue(User.objects.create_user("cook"), "manual"))
"""
WEBHOOK = """
from pipelines.automation import triggers
from pipelines.models import Pipeline
from pipelines.models.triggers import Trigger
pipeline = Pipeline.objects.get()
trigger = Trigger(pk=3, pipeline=pipeline, kind="webhook")
print(triggers.new_secret(trigger))
triggers.save(trigger, pipeline.owner)
"""


@runs("README", installed="stockpot serve")
@runs("api", session="api()")
@runs("running", by_hand="/runs/\n", webhook="/api/hooks/")
def test_serving_and_calling_the_api(kitchen, installed, session, by_hand, webhook):
    program("curl")
    folder, port = kitchen.folder, str(free_port())

    def call(commands, **variables):
        assert set(re.findall(r"https?://([^/]+)", commands)) == {"127.0.0.1:8000"}
        return shell(commands.replace(":8000", f":{port}"), folder, **variables)

    def in_django(code):
        command = 'python -m django shell --verbosity 0 --settings stockpot.settings --command "$CODE"'
        return shell(command, folder, CODE=code, STOCKPOT_DATA=str(folder / "stockpot-data")).strip()

    serve, run = installed.splitlines()
    with started(serve.replace("8000", port), folder) as server:
        shutil.copytree(ROOT / "examples/orders", folder / "examples/orders", ignore=shutil.ignore_patterns("out"))
        shell(run, folder)
        assert (folder / "examples/orders/out/large_orders.csv").exists()

        assert f":{port}/" in server.stdout.readline()
        kitchen.write("orders.csv", "total\n20\n70\n")
        ends = {"source": {"type": "csv", "path": "orders.csv"}, "target": {"type": "csv", "path": "out.csv"}}
        document = kitchen.document(None, keep("total >= $minimum"), parameters={"minimum": 50}, **ends)
        kitchen.write("pipeline.yaml", json.dumps(document))
        token = in_django(TOKEN)
        assert "succeeded" in call(session, TOKEN=token)
        assert (folder / "out.csv").read_text() == "total\n70\n"
        assert json.loads(call(by_hand, TOKEN=token))["parameters"] == {"minimum": "100"}
        assert json.loads(call(webhook, SECRET=in_django(WEBHOOK))) == {"run": 3, "status": "queued"}


@pytest.mark.django_db
@runs("running", notice='"event"')
def test_a_failure_notice(api, settings, django_user_model, notice):
    settings.SITE_URL = "https://stockpot.example.com"
    Host.objects.create(name=api.host)
    user = django_user_model.objects.create_user("cook")
    pipeline = drafts.create(user, {"name": "Orders", "tables": []})
    run = Run.objects.create(pk=41, revision=pipeline.revisions.create(number=1, document={}), status="failed")
    assert notices.send(notices.add_recipient(pipeline, user, api.url), run) is None
    shown = notice.replace('"id": 1', f'"id": {pipeline.pk}').replace("/1/", f"/{pipeline.pk}/")
    assert api.calls[0].json == json.loads(shown) | {"errors": []}
