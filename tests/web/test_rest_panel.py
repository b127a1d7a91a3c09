import json
import os

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from pipelines.connecting import hosts
from pipelines.editing import drafts, revisions
from pipelines.environment import WebEnvironment
from pipelines.models import Connection, Run
from pipelines.models.connections import Host
from pipelines.running import recorder, runs
from tests.shop_api import DESCRIPTION, TOKEN, shop_api
from transformers.planning.plan import validate
from transformers.rest.connections import HttpConnection, parse

STEP = "tables/0/1/"
PANEL = f"{STEP}rest_api/"


@pytest.fixture(autouse=True)
def _no_heartbeat(monkeypatch):
    monkeypatch.setattr(recorder, "_BEAT_SECONDS", 60)  # its thread cannot write during the test's transaction


@pytest.fixture
def api():
    with shop_api() as started:
        yield started


@pytest.fixture
def allowed(api):
    Host.objects.create(name=api.host)
    return api


@pytest.fixture
def calling(make):
    def pipeline(**step):
        table = {"name": "t", "source": {"type": "csv", "path": "in.csv"}, "steps": [{"type": "rest_api", **step}]}
        rows = "product,price\n" + "".join(f"p{n},{n}.50\n" for n in range(5))
        return make(table | {"target": {"type": "csv", "path": "out.csv"}}, files={"in.csv": rows})

    return pipeline


@pytest.fixture
def described(calling, post):
    def pipeline(operation, text=DESCRIPTION, **step):
        made = calling(**step)
        post(made, f"{PANEL}describe/", {"file": SimpleUploadedFile("shop.yaml", text.encode())})
        assert post(made, f"{PANEL}operation/", {"operation": operation}).status_code == 200
        return made

    return pipeline


def step_of(pipeline):
    return drafts.document_of(pipeline)["tables"][0]["steps"][0]


def problems(pipeline, **changes):
    document = drafts.document_of(pipeline)
    document["tables"][0]["steps"][0] |= changes
    return [str(each.message) for each in validate(document, WebEnvironment(pipeline))]


def connect(owner, api):
    address = HttpConnection(f"{api.url}/v1", "bearer", TOKEN).to_address()
    Connection.objects.create(name="shop", kind="http", owner=owner, address=address)


def test_only_an_administrator_allows_a_host(client, admin_client, calling, post, api):
    pipeline, download = calling(), {"url": f"{api.url}/openapi.yaml"}
    assert "Ask an administrator" in post(pipeline, f"{PANEL}describe/", download).text
    assert post(pipeline, f"{PANEL}describe/", download | {"allow": api.host}).status_code == 422
    assert client.post("/hosts/", {"allow": api.host}).status_code == 403
    assert not hosts.allowed() and api.host not in client.get("/connections/").text

    assert "Asked for by owner" in admin_client.get("/connections/").text
    admin_client.post("/hosts/", {"allow": api.host})
    post(pipeline, f"{PANEL}describe/", download)
    assert step_of(pipeline)["description"] == download["url"]
    admin_client.post("/hosts/", {"remove": api.host})
    assert post(pipeline, f"{PANEL}describe/", download).status_code == 422


def test_a_remote_reference_is_guarded_too(calling, post, api):
    text = DESCRIPTION.replace('"#/components', f'"{api.url}/openapi.yaml#/components')
    pipeline = calling()

    def upload():
        return post(pipeline, f"{PANEL}describe/", {"file": SimpleUploadedFile("shop.yaml", text.encode())})

    assert "must allow this host" in upload().text
    Host.objects.create(name=api.host)
    upload()
    post(pipeline, f"{PANEL}operation/", {"operation": "GET /products/{product}"})
    assert "$.stock[*].count" in post(pipeline, f"{PANEL}fields/").text


@pytest.mark.parametrize(
    ("given", "message"), [("", "Enter the URL"), ("shop.yaml", "is not a URL"), ("{}/v1", "cannot be downloaded")]
)
def test_a_failed_download_says_why(calling, post, allowed, given, message):
    assert message in post(calling(), f"{PANEL}describe/", {"url": given.format(allowed.url)}).text


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ('{"product": "No. ${price}", "price": ${price}}', []),
        ('{"product": ${product}, "price": "${price}"}', ["“price” must be a number, not text."]),
        ('{"product": ${product}}', ["The body lacks “price”, which the API requires."]),
        (" ", ["The API requires a body."]),
    ],
)
def test_the_body_is_checked_against_the_description(described, api, body, expected):
    assert problems(described("POST /quotes", server=api.url), body=body) == expected


