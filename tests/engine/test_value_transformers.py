"""The contract that every value transformer keeps, and the laws of some."""

import json
import re
from datetime import UTC, date, datetime, time
from decimal import Decimal
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from transformers import duck
from transformers.catalogue import VALUES
from transformers.context import Context
from transformers.cookbooks.mapping import transform
from transformers.cookbooks.values import as_list, texts
from transformers.editing.preview import previewing
from transformers.environment import Folder
from transformers.flow import Flow
from transformers.formulas import conversions
from transformers.formulas.expression import Expr, constant
from transformers.planning.plan import Plan
from transformers.problems import Invalid, RunFailed
from transformers.sql import any_of
from transformers.types import DATE, DATETIME, INSTANT, INTEGER, TEXT, TIME, Column

SKIPPED = {"type": "cookbook", "enabled": False}
FAILS = "the row fails"
WORDS = st.text("ab ,.ßİ'\\$é\n", max_size=10)
few = settings(max_examples=15)


def link(type, **settings):
    return {"type": type, **settings}


def _value(flow: Flow, given):
    if isinstance(given, date | time):
        zoned = INSTANT if getattr(given, "tzinfo", None) else DATETIME
        given = conversions.read_constant(constant(given.isoformat()), {date: DATE, time: TIME}.get(type(given), zoned))
    expr = given if isinstance(given, Expr) else constant(given)
    return Expr.of(Column("given", expr.type, flow.let(expr.sql)))


def through(values, *chain):
    """What the chain makes of one row's values, as text."""
    with Context(Folder(Path()), "glimpse") as context:
        table = Plan(context, {"format": 1, "tables": [{"name": "one row", "steps": [SKIPPED]}]}).table(0)
        flow = table.flow
        flow.begin(0, "empty")
        results = [_value(flow, each) for each in values]
        for each in chain:
            results = transform(flow, results, each)
        whole = as_list(flow, texts(flow, results))
        failed = any_of(fault.condition for fault in whole.faults)
        shown = flow.let(f"CASE WHEN {failed} THEN to_json('{FAILS}') ELSE to_json({whole.sql}) END")
        if len(flow.stages) == 1:  # quicker than a preview
            select = flow.stages[0].select([shown], [], flow.stages[0].relation)
            return json.loads(duck.evaluate(f"(SELECT {shown} FROM ({select}))"))
        flow.columns = [Column("shown", TEXT, shown)]
        table.marks.append(flow.end())
        with previewing(table, whole=False) as preview:
            return json.loads(preview.page(2, 0, 1).rows[0][0])


EXAMPLES = [(name, example) for name, entry in VALUES.items() for example in entry.examples]


@pytest.mark.parametrize(("name", "example"), EXAMPLES, ids=[name for name, _example in EXAMPLES])
def test_an_example_gives_what_it_shows(name, example):
    assert through(example.given, link(name, **example.settings)) == example.gives


@pytest.mark.parametrize("name", VALUES.names())
def test_the_contract(name):
    entry = VALUES[name]
    assert entry.examples or name == "uuid"
    chosen, values = (entry.examples[0].settings, entry.examples[0].given) if entry.examples else ({}, [])
    usual, one = link(name, **chosen), [*values, "a"][0]
    for setting, rules in entry.settings["properties"].items():
        assert rules["title"] and rules["description"], setting
        with pytest.raises(Invalid) as refused:
            through([one], usual | {setting: [[{}]]})
        assert refused.value.problems[0].setting[0] == setting
    with pytest.raises(Invalid, match="no setting “colour”"):
        through([one], usual | {"colour": "red"})

    # Whatever it is given, it answers, fails the row or is refused with a message. Its SQL never throws.
    typed_null = Expr("CAST(NULL AS BIGINT)", INTEGER)
    odd = ["", "\0'%\\", -(2**63), Decimal("1e-30"), True, date(9999, 12, 31), time(1), datetime(1, 1, 1, tzinfo=UTC)]
    chains = [(each, [usual]) for each in ([], [one], [one] * 3, [None], [one, None], [typed_null], odd, odd[:2])]
    for given_values, chain in [*chains, (["7,,x", None], [link("split"), usual])]:
        try:
            result = through(given_values, *chain)
        except Invalid as error:
            assert all(str(problem.message).endswith((".", "?")) for problem in error.problems)
        else:
            assert result == FAILS or all(isinstance(each, str | None) for each in result)


