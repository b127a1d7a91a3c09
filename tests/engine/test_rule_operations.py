import importlib
import json
import re
from pathlib import Path
from urllib.parse import unquote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.kitchen import calc
from transformers.problems import Invalid
from transformers.rules import operations
from transformers.rules.engine import Engine
from transformers.rules.jexl import Expression
from transformers.rules.operations.text import url_decoded
from transformers.rules.patterns import Pattern
from transformers.rules.values import MISSING, dumps, loads

FAILS = object()
quick = settings(max_examples=200, derandomize=True, deadline=None)


def engine(name, options):
    rule = json.dumps({"follow": "t", "validation": name, **options})
    return Engine.load('{"source": "v", "target": "v", "tag": "t"}\n' + rule)


@pytest.mark.parametrize(
    ("name", "options", "value", "result"),
    [
        ("uppercase", {}, ["straße", 1], ["STRASSE"]),
        ("urldecode", {}, ["a+b%20=%C3%A9", "%E0%A4", "5%"], ["a+b =é"]),
        ("urlencode", {}, "a b/é!~", "a%20b%2F%C3%A9!~"),
        ("base64decode", {}, ["c G9-0", "cG90=x", "/w"], ["po~", "pot", "\ufffd"]),
        ("hexdecode", {}, "6F6b6zz", "ok"),
        ("sha1encode", {}, "", "da39a3ee5e6b4b0d3255bfef95601890afd80709"),
        ("jsonparse", {}, ['{"a": 1}', "{", 2], [{"a": 1}, 2]),
        ("dedup", {}, [1, "1", True, 1, {}, {}], [1, "1", True, {}, {}]),
        ("number", {}, [" 1e3 ", "", "0x10", "1.5", "12px", "1,200", True, "١"], [1000, 0, 16, 1.5]),
        ("boolean", {}, ["1", 0, "yes"], [True, False]),
        ("string", {"length": 4}, [True, {"a": 1}, 1234, 1.5], ["true", "1234"]),
        ("email", {}, ["see A@b.org", "a@b", "@b.org"], ["see A@b.org"]),
        ("email", {"output": False}, ["a@b.org", "x"], ["x"]),
        ("url", {}, [" mailto:x ", "http://a b", "example.org"], ["mailto:x"]),
        ("ip", {}, ["::1", "1.2.3.04", "1.2.3.0/24"], ["::1"]),
        ("macaddress", {}, "AA:bb:00:11:22:33", "aabb00112233"),
        ("isdn", {}, ["44 20 7946 0958", "12"], ["442079460958"]),
        ("geolocation", {}, [{"lat": 0, "lon": 5}, {"lat": 91, "lon": 5}, "1,2"], [{"lat": 0, "lon": 5}, "1,2"]),
        ("alpha", {"value": "de-DE"}, ["Größe", "é", "a1"], ["Größe"]),
        ("postalcode", {"value": "NL"}, ["1012 AB", "1012"], ["1012 AB"]),
        ("identitycard", {"value": "ES"}, ["12345678Z", "12345678A"], ["12345678Z"]),
        ("creditcard", {}, ["4111 1111 1111 1111", "4111111111111112"], ["4111 1111 1111 1111"]),
        ("currency", {}, ["-$1,000.50", "1.5", "$"], ["-$1,000.50"]),
        ("int", {"min": 2}, ["1", "2", 3, "2.0"], ["2"]),
        ("isin", {}, ["US0378331005", "US0378331006"], ["US0378331005"]),
        ("fqdn", {}, ["a.example.org", "localhost", "a_b.org"], ["a.example.org"]),
        ("iso8601", {}, ["2024-W05-1", "2024-01-31T10:00Z", "2024-13-01"], ["2024-W05-1", "2024-01-31T10:00Z"]),
        ("before", {"value": "2020-01-01"}, ["2019-05-05", "2021-05-05"], ["2019-05-05"]),
        ("isNumber", {}, "5", FAILS),
        ("inNumberRange", {"min": 1, "max": 3}, [1, 2, 3], [2]),
        ("isEmail", {}, ["a@b.org", "see a@b.org"], ["a@b.org"]),
        ("isURL", {}, ["https://example.org/a?b", "x"], ["https://example.org/a?b"]),
        ("isRoutableIP", {}, ["8.8.8.8", "10.0.0.1"], ["8.8.8.8"]),
        ("inIPRange", {"cidr": "10.0.0.0/8"}, ["8.8.8.8", "10.0.0.1"], ["10.0.0.1"]),
        ("every", {"fn": "isString"}, ["a", 1], FAILS),
        ("trim", {}, " a\t ", "a\t"),
        ("trim", {}, " ", FAILS),
        ("toUpperCase", {}, ["a", 1], FAILS),
        ("toSnakeCase", {}, "parseHTMLText now", "parse_html_text_now"),
        ("replaceRegex", {"regex": "(a)", "replace": "<$1$$>", "global": True}, "aba", "<a$>b<a$>"),
        ("splitString", {"delimiter": ","}, "a", ["a"]),
        ("toNumber", {}, "1,200", 1200),
        ("toBoolean", {}, "no", False),
        ("toUnixTime", {}, "1970-01-02", 86400),
        ("formatDate", {"format": "dd MMM yyyy"}, "2024-02-29T10:00:00Z", "29 Feb 2024"),
        ("parseDate", {"format": "dd.MM.yyyy"}, "29.02.2024", "2024-02-29T00:00:00.000Z"),
        ("toGeoPoint", {}, "1,2", {"lat": 1, "lon": 2}),
        ("map", {"fn": "truncate", "options": {"size": 1}}, ["ab", "cd"], ["a", "c"]),
        ("dedupe", {}, [{"a": 1}, None, {"a": 1}], [{"a": 1}]),
        ("reject", {"query": "v:>1"}, 2, FAILS),
        ("transformRecord", {"field": "v", "jexlExp": "v * 2"}, 2, 4),
    ],
)
def test_an_operation_gives_its_result(name, options, value, result):
    assert dumps(engine(name, options).apply([{"v": value}])) == dumps([] if result is FAILS else [{"v": result}])


