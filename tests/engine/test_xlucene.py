import json
from datetime import UTC, datetime, timedelta, timezone

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from transformers.problems import Invalid
from transformers.rules.records import Records
from transformers.rules.tables import TableRecords
from transformers.rules.xlucene.comparisons import Scope
from transformers.rules.xlucene.query import Query
from transformers.types import TEXT, Column

SQUARE = {"type": "Polygon", "coordinates": [[[0, 0], [10, 0], [10, 10], [0, 10], [0, 0]]]}
SCOPE = Scope(
    {"at": "date", "ip": "ip", "net": "ip_range", "n": "integer", "s": "string", "b": "boolean"},
    {"few": [1, "x", "/y+/"], "star": "a*", "@user.id": 7, "square": SQUARE},
    datetime(2024, 3, 31, 15, 30, tzinfo=UTC),
)
quick = settings(max_examples=150, derandomize=True, deadline=None)


@pytest.mark.parametrize(
    ("query", "passing", "failing"),
    [
        ("f:200", [200, 200.0, [1, 200]], ["200", None, [[200]]]),
        ("f:1", [1], [True]),
        ("f:007", ["007"], [7]),
        ("f:-5", ["-5"], [-5]),
        ("f:9007199254740993", [9007199254740993], [9007199254740992]),
        (r'f:"a\"*\n"', ['a"*\n'], ['a"b\n']),
        ("f : a:b@c.d", ["a:b@c.d"], ["a"]),
        ("f:ORDER", ["ORDER"], ["order"]),
        ("f:a*b?", ["abc", "a--b."], ["ab", "ab ", "a\nbc", 1]),
        ("f:*", ["", "a"], [1, None]),
        (r"f:/\d+/", [12, "12"], ["١٢", "12\n", None]),
        ("f:/a|b/", ["ax", "xb"], ["xa"]),
        ("f:[1 TO 5}", [1, "4", True, [0, 3]], [5, [0, 9], "x", {}]),
        ("f:(>1 AND <5)", [2, [0, 9]], [1]),
        ("f:{a TO c]", ["b", "c"], ["a", "ca", 1]),
        ("f:(NOT x)", ["y", None], ["x"]),
        ("f:1 f:2 OR f:3", [1, 2, 3], [4]),
        ("f:>0 NOT f:2", [1], [0, 2]),
        ("f:1 !f:>0", [1, 0], [2]),
        ("f:1 OR f:>1 AND f:<3", [1, 2], [3]),
        ("_exists_:f", ["", 0, False, {}], [None, [], [None]]),
        ("word", ["word"], [["word"], {"a": "word"}]),
        ("f.*:1", [{"a": 1}], [{"a": [1]}, [1], {"a": {"b": 1}}]),
        ("f.1.a:1", [[0, {"a": 1}]], [[{"a": 1}]]),
        ("f:$few", [1, "x", "yy"], ["1"]),
        ("f:$star", ["a*"], ["ab"]),
        ("f:@user.id", [7], [8]),
        ("f:$unknown", [], [None, ""]),
        ('f:"/x/"', ["/x/"], ["x"]),
        ('n:"-5.9"', [-5], [-6]),
        ("s:1.50", ["1.50"], [1.5]),
        ("b:yes", [True], ["yes"]),
        ("at:2024-01-01", ["2024-01-01T01:00:00+01:00", 1704067200000, "Sun Dec 31 2023 17:00:00 GMT-0700"], ["x"]),
        ("at:<2024-01-01", ["2023-12-31T23:59:59.999Z", "Dec 1, 2023 10:00 EST"], ["2024-01-01", "2023-13-01", "5"]),
        ('at:"now-1M/d"', ["2024-02-29"], ["2024-03-01"]),
        ('at:"2024-04-30||+1M-2h"', ["2024-05-29T22:00:00Z"], ["2024-05-30"]),
        ('ip:"10.0.0.0/8"', ["10.255.0.1", "10.1.0.0/16"], ["11.0.0.0", "::10.0.0.1", "010.0.0.1", "10.0.0.0/7", 1]),
        ("ip:fe80::1", ["FE80:0::1", "fe80::/10"], ["x"]),
        ("ip:{10.0.0.1 TO 10.0.0.3]", ["10.0.0.3"], ["10.0.0.1"]),
        ("net:10.0.0.1", ["10.0.0.0/30"], ["10.0.0.4/30"]),
        ('f:geoDistance(point:"48.85,2.35", distance:40km)', ["48.8,2.1", [2.1, 48.8], "u09tv"], ["49.3,2.35", "?"]),
        ('f:geoBox(top_left:"53,-2" bottom_right:"47,3")', [{"lat": 50, "lon": 0}, ["0,0", "50,1"]], ["46,0"]),
        ('f:geoPolygon(points:["50,0", "50,6", "44,6"])', ["49,5"], ["45,1", {"type": "Polygon", "coordinates": [1]}]),
        ("f:geoPolygon(points:$square relation:disjoint)", ["20,20"], ["5,5", None]),
        ('f:geoContainsPoint(point:"5,5")', [SQUARE], ["6,6"]),
    ],
)
def test_a_query_passes_and_fails_values(query, passing, failing):
    name = next((name for name in SCOPE.types if query.startswith(f"{name}:")), "f")
    matches = Query(query, SCOPE).matches
    assert [matches({name: value}) for value in passing + failing] == [True] * len(passing) + [False] * len(failing)


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("a:1 b:2 c:3", "Put AND or OR"),
        ("a:1 b:2 AND c:3", "Put AND or OR"),
        ("a:(1 OR", "cannot be read from “OR”"),
        ("a:[1 TO 2", "ends too early"),
        ("a:> 1", "cannot be read"),
        ("n:many", "“many” does not fit “n”"),
        ("at:soon", "does not fit"),
        ("ip:$unknown", "has no value"),
        ("b:[0 TO 1]", "no ranges"),
        ("a:/(/", "regular expression is not valid"),
        ("a:geoBx(a:1)", "Did you mean “geoBox”"),
        ('a:geoDistance(point:"1,1")', "needs the argument “distance”"),
        ("(" * 3000 + "a" + ")" * 3000, "nested at most"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_query_is_refused(query, message):
    with pytest.raises(Invalid, match=message):
        Query(query, SCOPE)


@quick
@given(st.lists(st.sampled_from([*'a1*?:()[]{}"/\\!<> $', " AND ", " TO ", "NOT ", "at:", "ip:", "n:", "geoBox("])))
def test_any_text_is_a_query_or_is_refused(pieces):
    try:
        query = Query("".join(pieces), SCOPE)
    except Invalid as error:
        assert error.problems
    else:
        assert query.matches({"a": [1, "a"], "at": {}, "ip": 5, "n": "1"}) in (True, False)


_MOMENTS = st.builds(
    lambda moment, minutes, end: moment.replace(tzinfo=timezone(timedelta(minutes=minutes))).isoformat()[:end],
    st.datetimes(datetime(2024, 3, 7), datetime(2024, 3, 15)),
    st.sampled_from([0, 1400, -1400]),
    st.sampled_from([10, 19, None]),
).map(lambda text: text.replace("+00:00", "Z"))
_ADDRESSES = st.from_regex(r"(9|10)\.(0|1|2|3|01)\.(0|255|256)\.(1|01)(/8|/24)?", fullmatch=True)


@quick
@given(st.lists(st.none() | st.text("ab \n😀", max_size=4) | _MOMENTS | _ADDRESSES, max_size=12))
def test_sieving_a_column_picks_what_testing_each_value_picks(values):
    queries = ["s:a*b", "s:*a?", "s:ab", 's:""', "_exists_:s", "at:[2024-03-09T12:00:00Z TO 2024-03-13}"]
    queries += ["ip:[10.0.255.0 TO 10.2.0.0]", "ip:10.1.0.1"]
    names, rows = ["s", "at", "ip"], range(len(values))
    batch = pa.record_batch([pa.array(values, pa.string())] * 3, names)
    table = TableRecords(batch, [Column(name, TEXT, "") for name in names])
    records = Records([dict.fromkeys(names, value) for value in values])
    for query in (Query(text, SCOPE) for text in queries):
        assert query.pick(table, rows) == query.pick(records, rows), json.dumps(query.text)