PER_VALUE = [
    link("trim"),
    link("pad", length=3),
    link("letter_case", to="upper"),
    link("default", value="-"),
    link("lookup", values={str(number): f"n{number}" for number in range(20)}),
    link("convert", to="integer"),
    link("condition", **{"if": "length(value) > 1", "then": "'long'"}),
    link("replace", search="[a1]", regex=True, count=2),
    link("replace", search="(?<=a)b", regex=True),
    link("extract", pattern="(a)|(1)", matches="all"),
    link("extract", pattern="a(?=b)"),
    link("timestamp", zone="Europe/Berlin"),
    link("decode"),
]


@pytest.mark.parametrize("each", PER_VALUE, ids=[each["type"] for each in PER_VALUE])
@pytest.mark.parametrize("parts", [["12", "7", "11"], ["aaab", "", " ß ", "cG90"]])
def test_values_from_a_split_are_treated_like_any_others(each, parts):
    assert through([",".join(parts)], link("split", trim=False), each) == through(parts, each)


@few
@given(WORDS, st.sampled_from(["base64", "hex", "url"]))
def test_decoding_undoes_encoding(text, encoding):
    assert through([text], link("encode", encoding=encoding), link("decode", encoding=encoding)) == [text]


@few
@given(st.lists(WORDS, min_size=1, max_size=4))
def test_splitting_undoes_joining(parts):
    split = link("split", separator="|", trim=False, keep_empty_end=True)
    assert through(parts, link("join", separator="|"), split) == parts


@few
@given(WORDS, st.sampled_from(["a", "^.", "[ab]+", r"(\w)\.", r"\s"]), st.integers(0, 3), st.booleans())
def test_replacing_agrees_with_python_in_either_engine(text, pattern, count, outside):
    search = pattern + "(?!#)" * outside
    expected = re.sub(pattern, r"<\g<0>$>", text, count=count, flags=re.ASCII)
    assert through([text], link("replace", search=search, regex=True, count=count, **{"with": r"<$0\$>"})) == [expected]


@few
@given(st.lists(st.decimals(-1000, 1000, places=3) | st.integers(-(2**63), 2**63 - 1), min_size=1, max_size=4))
def test_the_largest_number_is_the_maximum(numbers):
    assert Decimal(through(numbers, link("largest"))[0]) == max(numbers)


@few
@given(st.lists(WORDS | st.none() | st.booleans() | st.decimals(-9, 9, places=20), min_size=2, max_size=4))
def test_json_holds_the_values(values):
    assert json.loads(through(values, link("to_json"))[0], parse_float=Decimal) == values


@few
@given(st.integers(0, 2**31 - 1), st.sampled_from(["Europe/Berlin", "America/St_Johns", "Asia/Tokyo"]))
def test_a_timestamp_shows_the_zones_clock_and_goes_back(seconds, zone):
    clock, both_ways = datetime.fromtimestamp(seconds, ZoneInfo(zone)), link("timestamp", unit="seconds", zone=zone)
    assert through([seconds], both_ways) == [clock.replace(tzinfo=None).isoformat()]
    assert through([seconds], both_ways, both_ways) == [str(int(clock.replace(fold=0).timestamp()))]


