import json
from decimal import Decimal

import pytest

from transformers.problems import Cancelled, RunFailed
from transformers.rules.engine import PHASES, Engine
from transformers.rules.records import Records

COPY = {"source": "a", "target": "a", "tag": "t"}
PEOPLE = [
    {"selector": "kind:guest", "source": "first", "target": "a", "tag": "part", "output": False},
    {"selector": "kind:guest", "source": "last", "target": "b", "tag": "part", "output": False},
    {"follow": "part", "post_process": "join", "target": "name", "delimiter": " "},
    {"selector": "key:>0", "source": "key", "target": "id", "other_match_required": True, "tag": "key"},
    {"follow": "key", "post_process": "number"},
]
VISITS = "kind,first,last,key\nguest,Ada,Byron,07\nstaff,Al,Kay,08\nstaff,Bo,Ek,\nguest,,,\n"


def text_of(lines):
    return "\n".join(line if isinstance(line, str) else json.dumps(line) for line in lines)


def rules(*lines, **more):
    return {"type": "rules", "rules": text_of(lines), **more}


def from_json(kitchen, lines, *steps):
    kitchen.write("in.ndjson", text_of(lines))
    found = kitchen.records(None, *steps, source={"type": "ndjson", "path": "in.ndjson"})
    return [{key: value for key, value in record.items() if value is not None} for record in found]


def test_phases_in_steps_of_their_own_give_the_same_rows_and_count_each_drop(kitchen):
    assert kitchen.records(VISITS, rules(*PEOPLE)) == [{"id": 7, "name": "Ada Byron"}]
    steps = [rules(*PEOPLE, phases=[phase]) for phase in PHASES]
    steps.insert(1, {"type": "sort", "by": [{"column": "first", "descending": True}]})
    assert kitchen.records(VISITS, *steps) == [{"id": 7, "name": "Ada Byron"}]
    assert [step.out for step in kitchen.report.steps] == [3, 3, 2, 2, 1]
    assert kitchen.records(VISITS, steps[0])[0]["_selectors"] == ["kind:guest", "key:>0"]


def test_the_output_phase_runs_alone(kitchen):
    hidden = [{"source": "x", "target": name, "output": False} for name in ("interm1", "interm2")]
    step = rules(*hidden, {"source": "x", "target": "lastField", "other_match_required": True}, phases=["output"])
    assert from_json(kitchen, [{"interm1": 1, "interm2": 2, "final": 3}, {"lastField": 4}], step) == [{"final": 3}]


def test_lists_and_mixed_types_in_one_field(kitchen):
    records = [{"u": "q=a%20b&"}, {"u": ["q=c", 5, "q=%"]}, {"u": 5}, {"u": {"q": 1}}]
    cut = {"source": "u", "start": "q=", "end": "EOP", "target": "found.0", "tag": "t"}
    step = rules(cut, {"follow": "t", "post_process": "urldecode"})
    assert from_json(kitchen, records, step) == [{"found": ["a b"]}, {"found": [["c"]]}]


def test_copies_keep_their_types_and_digits(kitchen):
    csv = "day,at,price,id\n2024-02-29,2024-02-29T10:00:00.5Z,12345678901234567890.10,9007199254740993\n"
    copies = [{"source": name, "target": name} for name in ("day", "at", "price", "id")]
    later = {"type": "calculated_column", "column": "day", "formula": "year(day)"}
    [record] = kitchen.records(csv, rules(*copies, {"source": "price", "target": "in.price"}), later)
    price = Decimal("12345678901234567890.10")
    assert record == {
        "day": 2024,
        "at": "2024-02-29T10:00:00.5Z",
        "price": price,
        "id": 2**53 + 1,
        "in": {"price": price},
    }
    line = '{"a":{"long":123456789012345678901234567890,"x":1.10,"y":1e-7}}'
    from_json(kitchen, [line], rules(COPY))
    assert (kitchen.folder / "out.ndjson").read_text().strip() == line


