"""The steps that work outside SQL, against plain Python that has no sandbox, retries or checks of types."""

import json
import sys
from typing import Any

from .case import Case, Settings
from .steps import step

_SCRIPTS = {
    "javascript": "sold = units + (lastRow ? lastRow.sold : 0);\n`${family_name.toUpperCase()}:${rowNumber}`",
    "python": "sold = units + (lastRow['sold'] if lastRow else 0)\nf'{family_name.upper()}:{rowNumber}'",
}
_SCRIPT_COLUMNS = [{"name": "sold", "type": "integer"}, {"name": "label", "type": "text", "result": True}]
_LOOP = """
import pyarrow
table, sold, totals, labels = db.sql("FROM given").to_arrow_table(), 0, [], []
for number, (units, name) in enumerate(zip(table["units"].to_pylist(), table["family_name"].to_pylist()), 1):
    sold += units
    totals.append(sold)
    labels.append(f"{name.upper()}:{number}")
made = table.append_column("sold", pyarrow.array(totals)).append_column("label", pyarrow.array(labels))
"""
_CSV_LOOP = """
import csv
with open(source, newline="", encoding="utf-8") as given, open(target, "w", newline="", encoding="utf-8") as made:
    rows, out, sold = csv.reader(given), csv.writer(made, lineterminator="\\n"), 0
    header = next(rows)
    units, name = header.index("units"), header.index("family_name")
    out.writerow([*header, "sold", "label"])
    for number, row in enumerate(rows, 1):
        sold += int(row[units])
        out.writerow([*row, sold, f"{row[name].upper()}:{number}"])
"""

_ECHO = "import json, sys; sys.stdout.write(json.dumps(json.load(sys.stdin)))"
_PIPE = f"""
import json, pyarrow, subprocess, sys
answers = []
for batch in db.sql("FROM given").to_arrow_reader(10_000):
    answer = subprocess.check_output([sys.executable, "-c", {_ECHO!r}], input=json.dumps(batch.to_pylist()).encode())
    answers.append(pyarrow.Table.from_pylist(json.loads(answer)))
made = pyarrow.concat_tables(answers)
"""
_PRINT = """
import os, pyarrow
with open(os.devnull, "w") as screen:
    for batch in db.sql("SELECT to_json(given) FROM given").to_arrow_reader(10_000):
        print("\\n".join(batch[0].to_pylist()), file=screen)
"""
_CALLS = """
import aiohttp, asyncio, pyarrow
table = db.sql("FROM given").to_arrow_table()
waiting, answers = enumerate(table["name"].to_pylist()), [None] * len(table)

async def call(client):
    for at, name in waiting:
        async with client.{call} as response:
            answers[at] = (await response.json())["product"]

async def main():
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as client:
        await asyncio.gather(*(call(client) for _ in range({in_flight})))

asyncio.run(main())
made = table.append_column("quoted", pyarrow.array(answers))
"""
_GET = {"path": "/products/${name}"}, "get(f'{api}/products/{name}')"
_POST = (
    {"method": "POST", "path": "/quotes", "body": '{"product": "${name}"}'},
    "post(f'{api}/quotes', json={'product': name})",
)