def test_a_required_parameter_can_come_from_the_form_or_the_connection(described, owner, api):
    pipeline = described("GET /products/{product}", server=api.url)
    assert problems(pipeline) == ["The API requires “currency”."]
    assert problems(pipeline, query={"currency": "EUR"}) == []
    address = HttpConnection(api.url, "api_key", key_name="currency", key="k", key_in="query").to_address()
    Connection.objects.create(name="keyed", kind="http", owner=owner, address=address)
    assert problems(pipeline, connection="keyed") == []


def test_the_form_joins_described_and_own_parameters(described, post, client):
    pipeline = described("GET /products/{product}")
    form = {"p.query.0.key": "currency", "p.query.0.value": "EUR", "s.query.0.key": "a", "s.query.0.value": "${price}"}
    post(pipeline, STEP, form | {"p.headers.0.key": "X-Trace", "mode": "single", "with_status": "on"})
    assert step_of(pipeline) == {
        "type": "rest_api",
        "description": "shop.yaml",
        "operation": "GET /products/{product}",
        "query": {"currency": "EUR", "a": "${price}"},
        "concurrency": 1,
        "status_column": "http_status",
    }
    post(pipeline, STEP, form | {"s.query.0.key": "currency"})
    assert "is listed twice" in client.get(pipeline.get_absolute_url() + STEP).text


def test_ticking_keeps_edits_and_another_operation_drops_what_it_lacks(described, post):
    edited, own = {"name": "Label", "path": "$.title"}, {"name": "deep", "path": "$..x"}
    pipeline = described("GET /products/{product}", columns=[edited, own], headers={"X-Shop": "1"})
    ticks = {"origin": "description", "field": ["$.title", "$.stock[*].count"]}
    for rows, type in (("", "json"), ("$.stock[*]", "integer")):
        post(pipeline, f"{PANEL}tick/", ticks | {"rows": rows})
        assert step_of(pipeline)["columns"] == [
            edited,
            own,
            {"name": "count", "type": type, "path": "$.stock[*].count"},
        ]
    post(pipeline, f"{PANEL}operation/", {"operation": "POST /quotes"})
    step = step_of(pipeline)
    assert (step["columns"], step["headers"], "rows" in step) == ([own], {"X-Shop": "1"}, False)


def test_a_description_is_only_text(described, post, client, api):
    text = DESCRIPTION.replace("Ask for a quote", "<img src=x>").replace("note: {", "note: {example: '${a} {{b}}', ")
    pipeline = described("POST /quotes", text, server=api.url)
    assert "<img src=x" not in client.get(pipeline.get_absolute_url() + STEP).text
    assert "&lt;img src=x" in post(pipeline, f"{PANEL}operations/").text
    assert "a}" in step_of(pipeline)["body"] and problems(pipeline) == []


@pytest.mark.parametrize("value", [7, "x", [1], {"a": [1]}, None, [{"path": 1}]])
def test_a_step_with_faulty_settings_still_opens(described, post, client, value):
    pipeline = described("GET /products/{product}")
    with drafts.editing(pipeline, pipeline.version) as document:
        keys = ["server", "path", "query", "headers", "path_parameters", "body", "columns", "rows", "connection"]
        document["tables"][0]["steps"][0] |= dict.fromkeys(keys, value)
    assert client.get(pipeline.get_absolute_url() + STEP).status_code == 200
    for action, data in (("test", {}), ("fields", {}), ("operation", {"operation": "POST /quotes"})):
        assert post(pipeline, f"{PANEL}{action}/", data).status_code == 200


def test_only_test_sends_and_it_masks_secrets(calling, post, client, owner, allowed):
    connect(owner, allowed)
    columns = [{"name": "signed", "path": "$.signed"}, {"name": "echo", "path": "$.quote.p"}]
    pipeline = calling(connection="shop", method="POST", path="/quotes", body='{"p": "${product}!"}', columns=columns)
    preview = f"{pipeline.get_absolute_url()}{STEP}preview/"
    assert "p0!" not in client.get(preview).text and allowed.calls == []
    tested = post(pipeline, f"{PANEL}test/").text
    assert sorted(json.loads(each)["p"] for each in allowed.calls) == ["p0!", "p1!", "p2!"]
    shown, fields = client.get(preview).text, post(pipeline, f"{PANEL}fields/").text
    assert "p0!" in tested and "p0!" in shown and "$.quote.p" in fields and len(allowed.calls) == 3
    assert TOKEN not in tested + shown + fields


def test_credentials_do_not_follow_an_edited_server(calling, post, owner, allowed):
    connect(owner, allowed)
    with shop_api() as other:
        Host.objects.create(name=other.host)
        assert "are not sent to" in post(calling(connection="shop", server=other.url), f"{PANEL}test/").text
        assert other.calls == []