def test_a_number_that_a_float_would_round_is_a_row_error(kitchen):
    csv, lines = "a\nx\n9007199254740993\n1.5\n", (COPY, {"follow": "t", "validation": "number"})
    assert "row 2" in (failure := kitchen.failure(csv, rules(*lines)))
    assert "cannot hold 9007199254740993" in failure
    assert kitchen.rows(csv, rules(*lines, on_error="reject")) == [(1.5,)]
    assert kitchen.rows(csv, rules(*lines, on_error="empty")) == [(None,), (1.5,)]
    assert kitchen.rows(csv, rules(*lines, json_columns=["a"])) == [(2**53 + 1,), (1.5,)]


def test_numbers_that_share_a_float_stay_apart(kitchen):
    csv = "a\n0.10000000000000000001\n0.10000000000000000002\n"
    for selector in ("a:0.10000000000000000002", "a:>0.10000000000000000001"):
        assert kitchen.rows(csv, rules(selector)) == [(Decimal("0.10000000000000000002"),)]
    line = '{"a":[0.1,0.10,0.10000000000000000001]}'
    found = from_json(kitchen, [line], rules(COPY, {"follow": "t", "post_process": "dedup"}))
    assert found == [{"a": [Decimal("0.1"), Decimal("0.10000000000000000001")]}]


@pytest.mark.parametrize(
    ("expression", "result"),
    [
        ("a * 2 + 0.01", "24691357802469135780.21"),
        ("-a", "-12345678901234567890.1"),
        ("b / 1", "9007199254740993"),
        ("b + 0.5", "9007199254740993.5"),
        ("b // 2", "4503599627370496"),
        ("3 ^ 40", "12157665459056928801"),
    ],
)
def test_an_expression_keeps_the_digits_that_a_float_lacks(kitchen, expression, result):
    csv = "a,b\n12345678901234567890.10,9007199254740993\n"
    assert kitchen.rows(csv, rules({"exp": expression, "target": "x"})) == [(Decimal(result),)]


def test_matching_keeps_rows_and_may_name_fields_that_the_table_lacks(kitchen):
    step = rules("a:$least OR gone.x:1", "b:/x/", mode="match")
    assert kitchen.rows("a,b\n1,y\n2,y\n3,x\n", step, parameters={"least": 1}) == [(1, "y"), (3, "x")]
    assert kitchen.rows("a\n1\n", rules({"source": "gone", "target": "x"})) == []
    assert kitchen.rows("a\n1\n", rules(COPY | {"output": False})) == []
    assert kitchen.rows("a\n1\n2\n", rules({"exp": "5", "target": "x"})) == [(5,), (5,)]


def test_a_filter_takes_a_query(kitchen):
    step = {"type": "filter", "language": "xlucene", "type_config": {"day": "date"}}
    csv = "day,price\n2024-01-31,1.50\n2024-02-01,1.50\n2024-02-02,2.25\n"
    assert kitchen.csv(csv, step | {"condition": "day:>2024-01-31 AND price:1.5"}) == "day,price\n2024-02-01,1.50\n"
    assert "ends too early" in kitchen.problems(csv, step | {"condition": "day:"})[0]


def test_a_tagged_extraction_runs_when_its_follower_is_reached():
    lines = [{"source": "a", "target": "first"}, {"source": "a", "target": "x", "tag": "t"}]
    lines += [{"source": "b", "target": "x"}, {"follow": "t", "post_process": "uppercase"}]
    assert Engine.load(text_of(lines)).apply([{"a": "a", "b": "b"}]) == [{"first": "a", "x": "A"}]


def test_changing_one_copy_of_an_object_leaves_the_other():
    lines = [COPY, {"source": "a", "target": "b"}, {"follow": "t", "source_field": "a.x", "validation": "number"}]
    assert Engine.load(text_of(lines)).apply([{"a": {"x": "?"}}]) == [{"a": {}, "b": {"x": "?"}}]


