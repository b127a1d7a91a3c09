import re
from decimal import Decimal

import pytest
from django.test import Client
from django.utils import timezone

from pipelines.api import urls
from pipelines.models.tokens import Token
from pipelines.running import runs
from tests.kitchen import calc
from tests.web.test_every_url import routes
from transformers.document import from_json, to_json

FILE = {
    "format": 1,
    "name": "Prices",
    "parameters": {"rate": Decimal("1.10000000000000000001")},
    "tables": [{"name": "t", "source": {"type": "csv", "path": "in.csv"}, "target": {"type": "csv", "path": "o.csv"}}],
}


class Api:
    def __init__(self, user):
        self.client = Client(enforce_csrf_checks=True, headers={"Authorization": f"Bearer {Token.issue(user, 'test')}"})

    def __call__(self, method, path, body="", status=200, **headers):
        data = body if isinstance(body, str) else to_json(body)
        response = self.client.generic(method, f"/api/{path}", data, "application/json", headers=headers)
        assert response.status_code == status, response.getvalue()
        return from_json(response.text) if response.get("Content-Type") == "application/json" else response.getvalue()


@pytest.fixture
def api(owner):
    return Api(owner)


def test_from_a_file_to_a_downloaded_result(api):
    made = api("POST", "pipelines/", FILE, 201)
    assert made["document"]["parameters"] == FILE["parameters"]
    at = f"pipelines/{made['id']}/"
    assert api("POST", at + "validate/")["problems"][0]["part"] == "source"
    api("POST", at + "uploads/?name=in.csv", "a\n1\n2\n", 201)
    api("POST", at + "tables/0/transformations/", {"settings": calc("b", "a * $rate")}, 201)
    preview = api("GET", at + "tables/0/preview/?offset=1")
    assert (preview["rows"], preview["columns"][1]["type"]) == ([["2", "2.20000000000000000002"]], "decimal")
    assert "Apply" in api("POST", at + "runs/", {}, 422)["detail"]
    assert api("POST", at + "revisions/")["number"] == 1
    assert "wait" in api("POST", at + "runs/?wait=21", {}, 400)["fields"] and not api("GET", at + "runs/")["results"]
    run = api("POST", at + "runs/", {}, 201)["id"]
    runs.execute(run)
    ended = api("GET", at + f"runs/{run}/?wait=1")
    assert (ended["status"], ended["files"], ended["tables"][0]["written"]) == ("succeeded", ["o.csv"], 2)
    assert api("GET", at + f"runs/{run}/files/o.csv").startswith(b"a,b\n1,1.10000000000000000001\n")
    assert api("POST", at + f"runs/{api('POST', at + 'runs/', {}, 201)['id']}/cancel/")["status"] == "cancelled"
    assert b"a * $rate" in api("GET", at + "export/")


def test_later_steps_and_tables_follow_a_rename(api, pipeline):
    at = f"pipelines/{pipeline.pk}/tables/"
    api("POST", at + "0/transformations/", {"settings": calc("c", "b + 1")}, 201)
    api("PUT", at + "0/transformations/0/", calc("z", "a + 1"))
    assert api("GET", at + "0/transformations/1/")["formula"] == "z + 1"
    api("POST", at, {"name": "u", "source": {"type": "table", "table": "t"}}, 201)
    api("PUT", at + "0/", api("GET", at + "0/") | {"name": "first"})
    assert api("GET", at + "1/")["source"]["table"] == "first"


def test_a_stale_or_misshapen_change_changes_nothing(api, pipeline):
    at = f"pipelines/{pipeline.pk}/"
    before = api("GET", at)
    api("DELETE", at + "tables/0/", status=409, **{"X-Version": "99"})
    assert "stepz" in api("PUT", at + "tables/0/", {"name": "t", "stepz": []}, 422)["detail"]
    api("PUT", at, "[1]", 422)
    assert "settings" in api("POST", at + "tables/0/transformations/", {}, 400)["fields"]
    assert api("GET", at) == before


def test_an_invalid_draft_is_not_applied_or_previewed(api, pipeline):
    at = f"pipelines/{pipeline.pk}/"
    api("PUT", at + "tables/0/transformations/0/", calc("b", "nothing + 1"))
    [problem] = api("POST", at + "revisions/", status=422)["problems"]
    assert (problem["step"], problem["setting"]) == (0, ["formula"])
    api("GET", at + "tables/0/preview/", status=422)
    assert api("GET", at + "tables/0/preview/?after=0")["rows"] == [["1"]]


def test_no_route_serves_strangers_or_visitors(pipeline, stranger):
    theirs = Api(stranger)
    for route in routes(urls.urlpatterns, "/api/"):
        url = re.sub(r"<.*?>", "0", route.replace("<int:pipeline>", str(pipeline.pk)))
        for method in ("GET", "POST", "PUT", "DELETE"):
            if "hooks" in route:  # which only their own secret opens
                statuses = {each.generic(method, url).status_code for each in (Client(), theirs.client)}
                assert statuses == {401 if method == "POST" else 405}
                continue
            assert Client().generic(method, url).status_code in (302, 401)
            assert "<" not in route or theirs.client.generic(method, url).status_code in (404, 405)
    assert theirs("GET", "pipelines/")["results"] == []


