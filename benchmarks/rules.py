"""A rule file over web events, against a plain Python copy of the same NDJSON file."""

import json
from pathlib import Path
from typing import Any

import duckdb

from .harness import compare, pipeline, python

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


def _write_events(file: Path, rows: int, *, mixed: bool) -> None:
    """If `mixed`, every third path is a list and every third code is text."""
    path = "CASE WHEN hash(n, 1) % 4 = 0 THEN '/find?for=oak%20table%20' || n || '&from=1' ELSE '/item/' || n END"
    code = "CASE WHEN hash(n, 2) % 6 = 0 THEN 404 ELSE 200 END"
    if mixed:
        path = f"CASE WHEN n % 3 = 0 THEN to_json([{path}, '/home']) ELSE to_json({path}) END"
        code = f"CASE WHEN n % 3 = 1 THEN to_json(({code})::VARCHAR) ELSE to_json({code}) END"
    duckdb.execute(f"""
        COPY (SELECT 'event-' || n AS key, {path} AS path, {code} AS code,
                strftime(TIMESTAMP '2025-06-01' + to_seconds(hash(n) % 2592000), '%Y-%m-%dT%H:%M:%S.000Z') AS "at",
                ['172.20.', '198.51.', '203.0.', '192.0.', '10.1.', '10.2.'][1 + n % 6] || n % 251 || '.7' AS peer,
                CASE WHEN n % 5 = 0 THEN 'POST' ELSE 'GET' END AS verb, 'www.example.org' AS site,
                'Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/' || n % 30 AS browser,
                'answered by node ' || n % 9 || ' in ' || n % 700 || ' ms' AS log, n % 90000 AS size,
                {{'land': 'SE', 'town': 'Malmö', 'mail': 'User' || n || '@Example.org'}} AS account,
                CASE WHEN n % 10 < 7 THEN to_base64(encode('user=' || n || ';group=staff')) END AS session
              FROM range({rows}) AS numbers(n)) TO '{file}' (FORMAT json)""")


def measure(folder: Path, scale: float) -> None:
    rows, source = int(500_000 * scale), folder / "events.ndjson"
    copy = python(
        "import json\n"
        f"with open({str(source)!r}) as given, open({str(folder / 'copy.ndjson')!r}, 'w') as made:\n"
        "    for line in given: made.write(json.dumps(json.loads(line)) + '\\n')"
    )
    step = {"type": "rules", "rules": "\n".join(map(json.dumps, _RULES)), "type_config": {"at": "date", "peer": "ip"}}
    table: dict[str, Any] = {"name": "result", "source": {"type": "ndjson", "path": source.name}, "steps": [step]}
    table["target"] = {"type": "ndjson", "path": "out.ndjson"}
    for name, mixed in (("one type in each field", False), ("lists and mixed types", True)):
        _write_events(source, rows, mixed=mixed)
        compare(f"rules, {rows:,} events, {name}", pipeline(folder, [table]), copy)