def test_a_source_is_tested_too(make, post, client, allowed):
    pipeline = make({"name": "t", "source": {"type": "rest_api", "url": f"{allowed.url}/products/lid"}})
    source = f"{pipeline.get_absolute_url()}tables/0/source/"
    assert 'form="test"' in client.get(source).text
    post(pipeline, "tables/0/source/rest_api/test/")
    assert "Rye" in client.get(f"{source}preview/").text and len(allowed.calls) == 1


def test_an_api_connection_is_tested_and_keeps_only_its_own_fields(admin_client, api):
    form = {"name": "shop", "kind": "http", "url": f"{api.url}/v1", "auth": "bearer", "token": TOKEN, "key": "left"}
    page = admin_client.post("/connections/", form, follow=True).text
    assert f"Allow {api.host}" in page and TOKEN not in page
    assert parse("shop", Connection.objects.get().address) == HttpConnection(form["url"], "bearer", TOKEN)
    assert "answers." in admin_client.post("/connections/shop/test/", {"allow": api.host}, follow=True).text
    assert "HTTP 401" in admin_client.post("/connections/", form | {"token": "wrong"}, follow=True).text


@pytest.mark.parametrize(
    ("given", "faulty"),
    [
        ({"url": "ftp://127.0.0.1"}, {"url"}),
        ({"url": "http://me:secret@127.0.0.1"}, {"url"}),
        ({"auth": "bearer", "token": "a\nb"}, {"token"}),
        ({"auth": "basic", "user": "a:b"}, {"user"}),
        ({"auth": "api_key", "key_name": "a b"}, {"key_name", "key"}),
        ({"auth": "oauth2", "token_url": "token"}, {"token_url", "client_id", "client_secret"}),
    ],
)
def test_a_faulty_api_connection_is_not_stored(client, owner, api, given, faulty):
    form = client.post("/connections/", {"name": "shop", "kind": "http", "url": api.url} | given).context["form"]
    assert set(form.errors) == faulty


def test_a_retry_calls_only_for_missing_rows_and_a_new_run_for_all(calling, post, owner, allowed):
    pipeline = calling(server=allowed.url, path="/products/${product}", concurrency=1, status_column="status")
    revision = revisions.apply(pipeline, pipeline.version, owner)
    allowed.fails_at = "p3"
    runs.execute((failed := runs.start(revision, owner)).pk)
    answered = [each for each in allowed.calls if each != "/products/p3"]

    allowed.fails_at, allowed.calls = None, []
    first, second = (post(pipeline, f"runs/{failed.pk}/retry/").url for _click in range(2))
    runs.execute((retry := Run.objects.get(retry_of=failed)).pk)
    assert first == second == retry.get_absolute_url()
    assert len(answered) >= 3 and sorted(answered + allowed.calls) == [f"/products/p{n}" for n in range(5)]
    assert (retry.folder / "out.csv").read_text().count(",200\n") == 5 and not list(retry.kept_answers.glob("*"))

    post(pipeline, f"runs/{retry.pk}/retry/")
    assert Run.objects.count() == 2
    allowed.calls = []
    runs.execute(runs.start(revision, owner).pk)
    assert len(allowed.calls) == 5


def test_answers_that_nobody_retries_expire(calling, post, client, owner, allowed):
    pipeline = calling(server=allowed.url, path="/products/${product}")
    allowed.fails_at = "p3"
    runs.execute((failed := runs.start(revisions.apply(pipeline, pipeline.version, owner), owner)).pk)
    assert "answers so far are kept" in client.get(failed.get_absolute_url()).text
    for file in failed.kept_answers.iterdir():
        os.utime(file, (0, 0))
    runs.execute(runs.start(failed.revision, owner).pk)
    assert not list(failed.kept_answers.glob("*"))
    assert "answers so far are kept" not in client.get(failed.get_absolute_url()).text


def test_a_newer_revision_can_take_over_the_answers(calling, post, owner, allowed):
    columns = [{"name": "title", "type": "integer", "path": "$.title"}]
    pipeline = calling(server=allowed.url, path="/products/${product}", columns=columns)
    runs.execute((failed := runs.start(revisions.apply(pipeline, pipeline.version, owner), owner)).pk)
    with drafts.editing(pipeline, pipeline.version) as document:
        document["tables"][0]["steps"][0]["columns"][0]["type"] = "text"
    revisions.apply(pipeline, pipeline.version, owner)
    post(pipeline, f"runs/{failed.pk}/retry/", {"latest": "1"})
    runs.execute((retry := Run.objects.get(retry_of=failed)).pk)
    assert "p4,4.50,P4" in (retry.folder / "out.csv").read_text() and len(allowed.calls) == 5


def test_a_table_can_start_from_an_api(make, post, client):
    pipeline = make()
    assert 'name="s.url"' in client.get(post(pipeline, "from-api/").url).text
    assert drafts.document_of(pipeline)["tables"][0]["source"] == {"type": "rest_api"}
