"""What the tests of the REST step and source share."""

import json

from transformers.environment import Folder


def column(name, path, type="text", **more):
    return {"name": name, "type": type, "path": path, **more}


def get(api, **more):
    columns = [column("echo", "$.echo")]
    return {"type": "rest_api", "server": api.url, "path": "/items/${id}", "columns": columns} | more


def post(api, **more):
    return get(api, method="POST", body='{"id": ${id}}') | more


def ids(count):
    return "id\n" + "".join(f"{number}\n" for number in range(count))


def connect(monkeypatch, api, **fields):
    monkeypatch.setenv("STOCKPOT_CONNECTION_SHOP", json.dumps({"url": api.url, **fields}))


class Web(Folder):
    """A folder with the web's guard and its place for tested answers."""

    def __init__(self, root, *hosts):
        super().__init__(root)
        self.hosts = hosts
        self.tested_answers = root / "tested"

    def allowed_hosts(self):
        return self.hosts