def test_a_token_is_shown_once_and_can_be_revoked(client, owner):
    secret = client.post("/account/tokens/", {"name": "nightly"}).context["secret"]
    program = Client(headers={"Authorization": f"Bearer {secret}"})
    assert program.get("/api/pipelines/").status_code == 200
    assert secret not in client.get("/account/tokens/").text + str(Token.objects.values())
    client.post(f"/account/tokens/{Token.objects.get().pk}/revoke/")
    assert program.get("/api/pipelines/").status_code == 401


def test_the_description_and_the_catalogue(api, client):
    assert "/api/pipelines/{pipeline}/runs/" in client.get("/api/openapi.json").json()["paths"]
    entries = {(each["group"], each["type"]): each for each in api("GET", "catalogue/")}
    assert "condition" in entries["steps", "filter"]["schema"]["properties"]


def test_the_reference_page_can_import_with_the_session(owner):
    browser = Client(enforce_csrf_checks=True)
    browser.force_login(owner)
    token = str(browser.get("/api/").context["csrf_token"])
    for headers, status in (({}, 403), ({"X-CSRFToken": token}, 201)):
        assert browser.post("/api/pipelines/", to_json(FILE), "application/json", headers=headers).status_code == status


def test_triggers_are_added_paused_and_deleted(api, pipeline, make, stranger):
    at = f"pipelines/{pipeline.pk}/"
    api("POST", at + "revisions/")
    schedule = api("POST", at + "triggers/", {"kind": "schedule", "cron": "@daily", "zone": "Asia/Tokyo"}, 201)
    assert (schedule["cron"], schedule["due"][10:], "secret" in schedule) == ("0 0 * * *", "T15:00:00Z", False)
    assert not api("PUT", f"{at}triggers/{schedule['id']}/", schedule | {"enabled": False})["enabled"]
    assert "field 2" in api("POST", at + "triggers/", {"kind": "schedule", "cron": "0 25 * * *"}, 422)["detail"]
    api("POST", at + "triggers/", {"kind": "pipeline", "upstream": make(user=stranger).pk}, 422)
    api("DELETE", f"{at}triggers/{schedule['id']}/", status=204)

    hook = api("POST", at + "triggers/", {"kind": "webhook"}, 201)
    called = Client().post(f"/api/hooks/{hook['id']}/", headers={"Authorization": f"Bearer {hook.pop('secret')}"})
    assert called.status_code == 202 and api("GET", at + "triggers/") == [hook]


def test_a_share_gives_and_takes_a_right(api, pipeline, stranger):
    at, theirs = f"pipelines/{pipeline.pk}/", Api(stranger)
    api("POST", at + "shares/", {"user": "nobody", "right": "view"}, 422)
    share = api("POST", at + "shares/", {"user": "stranger", "right": "view"}, 201)
    assert api("GET", at + "shares/")["results"] == [
        {"id": share["id"], "user": "stranger", "group": None, "right": "view"}
    ]
    theirs("GET", at)
    api("DELETE", f"{at}shares/{share['id']}/", status=204)
    theirs("GET", at, status=404)


def test_a_cancelled_run_is_retried_once_and_a_watermark_is_reset(api, pipeline):
    at = f"pipelines/{pipeline.pk}/"
    api("POST", at + "revisions/")
    run = f"{at}runs/{api('POST', at + 'runs/', {}, 201)['id']}/"
    api("POST", run + "retry/", status=422)
    api("POST", run + "cancel/")
    assert api("POST", run + "retry/", status=201) == api("POST", run + "retry/", status=201)

    pipeline.watermarks.create(key="k", label="orders", value=Decimal("1.50"), moved=timezone.now())
    [mark] = api("GET", at + "watermarks/")["results"]
    api("DELETE", f"{at}watermarks/{mark['id']}/", status=204)
    assert mark["value"] == "1.50" and pipeline.watermarks.get().value is None


def test_a_null_character_in_a_name_is_refused(api, pipeline):
    assert "null character" in api("POST", "pipelines/", FILE | {"name": "a\0"}, 422)["detail"]
    assert "null character" in api("POST", f"pipelines/{pipeline.pk}/tables/", {"name": "a\0"}, 422)["detail"]


@pytest.mark.parametrize("type", ["application/octet-stream", "application/json"])
def test_a_signed_in_browser_can_upload_as_the_reference_does(owner, pipeline, type):
    (browser := Client(enforce_csrf_checks=True)).force_login(owner)
    browser.get("/")
    headers = {"X-CSRFToken": browser.cookies["stockpot_csrf"].value}
    assert (
        browser.post(f"/api/pipelines/{pipeline.pk}/uploads/?name=a.json", "[1]", type, headers=headers).status_code
        == 201
    )
    assert pipeline.uploads.get(name="a.json").path.read_text() == "[1]"
