import gzip
import io
import json
from decimal import Decimal

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests import values
from tests.kitchen import calc, select
from transformers import duck, json_sql, limits
from transformers.context import GLIMPSE_ROWS, Context
from transformers.environment import Folder
from transformers.planning.plan import Plan, validate
from transformers.reading import json_cells, json_files, json_lists
from transformers.running.run import run
from transformers.sql import literal

NDJSON = {"type": "ndjson", "path": "in.ndjson"}
JSON = {"type": "json", "path": "in.json"}


@pytest.fixture
def short_sample(monkeypatch):
    """Makes DuckDB read a file of a few lines in place, as it does a large one."""
    monkeypatch.setattr(json_files, "SAMPLE_RECORDS", 2)


def planned(kitchen, source, purpose="validate"):
    with Context(Folder(kitchen.folder), purpose) as context:
        plan = Plan(context, kitchen.document(source=source)).whole()
        assert not plan.problems
        return plan.tables[0].source


def copied(kitchen, content, source=NDJSON, **settings):
    kitchen.write(source["path"], content)
    kitchen.run(source=source | settings)
    return (kitchen.folder / "out.ndjson").read_bytes().decode()


def problem(kitchen, content, source=NDJSON, **settings):
    kitchen.write(source["path"], content)
    (found,) = kitchen.problems(source=source | settings)
    return found


def lines(*texts):
    return "".join(f'{{"v":{text}}}\n' for text in texts)


@pytest.mark.parametrize(
    ("texts", "kind", "written"),
    [
        (['"007"', '""', "null", '"null"', '"2024-01-02"'], "text", None),
        (["1", "9223372036854775807", "-9223372036854775808"], "integer", None),
        (["1", "2", "9223372036854775808", "1" * 38], "decimal", None),
        (["0.10", "1.25", "12345678901234567890.10"], "decimal", None),
        (["1", "2.5", "-0.125"], "decimal", ["1.000", "2.500", "-0.125"]),
        (["1.5", "2.5", "1e-07", "1E3"], "float", ["1.5", "2.5", "1e-07", "1000.0"]),
        (["1", "2", "1e400"], "json", None),
        (["1e2", "1e3", "1e400"], "json", None),
        (["1e2", "1e3", "1e-400"], "json", None),
        (["1e2", "1e3", "0.10000000000000000001"], "json", None),
        (["1e2", "1e3", "1" * 25], "json", None),
        (["1e2", "1e3", "1.5e-7", "0.1", "null"], "float", ["100.0", "1000.0", "1.5e-07", "0.1", "null"]),
        (["1e2", "1e3", "9007199254740993"], "json", None),
        (["1", "2", "1" * 39], "json", None),
        (["true", "false", "null"], "boolean", None),
        (["7", "8", '"7"', "true"], "json", None),
        (["[1]", "{}", '{"a":1.10,"b":[1E3,-0,"\\u00e9\\/"],"a":0.1234567890123456789}', "null"], "json", None),
        (["[1]", "[2]", '{ "a" : [ 1.10, "x y" ] }'], "json", ["[1]", "[2]", '{"a":[1.10,"x y"]}']),
    ],
)
@pytest.mark.parametrize("in_place", [False, True])
def test_a_key_gets_the_type_that_holds_all_its_values(kitchen, request, texts, kind, written, in_place):
    if in_place:
        request.getfixturevalue("short_sample")
    assert copied(kitchen, lines(*texts)) == lines(*written or texts)
    assert planned(kitchen, NDJSON).columns[0].type.kind == kind


def test_keys_of_all_records_become_columns_in_order(kitchen, short_sample):
    kitchen.write("in.ndjson", '{"b":1}\n{"b":2}\n{}\n{"c":true,"b":3}\n{"a":"x"}\n')
    records = kitchen.records(source=NDJSON)
    assert [list(each.values()) for each in records][2:] == [[None] * 3, [3, True, None], [None, None, "x"]]
    assert list(records[0]) == ["b", "c", "a"]
    assert planned(kitchen, NDJSON).files == [str(kitchen.folder / "in.ndjson")]


