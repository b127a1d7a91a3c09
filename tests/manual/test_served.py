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
ACCOUNT = """
from django.contrib.auth.models import Group, User
from pipelines.models.tokens import Token
Group.objects.create(name="analysts")
print(Token.issue(User.objects.create_user("cook"), "manual"))
"""
A_SECOND_PIPELINE_AND_THREE_REVISIONS = """
api pipelines/ -F file=@pipeline.yaml
for _ in 2 3; do
  api pipelines/1/tables/0/transformations/ -H "Content-Type: application/json" -d '{"settings": {"type": "noop"}}'
  api pipelines/1/revisions/ -X POST
done
"""


@runs("README", installed="stockpot serve")
@runs("api", session="api()", posts="post()", hook_with_values="/api/hooks/")
@runs("running", by_hand="/runs/\n", hook="/api/hooks/")
def test_serving_and_calling_the_api(kitchen, installed, session, posts, hook_with_values, by_hand, hook):
    program("curl")
    folder, port = kitchen.folder, str(free_port())

    def call(commands, **variables):
        """The answers. A refusal fails the test."""
        commands = f"{session.splitlines()[0]}\n{commands}"
        assert set(re.findall(r"https?://([^/]+)", commands)) == {"127.0.0.1:8000"}
        printed = shell(commands.replace(":8000", f":{port}"), folder, TOKEN=token, **variables)
        return [json.loads(line) for line in printed.splitlines() if line]

    kitchen.write(".curlrc", 'fail-with-body\nwrite-out = "\\n"\n')
    serve, run = installed.splitlines()
    with started(serve.replace("8000", port), folder) as server:
        shutil.copytree(ROOT / "examples/orders", folder / "examples/orders", ignore=shutil.ignore_patterns("out"))
        shell(run, folder)
        assert (folder / "examples/orders/out/large_orders.csv").exists()

        assert f":{port}/" in server.stdout.readline()
        in_django = 'python -m django shell --verbosity 0 --settings stockpot.settings --command "$CODE"'
        token = shell(in_django, folder, CODE=ACCOUNT, STOCKPOT_DATA=str(folder / "stockpot-data")).strip()
        kitchen.write("orders.csv", "total\n20\n70\n")
        ends = {"source": {"type": "csv", "path": "orders.csv"}, "target": {"type": "csv", "path": "out.csv"}}
        document = kitchen.document(None, keep("total >= $minimum"), parameters={"minimum": 50}, **ends)
        kitchen.write("pipeline.yaml", json.dumps(document))
        assert call(session)[-1]["status"] == "succeeded"
        assert (folder / "out.csv").read_text() == "total\n70\n"
        assert call(by_hand)[0]["parameters"] == {"minimum": "100"}

        call(A_SECOND_PIPELINE_AND_THREE_REVISIONS)
        [secret] = filter(None, (answer.get("secret") for answer in call(posts)))
        assert call(hook + hook_with_values, SECRET=secret) == [{"run": run, "status": "queued"} for run in (4, 5)]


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