_WEEK = 'at:["2025-06-08" TO "2025-06-15"} AND _exists_:session'
_RULES: list[dict[str, Any]] = [
    {"selector": "code:>=400", "source": "code", "target": "failure.code"},
    {"selector": "code:>=400", "source": "log", "regex": r"in (\d+) ms", "target": "failure.ms", "tag": "count"},
    {"selector": "path:*find* AND verb:GET", "source": "path", "start": "for=", "end": "EOP", "target": "words"}
    | {"tag": "words"},
    {"follow": "words", "post_process": "urldecode"},
    {"follow": "count", "post_process": "number"},
    {"selector": _WEEK, "source": "account.mail", "target": "mail", "tag": "mail"},
    {"selector": _WEEK, "source": "session", "target": "secret", "output": False, "tag": "secret"},
    {"follow": "mail", "post_process": "lowercase", "tag": "small"},
    {"follow": "small", "validation": "email"},
    {"follow": "secret", "post_process": "base64decode", "tag": "plain"},
    {"follow": "plain", "post_process": "extraction", "regex": r"group=(\w+)", "target": "group"},
    {"selector": 'peer:"172.16.0.0/12"', "source": "verb", "target": "a", "output": False, "tag": "call"},
    {"selector": 'peer:"172.16.0.0/12"', "source": "path", "regex": "^[^?]+", "target": "b", "output": False}
    | {"tag": "call"},
    {"follow": "call", "post_process": "join", "delimiter": " ", "target": "call"},
    {"source": "key", "target": "key", "other_match_required": True},
    {"source": "account.land", "target": "land", "other_match_required": True},
]
_RULES_BY_HAND = r"""
import base64, json, pyarrow, re, socket, urllib.parse
found = []
for key, path, code, at, peer, verb, log, account, session in db.execute(
    'SELECT key, path, code, "at", peer, verb, log, account, session FROM given'
).fetchall():
    record = {}
    if code >= 400:
        record["failure"] = json.dumps({"code": code, "ms": int(re.search(r"in (\d+) ms", log)[1])}, separators=",:")
    if "find" in path and verb == "GET":
        record["words"] = urllib.parse.unquote(path.partition("for=")[2].partition("&")[0])
    if "2025-06-08" <= at < "2025-06-15" and session:
        if re.fullmatch(r"[^@]+@[^@]+\.\w+", mail := json.loads(account)["mail"].lower()):
            record["mail"] = json.dumps(mail)
        record["group"] = re.search(r"group=(\w+)", base64.b64decode(session).decode())[1]
    if int.from_bytes(socket.inet_aton(peer)) >> 20 == 0xAC1:
        record["call"] = f"{verb} {path.partition('?')[0]}"
    if record:
        found.append(record | {"key": key, "land": json.dumps(json.loads(account)["land"])})
names = ["failure", "words", "mail", "key", "land", "group", "call"]
made = pyarrow.Table.from_pylist(found, pyarrow.schema((name, pyarrow.string()) for name in names))
"""


def _rest(name: str, request: Settings, call: str, in_flight: int, rows: int) -> Case:
    """The API takes 20 ms for each answer. A preview sends nothing."""
    columns = [{"name": "quoted", "type": "text", "path": "$.product"}]
    settings = {"server": "{{api}}", "concurrency": in_flight, "columns": columns, **request}
    work, unanswered = _CALLS.format(call=call, in_flight=in_flight), "SELECT *, NULL AS quoted FROM given"
    return step(name, settings, "FROM made", work=work, preview_query=unanswered, data="products", rows=rows)


CASES = [
    *(
        step(
            f"script.{engine}{variant}",
            {"engine": engine, "code": code, "columns": _SCRIPT_COLUMNS},
            "FROM made",
            work=_LOOP,
            **more,
        )
        for engine, code in _SCRIPTS.items()
        for variant, more in (("", {}), (".csv", {"source": "csv", "target": "csv", "program": _CSV_LOOP}))
    ),
    step(
        "command",
        {"command": sys.executable, "args": ["-c", _ECHO]},
        "FROM made",
        work=_PIPE,
        data="products",
    ),
    step("delay", {"ms": 0}, "FROM given"),
    step("stdout", {}, "FROM given", work=_PRINT, preview_query="FROM given"),
    _rest("rest_api.post", *_POST, 64, 10_000),
    _rest("rest_api.get", *_GET, 256, 20_000),
    step(
        "rules",
        {"rules": "\n".join(map(json.dumps, _RULES)), "type_config": {"at": "date", "peer": "ip"}},
        "FROM made",
        work=_RULES_BY_HAND,
        data="events",
    ),
]