def test_keys_that_cannot_be_names_get_their_own_columns(kitchen):
    assert copied(kitchen, '{"id":1,"ID":2,"":3,"a\'\\"{":4}\n') == '{"id":1,"ID_2":2,"column_3":3,"a\'\\"{":4}\n'
    assert "“ID” is read as the column “ID_2”." in map(str, kitchen.report.notes)


def test_a_record_that_is_no_object_is_a_value(kitchen):
    assert copied(kitchen, '[1, null, "a", [2]]', JSON).split() == [f'{{"value":{v}}}' for v in (1, "null", '"a"', [2])]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: ("\ufeff" + text).encode(),
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("utf-16-be"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r\n", 3).encode(),
        lambda text: ("\n" + text.replace("\n", "\n \n\n")).encode(),
        lambda text: text.rstrip().encode(),
        lambda text: gzip.compress(text.encode()),
    ],
)
def test_the_way_a_file_was_saved_changes_nothing(kitchen, short_sample, saved):
    text = lines('"é"', '"b"', '"😀"', '"d"')
    assert copied(kitchen, saved(text)) == text
    assert copied(kitchen, saved("[" + ",\n".join(text.split()) + "]\n"), JSON) == text


def test_another_encoding_must_be_named(kitchen):
    content = lines(1, '"Größe"').encode("cp1252")
    assert "Line 2 is not valid in the encoding utf-8" in problem(kitchen, content)
    assert copied(kitchen, content, encoding="windows-1252") == lines(1, '"Größe"')


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        *(
            (text, "not valid JSON")
            for text in ['{"v":[1],}', '{"v":[1,]}', '{"v":NaN}', '{"v":[1]', '{"v":"\\ud800"}']
        ),
        *((text, "not valid JSON") for text in ['{"v":[1]}{"v":[2]}', '{,"v":[1]}', "oops", '{"v":[1]}\x1f']),
        ('{"v":[1],"v":[2]}', "same key twice"),
        ('{"v":[1],"\\u0076":[2]}', "same key twice"),
        pytest.param('{"v":' + "[" * 100 + "]" * 100 + "}", "100 levels", id="deep"),
        pytest.param("[" * 50_000, "100 levels", id="very deep"),
    ],
)
def test_a_bad_line_is_a_row_error_with_its_number(kitchen, short_sample, bad, reason):
    kitchen.write("in.ndjson", lines([1], [2]) + f"\n{bad}\n" + lines([3]))
    failure = kitchen.failure(source=NDJSON)
    assert reason in failure and "line = 4" in failure
    assert kitchen.rows(source=NDJSON | {"on_error": "reject"}) == [([1],), ([2],), ([3],)]
    assert [each["values"] for each in kitchen.read("out.rejects.ndjson")] == [{"line": "4", "text": bad}]


def test_a_bad_line_is_found_even_if_no_step_needs_its_keys(kitchen, short_sample):
    kitchen.write("in.ndjson", lines(1, 2) + '{,"v":3}\n')
    assert "line = 3" in kitchen.failure(None, calc("x", "1"), select("x"), source=NDJSON)


def test_input_past_a_limit_is_refused(kitchen):
    assert "more than 2000 columns" in problem(kitchen, "".join(f'{{"k{n}":1}}\n' for n in range(limits.COLUMNS + 1)))
    long = '"' + "x" * limits.LINE_BYTES + '"'
    assert "Line 2 is longer" in problem(kitchen, lines('"a"', long))
    assert copied(kitchen, f'[{{"v":{long}}}' + f',{{"v":{long}}}' * 4 + "]", JSON) == lines(long) * 5


def test_files_are_joined_by_key(kitchen, short_sample):
    kitchen.write("a1.ndjson", '{"id":1,"x":1}\n' * 3)
    kitchen.write("a2.ndjson", "")
    kitchen.write("a10.ndjson", '{"y":"b","ID":2.5}\n{"y"\n')
    source = {"type": "ndjson", "path": "a*.ndjson"}
    assert "line = 2 (a10.ndjson)" in kitchen.failure(source=source)
    assert kitchen.rows(source=source | {"on_error": "reject"})[2:] == [(1, 1, None), (Decimal("2.5"), None, "b")]