def test_a_format_to_read_dates_holds_no_part_twice():
    with pytest.raises(Invalid, match="Line 2: To read a date"):
        engine("parseDate", {"format": "dd.MM.yyyy d"})


@pytest.mark.parametrize(
    ("term", "said"),
    [("*a" * 201, "at most 200 wildcards"), (f"/{'[' * 9000}/", "not valid: "), (f"/{'9' * 5000}/", "in a row")],
    ids=["stars", "sets", "literal"],
)
def test_a_pattern_that_would_be_slow_to_read_is_refused(term, said):
    with pytest.raises(Invalid, match=said):
        Engine.load(f"a:{term}")


def test_a_refusal_quotes_only_the_start_of_a_long_name():
    with pytest.raises(Invalid) as refused:
        Engine.load(json.dumps({"selector": "*", "tag": "a" * 9000}) + '\n{"follow": "b", "validation": "ip"}')
    assert "No rule has the tag" in str(refused.value) and len(str(refused.value)) < 2000


def test_operations_agree_with_the_formula_functions_of_the_same_job(kitchen):
    text = "Straße ﬁn & Öl/2"
    pairs = {"uppercase": "upper", "lowercase": "lower", "base64encode": "to_base64", "urlencode": "url_encode"}
    pairs |= {"md5encode": "md5", "sha1encode": "sha1", "sha2encode": "sha256"}
    [record] = kitchen.records(f"v\n{text}\n", *(calc(name, f"{function}(v)") for name, function in pairs.items()))
    assert record == {"v": text} | {name: engine(name, {}).apply([{"v": text}])[0]["v"] for name in pairs}


def test_every_operation_is_documented_and_bears_any_value_and_option():
    names = [
        name
        for each in operations._MODULES
        for name in importlib.import_module(f"{operations.__name__}.{each}").OPERATIONS
    ]
    manual = (Path(__file__).parents[2] / "docs/rules.md").read_text()
    assert [name for name in names if f"`{name}`" not in manual] == []
    values = loads('["", "é\\u0000", "1e999", -1, 1e300, 0.5, true, [], [null, [1], {}], {"lat": [], "lon": 1}]')
    keys = ["value", "min", "size", "format", "fields", "fn", "delimiter", "char", "field", "regex", "replace"]
    for name in names:
        for option in (None, "a", 2, ["a"], {}):
            try:
                loaded = engine(name, dict.fromkeys(keys, option))
            except Invalid as error:
                assert "Line 2" in str(error)
            else:
                assert len(loaded.apply([{"v": value} for value in values])) <= len(values)


@quick
@given(st.lists(st.sampled_from([*"a=_ \t\r\né+", "%20", "%3d", "%C3%A9", "%0A", "%0D"])).map("".join))
def test_url_decoding_agrees_with_the_standard_library(text):
    assert url_decoded(text) == unquote(text)


@pytest.mark.parametrize(
    ("text", "result"),
    [
        ("1 + 2 * 3 ^ 2", 19),
        ("-7 // 2 + -7 % 2", -5),
        ("'a' + n + [1, 2]", "a41,2"),
        ("n == '4' && !gone ? {k: n / 8} : 0", {"k": 0.5}),
        ("items[.x > 1].x", 2),
        ("items[1]['x'] in [2] && 'b' in 'abc'", True),
        ("gone || items[0].x", 1),
        ("long + 1", 9007199254740994),
        ("gone.a.b", MISSING),
        ("1 / 0", MISSING),
        ("9 ^ 9 ^ 9 ^ 9", MISSING),
    ],
)
def test_an_expression_follows_javascript(text, result):
    assert Expression(text)({"n": 4, "long": 2**53 + 1, "items": [{"x": 1}, {"x": 2}]}) == result


@pytest.mark.parametrize("padding", ["", " " * 20_000], ids=["short", "timed"])
@pytest.mark.parametrize(
    ("pattern", "text", "found"),
    [
        (r"\w+\b", "éab", "ab"),
        (r"(?<=\$)(?<n>\d)\k<n>", "$11", "11"),
        ("/É.b/is", "é\nb", "é\nb"),
        ("a$", "a\n", None),
        (r"[^\W\d]+", "1ab2", "ab"),
        (r"a{e<=1}\e[[]", "a{e<=1}e[", "a{e<=1}e["),
        ("(?i:a)b", "Ab", "Ab"),
    ],
)
def test_a_pattern_is_read_as_javascript_reads_it(pattern, text, found, padding):
    match = Pattern.written(pattern).search(padding + text)
    assert (match and match[0]) == found


@quick
@given(st.text("a\\()[]{}?*+|^$<>=!-,1kupc", max_size=10))
def test_any_text_is_a_pattern_or_is_refused(text):
    try:
        match = Pattern(text).search("aa1")
    except Invalid as error:
        assert re.search("regular expression", str(error))
    else:
        assert match is None or match[0] in "aa1"