@pytest.mark.parametrize(
    ("values", "each", "expected"),
    [
        (["2021-10-31 02:30:00"], link("timestamp", zone="Europe/Berlin", unit="seconds"), ["1635640200"]),
        (["2021-03-28 02:30:00"], link("timestamp", zone="Europe/Berlin", unit="seconds"), ["1616895000"]),
        (["2021-02-30 00:00:00"], link("timestamp"), FAILS),
        ([2**62], link("timestamp_unit"), FAILS),
        (["9" * 20], link("parse_integer", otherwise="empty"), FAILS),
        (["+5"], link("parse_integer"), FAILS),
        ([None], link("split"), []),
        ([",,"], link("split"), []),
        (["a1b2"], link("split", separator=r"(?<=\d)", regex=True), ["a1", "b2"]),
        (["b"], link("extract", pattern="(a)?(b)", separator="-"), ["-b"]),
        (["b"], link("extract", pattern="a", unmatched="fail"), FAILS),
        ([None], link("extract", pattern="a", unmatched="fail"), [None]),
        (["über"], link("extract", pattern=r"(?=.)\w+"), ["ber"]),
        (["abc"], link("replace", search="[a-z&&[^b]]", regex=True), ["b"]),
        (["aab"], link("replace", search=r"(?<x>a)\k<x>", regex=True, **{"with": "${x}$1x"}), ["aaxb"]),
        (["a -(ü$"], link("replace", search=r"(?=.)[\s-\(]|\p{Punct}|\p{Alpha}", regex=True), ["ü"]),
        ([datetime(1970, 1, 1)], link("timestamp", zone="+01:00"), ["-3600000"]),
        ([datetime(1970, 1, 1)], link("timestamp", zone="+01:00", datetimes_in_utc=True), ["0"]),
        (["ab cd"], link("split", separator=r"\b", regex=True, trim=False), ["ab", " ", "cd"]),
        ([None, "7", "-12"], link("largest"), ["7"]),
        (["07", None, "7.0"], link("largest"), ["07"]),
        (["9007199254740992", "9007199254740993"], link("largest"), ["9007199254740993"]),
        ([None, "ab", "cd", None, "9"], link("largest"), ["cd"]),
        ([None, None], link("largest"), [None]),
        ([9, 10, -11], link("largest"), ["10"]),
        ([" \u00a0a\t ", " \u2003a ", " \x0ba ", "a b"], link("trim"), ["a", "\u2003a", "\x0ba", "a b"]),
        (["2024-01-31T12:00:00.1234560000Z"], link("time_offset"), ["2024-01-31T12:00:00.123456Z"]),
        (["abc"], link("decode", encoding="hex"), FAILS),
        ([2, 1, 9], link("thread_code"), FAILS),
    ],
)
def test_edges(values, each, expected):
    assert through(values, each) == expected


@pytest.mark.parametrize(
    ("each", "message"),
    [
        (link("timestamp", zone="Mars/Olympus"), "not a time zone"),
        (link("extract", pattern="(a"), "not valid"),
        (link("extract", pattern="(?=a)((a{999}){999}){999}"), "repeat its parts at most"),
        (link("replace", search="a", regex=True, **{"with": "$1"}), "no group 1"),
        (link("constant", value="31.1.", **{"as": "date"}), "not a valid date"),
    ],
)
def test_bad_settings_are_explained(each, message):
    with pytest.raises(Invalid, match=message):
        through([1], each)


def test_a_pattern_that_backtracks_without_end_is_stopped(monkeypatch):
    monkeypatch.setattr("transformers.regex_limits.SECONDS", 0.05)
    with pytest.raises(RunFailed, match="Make it simpler"):
        through(["a" * 60 + "!"], link("extract", pattern=r"(?=a)(a|aa)+\1$"))


def test_a_failure_outlasts_a_long_chain():
    branching = [link("condition", **{"if": "value > 0", "then": "value + 1"})] * 45
    assert through(["1"], link("convert", to="integer"), *branching) == ["46"]
    assert through(["x"], link("convert", to="integer"), *branching, link("nullify")) == FAILS


def test_uuids_differ():
    assert through([], link("uuid")) != through([], link("uuid"))