@pytest.mark.parametrize(
    ("texts", "pin", "written"),
    [
        (['"31.12.2024"', "null", '"01.02.2024"'], "date", ['"2024-12-31"', "null", '"2024-02-01"']),
        (['"01/02/2024"'] * 3, {"type": "date", "format": "MM/dd/yyyy"}, ['"2024-01-02"'] * 3),
        (["1.5", "2.25", "3"], "text", ['"1.5"', '"2.25"', '"3"']),
        (['""', "7", "[1]"], "text", ['""', '"7"', '"[1]"']),
        (['"7"', "8", "9.0"], "integer", ["7", "8", "9"]),
        (["1.5", "2", "1e-3"], "decimal", ["1.500", "2.000", "0.001"]),
        (["1", "2", "1.5"], {"type": "decimal", "scale": 2}, ["1.00", "2.00", "1.50"]),
        (['"1.234,5"', "1.234", "1"], {"type": "decimal", "format": "1.234,56"}, ["1234.500", "1.234", "1.000"]),
        (['"7"', '"8"', '"[1]"'], "json", ['"7"', '"8"', '"[1]"']),
    ],
)
def test_a_pin_converts_the_values(kitchen, short_sample, texts, pin, written):
    assert copied(kitchen, lines(*texts), columns={"V": pin}) == lines(*written)


def test_a_value_that_does_not_fit_its_pin_is_a_row_error(kitchen):
    kitchen.write("in.ndjson", '{"k":1,"v":1}\n{"k":2,"v":2.75}\n')
    source = NDJSON | {"columns": {"v": "integer"}}
    assert "v = 2.75" in kitchen.failure(source=source)
    assert kitchen.rows(source=source | {"on_error": "reject"}) == [(1, 1)]
    assert kitchen.read("out.rejects.ndjson")[0]["data"] == {"k": 2, "v": "2.75"}


def test_a_pinned_column_must_exist_unless_there_are_no_records(kitchen, short_sample):
    assert "Did you mean “price”?" in problem(kitchen, '{"price":1}\n' * 3, columns={"prize": "integer"})
    assert copied(kitchen, lines(1, 2, 3) + '{"w":"4"}', columns={"w": "integer"}).endswith('{"v":null,"w":4}\n')
    assert copied(kitchen, "[]", JSON, columns={"day": "date"}) == ""


@pytest.mark.parametrize(
    ("document", "path"),
    [
        ('[{"v":1}]', "$[*]"),
        ('{"box":[1,2],"errors":[],"meta":{"n":1},"items":[{"v":1}]}', "$.items[*]"),
        ('{"a":{"the list":[{"v":1}]}}', '$.a["the list"][*]'),
        ('{"v":1}', "$"),
    ],
)
def test_one_obvious_list_is_found(kitchen, document, path):
    assert copied(kitchen, document, JSON) == copied(kitchen, document, JSON, records=path) == lines(1)
    rows = planned(kitchen, JSON)
    assert rows.detected["records"] == path and path in rows.options["records"]


@pytest.mark.parametrize(
    ("document", "choices"),
    [
        ('{"a":[{"v":1}],"b":[{"v":2}]}', "$.a[*], $.b[*], $."),
        ('{"name":"x","tags":[]}', "$.tags[*], $."),
        ('{"k1":{"v":1},"k2":{"v":2}}', "$[*], $."),
    ],
)
def test_otherwise_the_candidates_are_named(kitchen, document, choices):
    assert problem(kitchen, document, JSON).endswith(f"Choose from: {choices}")


@pytest.mark.parametrize(
    ("path", "found"),
    [
        ("$.pages[0].items", ["1.10", "2.20"]),
        ("$.pages[-1].items[*]", ["3.30"]),
        ("$.pages[*].items[*]", ["1.10", "2.20", "3.30"]),
        ("$..items[?@.v >= 2.2]", ["2.20", "3.30"]),
        ("$.pages[0].items[::-1]", ["2.20", "1.10"]),
    ],
)
def test_records_are_chosen_by_jsonpath(kitchen, path, found):
    document = '{"pages":[{"items":[{"v":1.10},{"v":2.20}]},{"items":[{"v":3.30}]}]}'
    assert copied(kitchen, document, JSON, records=path) == lines(*found)