def test_every_bad_line_is_reported_with_its_number(kitchen):
    lines = {
        "# fine": None,
        "a:(": "ends too early",
        json.dumps(COPY): None,
        '{"follow": "t", "post_process": "lowercse"}': "Did you mean “lowercase”",
        '{"follow": "u", "post_process": "trim"}': "No rule has the tag “u”",
        '{"follow": "v", "tag": "v", "post_process": "trim"}': "leads back",
        '{"source": "a"}': "needs “target”",
        '{"source": "a", "target": "b", "regex": "(a{999}){999}"}': "repeat its parts",
        '{"exp": "1 +", "target": "b"}': "expression cannot be read",
        '{"source": "a", "target": "b.99999999"}': "index above",
        '{"follow": "t", "post_process": "join", "target": "j"}': "at least two",
    }
    expected = [(number, part) for number, part in enumerate(lines.values(), 1) if part]
    problems = kitchen.problems("a\n1\n", rules(*lines))
    for problem, (number, part) in zip(problems, expected, strict=True):
        assert f"Line {number}: " in problem
        assert part in problem
    assert "Line 2: This is not valid JSON" in kitchen.problems("a\n1\n", rules("*", "{oops"))[0]
    assert "at least one rule" in kitchen.problems("a\n1\n", rules("# nothing"))[0]


@pytest.mark.parametrize("line", ["a:/(a|aa)+/", COPY | {"regex": "^(a|aa)+$"}])
def test_a_pattern_that_would_not_end_fails_the_step(kitchen, monkeypatch, line):
    monkeypatch.setattr("transformers.regex_limits.SECONDS", 0.05)
    failure = kitchen.failure(f"a\n{'a' * 80}!\n", rules("#", line, on_error="reject"))
    assert "Line 2: A regular expression took more" in failure


def test_a_wildcard_with_many_stars_ends():
    assert Engine.load("a:" + "*a" * 190 + "*b").apply([{"a": "a" * 5000}]) == []


def test_a_package_adds_operations(kitchen, monkeypatch):
    kitchen.write(
        "spices.py",
        "from transformers.rules.operations import Operation\n"
        "from transformers.types import INTEGER\n"
        "TOTAL = Operation(lambda options: sum, 'many-to-one', INTEGER)\n"
        "SHARE = Operation(lambda options: lambda value: options.number('of') // value, gives=INTEGER)\n",
    )
    (kitchen.folder / "spices-1.dist-info").mkdir()
    kitchen.write("spices-1.dist-info/METADATA", "Name: spices\nVersion: 1\n")
    points = "[stockpot.rule_operations]\ntotal = spices:TOTAL\nshare = spices:SHARE\n"
    kitchen.write("spices-1.dist-info/entry_points.txt", points)
    monkeypatch.syspath_prepend(kitchen.folder)
    total = {"follow": "t", "post_process": "total", "target": "c", "tag": "sum"}
    step = rules(
        COPY, {"source": "b", "target": "b", "tag": "t"}, total, {"follow": "sum", "post_process": "share", "of": 12}
    )
    assert kitchen.rows("a,b\n1,2\n", step) == [(1, 2, 4)]
    assert "Line 4: “share” failed" in kitchen.failure("a,b\n0,0\n", step)


@pytest.mark.parametrize("doubling", [{"post_process": "hexencode"}, {"exp": "[a, a]"}, {"exp": "a + a"}])
def test_a_value_that_doubles_again_and_again_is_a_row_error(doubling):
    chain = [{"follow": f"t{number}", "tag": f"t{number + 1}", **doubling} for number in range(60)]
    with pytest.raises(RunFailed, match="too large"):
        Engine.load(text_of([COPY | {"tag": "t0"}, *chain])).apply([{"a": "x" * 100_000}])


@pytest.mark.parametrize("last", ["c", ""])
def test_a_copied_column_keeps_a_record_alive_only_where_it_has_a_value(kitchen, last):
    step = rules({"source": "b", "target": "kept"}, COPY, {"follow": "t", "validation": "number"}, on_error="empty")
    rows = kitchen.rows(f"a,b\n1,a\n9007199254740993,b\nx,{last}\n", step)
    assert rows == [("a", 1), (None, None), *[("c", None)] * bool(last)]


def test_cancelling_reaches_into_a_batch_of_searches():
    engine = Engine.load("a:/a+/")
    work = engine.start(Records([{"a": "aaa"}] * 2000))
    work.cancelled = iter([False, True]).__next__
    with pytest.raises(Cancelled):
        engine.run(work)
