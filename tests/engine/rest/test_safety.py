import base64
from urllib.parse import parse_qsl

import pytest

from tests.api import reply
from transformers.problems import RunFailed
from transformers.rest import addresses
from transformers.rest.client import fetch
from transformers.running.run import run

from .calling import Web, connect, get, ids, post

NOT_PUBLIC = """127.0.0.1 127.9.9.9 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 224.0.0.1 192.0.0.8
    255.255.255.255 :: ::1 fe80::1 fe80::1%eth0 fc00::1 fec0::1 ff02::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::a00:1
    2002:7f00:1:: 2001::1 localhost"""


def test_the_address_rules():
    assert [each for each in NOT_PUBLIC.split() if addresses.is_public(each)] == []
    assert all(
        map(addresses.is_public, ["8.8.8.8", "172.32.0.1", "2606:4700::1", "::ffff:8.8.8.8", "64:ff9b::808:808"])
    )


@pytest.mark.parametrize("name", ["127.0.0.1", "localhost"])
def test_a_private_address_is_refused_until_its_host_is_allowed(kitchen, api, name):
    host = api.host.replace("127.0.0.1", name)
    document = kitchen.document("id\n1\n", post(api, server=f"http://{host}", on_error="reject"))
    with pytest.raises(RunFailed) as failed:
        run(document, Web(kitchen.folder, "other.test", f"{name}:1"))
    assert addresses.refused_host(failed.value.message) == host
    assert api.calls == []
    assert run(document, Web(kitchen.folder, host))[0].written == 1


def test_a_download_is_guarded_at_each_redirect(tmp_path, api, elsewhere):
    api.answer = lambda call: reply(status=302, Location=f"{elsewhere.url}/far")
    with pytest.raises(addresses.Refused) as refused:
        fetch(api.url, Web(tmp_path, api.host))
    assert (refused.value.host, elsewhere.calls) == (elsewhere.host, [])
    assert fetch(api.url, Web(tmp_path, "127.0.0.1")) == b'{"echo": "far"}'
    with pytest.raises(RunFailed, match="larger than allowed"):
        fetch(api.url, Web(tmp_path, "127.0.0.1"), limit=5)


def test_a_token_url_is_guarded(kitchen, api, elsewhere, monkeypatch):
    connect(monkeypatch, api, auth="oauth2", token_url=elsewhere.url, client_id="a", client_secret="b")
    with pytest.raises(RunFailed) as failed:
        run(kitchen.document("id\n1\n", get(api, connection="shop")), Web(kitchen.folder, api.host))
    assert (addresses.refused_host(failed.value.message), elsewhere.calls) == (elsewhere.host, [])


@pytest.mark.parametrize(
    ("fields", "sent"),
    [
        ({"auth": "bearer", "token": "s3cret"}, "Bearer s3cret"),
        ({"auth": "basic", "username": "me", "password": "s3cret"}, f"Basic {base64.b64encode(b'me:s3cret').decode()}"),
        ({"auth": "api_key", "key_name": "X-Key", "key": "s3cret"}, "s3cret"),
        ({"auth": "api_key", "key_name": "k", "key": "s3cret", "key_in": "query"}, "s3cret"),
    ],
)
def test_credentials_stay_with_their_server(kitchen, api, elsewhere, monkeypatch, fields, sent):
    def credentials(call):
        return call.headers.get("Authorization") or call.headers.get("X-Key") or call.query.get("k")

    connect(monkeypatch, api, **fields)
    api.answer = lambda call: reply(status=307, Location="/near" if call.last == "1" else f"{elsewhere.url}/far")
    assert kitchen.rows("id\n1\n", get(api, connection="shop", headers={"X-Own": "a"})) == [(1, "far")]
    assert [credentials(call) for call in api.calls + elsewhere.calls] == [sent, sent, None]
    assert "X-Own" not in elsewhere.calls[0].headers

    assert "redirects" in kitchen.failure(None, post(api, connection="shop"))
    assert "credentials are not sent" in kitchen.problems(None, get(elsewhere, connection="shop"))[0]
    assert len(elsewhere.calls) == 1

    api.answer = lambda call: reply(f"{credentials(call)} is wrong", 403)
    failure = kitchen.failure(None, get(api, connection="shop"))
    assert "• is wrong" in failure and sent not in failure


def test_oauth2_gets_one_token_and_renews_it(kitchen, api, elsewhere, monkeypatch):
    connect(monkeypatch, api, auth="oauth2", token_url=elsewhere.url, client_id="a", client_secret="b c", scope="read")
    elsewhere.answer = lambda call: {"access_token": f"token-{len(elsewhere.calls)}", "expires_in": "3600"}

    def answer(call):
        valid = "Bearer token-1" if len(api.calls) <= 20 else "Bearer token-2"
        return {"echo": "ok"} if call.headers["Authorization"] == valid else reply(status=401)

    api.answer = answer
    assert kitchen.rows(ids(50), post(api, connection="shop", retries=0)) == [(n, "ok") for n in range(50)]
    first, _second = elsewhere.calls
    assert parse_qsl(first.body.decode()) == [("grant_type", "client_credentials"), ("scope", "read")]
    assert first.headers["Authorization"] == f"Basic {base64.b64encode(b'a:b+c').decode()}"


def test_an_expired_token_is_not_sent(kitchen, api, elsewhere, monkeypatch):
    connect(monkeypatch, api, auth="oauth2", token_url=elsewhere.url, client_id="a", client_secret="b")
    elsewhere.answer = lambda call: {"access_token": f"token-{len(elsewhere.calls)}", "expires_in": 1e-9}
    kitchen.run(ids(2), get(api, connection="shop", concurrency=1))
    assert [call.headers["Authorization"] for call in api.calls] == ["Bearer token-1", "Bearer token-2"]


def test_a_refused_token_fails_the_run_once(kitchen, api, elsewhere, monkeypatch):
    fields = {"token_url": elsewhere.url, "client_id": "a", "client_secret": "s3cret", "client_auth": "body"}
    connect(monkeypatch, api, auth="oauth2", **fields)
    elsewhere.answer = lambda call: reply(call.body, 400)
    failure = kitchen.failure(ids(30), get(api, connection="shop", on_error="reject"))
    assert "no OAuth2 token" in failure and "client_id=a" in failure and "s3cret" not in failure
    assert (len(elsewhere.calls), api.calls) == (1, [])


@pytest.mark.parametrize(
    "address", ["postgres://me:s3cret@db/x", '{"url": "http://a.test", "auth": "bearer"}', "{s3cret"]
)
def test_a_faulty_connection_is_named_but_not_quoted(kitchen, api, monkeypatch, address):
    monkeypatch.setenv("STOCKPOT_CONNECTION_SHOP", address)
    (problem,) = kitchen.problems("id\n1\n", get(api, connection="shop"))
    assert "The connection “shop”" in problem and "s3cret" not in problem