@pytest.mark.parametrize(
    ("pattern", "said"),
    [("(a|aa)+b[cd]", "took more than 0.05 s"), ("(a{9999}){9999}", "repeat its parts at most")],
)
def test_a_regular_expression_in_a_jsonpath_is_limited(kitchen, monkeypatch, pattern, said):
    monkeypatch.setattr("transformers.regex_limits.SECONDS", 0.05)
    kitchen.write("in.json", '[{"v": "ab"}, {"v": "%sbe"}]' % ("a" * 60))
    source = {"type": "json", "path": "in.json"}
    assert kitchen.rows(source=source | {"records": "$[?match(@.v, 'a.')]"}) == [("ab",)]
    [problem] = kitchen.problems(source=source | {"records": f"$[?search(@.v, '{pattern}')]"})
    assert said in problem


@pytest.mark.parametrize(
    ("document", "settings", "message"),
    [
        ('{"items":[{"v":1}]}', {"records": "$.itmes[*]"}, "nothing at this path. Choose from: $.items[*]"),
        ('{"items":[{"v":1}]}', {"records": "items"}, "not a JSONPath"),
        ('{"a":[{"v":1}],"a":[{"v":2}]}', {}, "“a” is given twice"),
        ('[\n{"v":1},\n{"v":2,}\n]', {}, "Line 3 is not valid JSON"),
        ('[{"v":1},', {}, "ends before"),
        ("", {}, "empty"),
        pytest.param("[" * 50_000, {}, "100 levels", id="deep"),
    ],
)
def test_a_faulty_document_is_explained(kitchen, document, settings, message):
    assert message in problem(kitchen, document, JSON, **settings)


def test_the_two_formats_are_not_mistaken_for_each_other(kitchen):
    assert copied(kitchen, lines(1, 2), JSON) == lines(1, 2)
    for document in ('[\n{"v":1}\n]', '[{"v":1}]\n'):
        assert "Choose the type json" in problem(kitchen, document)


def test_a_glimpse_reads_only_the_start(kitchen):
    record = json.dumps({"v": [{"w": "]" * 100}], "n": 1})
    kitchen.write("in.ndjson", f"{record}\n" * (GLIMPSE_ROWS + 1) + '{"late":1}')
    kitchen.write("in.json", '{"items":[' + f"{record}," * 20_000 + "broken")
    for source in (NDJSON, JSON):
        rows = planned(kitchen, source, "glimpse")
        assert rows.partial and [column.name for column in rows.columns] == ["v", "n"]


def test_the_columnar_copy_keeps_bad_lines_and_pins(kitchen, short_sample):
    kitchen.write("in.ndjson", lines('"1"', '"2"', '"x"') + "oops\n")
    environment = Folder(kitchen.folder)
    environment.copies = kitchen.folder / "copies"
    document = kitchen.document(source=NDJSON | {"columns": {"v": "integer"}, "on_error": "reject"})
    assert validate(document, environment) == [] and list(environment.copies.glob("*.parquet"))
    assert run(document, environment)[0].rejected == 2
    assert kitchen.read("out.ndjson") == [{"v": 1}, {"v": 2}]


def test_inline_rows_are_typed_like_json(kitchen):
    rows = [{"a": Decimal("0.0000001"), "b": "007", "d": "2024-01-31"}, {"a": 2, "c": [Decimal("1.10")]}]
    source = {"type": "rows", "rows": rows, "columns": {"d": "date"}}
    assert kitchen.csv(source=source) == "a,b,d,c\n0.0000001,007,2024-01-31,\n2.0000000,,,[1.10]\n"
    assert [column.type.kind for column in planned(kitchen, source).columns] == ["decimal", "text", "date", "json"]


_NUMBERS = st.from_regex(r"-?(0|[1-9][0-9]{0,19})(\.[0-9]{1,18})?", fullmatch=True)
_SHORT_NUMBERS = st.from_regex(r"-?(0|[1-9][0-9]{0,7})\.0{0,7}[0-9]{1,8}", fullmatch=True)
_MEMBERS = {
    "text": values.texts().map(json.dumps),
    "größe": values.BY_KIND["integer"].map(str),
    "number": _NUMBERS,
    "list": st.lists(_SHORT_NUMBERS, max_size=2).map(lambda items: f"[{', '.join(items)}]"),
    "any": values.json_texts(),
}


@settings(max_examples=20)
@given(st.lists(st.fixed_dictionaries({}, optional=_MEMBERS), min_size=3, max_size=8).filter(any))
def test_reading_in_place_gives_what_reading_in_python_gives(kitchen, records):
    text = "".join("{" + ", ".join(f"{json.dumps(k)}: {v}" for k, v in each.items()) + "}\n" for each in records)
    expected = copied(kitchen, text)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_files, "SAMPLE_RECORDS", 2)
        patch.setattr(json_files, "_SLOW_SHARE", 1)
        assert copied(kitchen, text) == expected


@pytest.mark.parametrize(
    "line",
    [
        '{"o":{"v":2e0,"o":1.0},"v":1.5e-7}',
        '{"o":["v",":"],"v" : 0.30000000000000004 }',
        '{"v":1E3,"o":{"v": [1.10, "a, b: c"], "é":"\\u00e9"}}',
        '{"o":{"v":7e0}}',
        '{"v":1.00000000000000000001e3,"o":[1.10]}',
        '{"v":1e-400,"o":[1.10]}',
    ],
)
def test_values_cut_from_a_line_are_those_that_python_reads(kitchen, request, line):
    text = '{"o":{"k":[1.10]},"v":1e-9}\n' * 2 + line + "\n"
    expected = copied(kitchen, text)
    request.getfixturevalue("short_sample")
    assert copied(kitchen, text) == expected
    assert planned(kitchen, NDJSON).files == [str(kitchen.folder / "in.ndjson")]


_MARKS = st.text('[]{}"\\x', max_size=5)


@given(st.recursive(_MARKS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_MARKS, inner, max_size=3)))
def test_brackets_inside_strings_are_no_nesting(value):
    def levels(value):
        inner = value.values() if isinstance(value, dict) else value
        return 0 if isinstance(value, str) else 1 + max(map(levels, inner), default=0)

    assert json_cells.depth(json.dumps(value).encode()) == levels(value)


def test_a_repeated_key_is_found_among_hundreds(kitchen, short_sample):
    record = json.dumps({f"k{number}": number for number in range(300)})
    assert copied(kitchen, f"{record}\n" * 3) == f"{record}\n".replace(" ", "") * 3
    assert planned(kitchen, NDJSON).files
    kitchen.write("in.ndjson", f"{record}\n" * 2 + record.replace('"k7"', '"k8"'))
    assert "same key twice" in kitchen.failure(source=NDJSON)


def _items_in_parts(text, size):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_lists, "PART_BYTES", size)
        return [[bytes(item) for item in part] for part in json_lists.in_parts(io.BytesIO(text).read)]


@given(st.lists(values.json_texts() | st.just('{"a":[{"a":1},{"a":",{"}]}'), max_size=12), st.integers(1, 40))
def test_a_list_read_in_parts_has_the_same_items(texts, size):
    items = [text.strip().encode() for text in texts]
    assert [item for part in _items_in_parts(b"[%b]" % b" , ".join(items), size) for item in part] == items


@pytest.mark.parametrize("text", [b"[1,2,3,4,5,6,]", b"[1,2,3,4,5,,6,7]", b"[,1,2,3,4,5]", b"[1,2,3],4,5,6]"])
def test_no_cut_hides_a_fault_in_a_list(text):
    assert len(_items_in_parts(b"[1,2,3,4,5,6,7,8,9]", 5)) > 1
    for size in range(1, len(text)):
        with pytest.raises(msgspec.DecodeError):
            _items_in_parts(text + b" " * 20, size)


@settings(max_examples=40)
@given(
    st.recursive(st.text(' ,:"\\a', max_size=5), lambda inner: st.lists(inner) | st.dictionaries(st.text(" :,"), inner))
)
def test_compacting_leaves_strings_alone(value):
    for spaced in (json.dumps(value), json.dumps(value, indent=1)):
        compact = duck.evaluate(f"(SELECT {json_sql.compact('v')} FROM (SELECT {literal(spaced)} AS v))")
        assert compact == json.dumps(value, separators=(",", ":"))
