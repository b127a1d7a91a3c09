"""Steps that work on each row by itself."""

from decimal import Decimal

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.kitchen import calc, select


def step(type, **settings):
    return {"type": type, **settings}


def change(to, **settings):
    return step("change_type", column="v", to=to, **settings)


AS_TEXT = {"columns": {"v": "text"}, "delimiter": "|"}


def test_two_columns_can_swap_names(kitchen):
    assert kitchen.csv("a,b\n1,2\n", step("rename_columns", columns={"a": "b", "B": "a"})) == "b,a\n1,2\n"


def test_renaming_onto_a_name_in_use_is_a_problem(kitchen):
    [problem] = kitchen.problems("a,b\n1,2\n", step("rename_columns", columns={"a": "B"}))
    assert "columns.a" in problem and "already a column “B”" in problem


def test_renaming_or_dropping_a_column_leaves_its_copy(kitchen):
    steps = (
        calc("b", "a"),
        calc("c", "a"),
        step("rename_columns", columns={"a": "x"}),
        step("drop_columns", columns=["b"]),
    )
    assert kitchen.csv("a\n1\n", *steps) == "x,c\n1,1\n"


def test_a_faulty_step_causes_no_false_problem_later(kitchen):
    [problem] = kitchen.problems("name\nx\n", step("rename_columns", columns={"nme": "who"}), select("who"))
    assert "Did you mean “name”" in problem


@pytest.mark.parametrize(
    ("text", "change", "written"),
    [
        ("007", change("integer"), "7"),
        ("1.234,5", change("decimal", format="1.234,56", scale=2), "1234.50"),
        ("1.234", change("integer", locale="de"), "1234"),
        ("1 234,5", change("decimal", locale="fr-FR"), "1234.5"),
        ("1'234.5", change("float", locale="de-CH"), "1234.5"),
        ("1/2/2024", change("date", locale="en-US"), "2024-01-02"),
        ("1/2/2024", change("date", locale="en-GB"), "2024-02-01"),
        ("01.02.2024 13:05", change("datetime", locale="de"), "2024-02-01T13:05:00"),
        ("3. März 2024", change("date", format="d. MMMM yyyy", locale="de"), "2024-03-03"),
        ("3 déc. 2024", change("date", format="d MMM yyyy", locale="fr"), "2024-12-03"),
        ("yes", change("boolean"), "true"),
    ],
)
def test_text_is_read_in_its_format(kitchen, text, change, written):
    assert kitchen.csv(f"v|n\n{text}|1\n", change, reading=AS_TEXT) == f"v,n\n{written},1\n"


@pytest.mark.parametrize(
    ("value", "settings"),
    [("1.5", change("integer")), ("19.999", change("decimal", scale=2)), ("31.02.2024", change("date", locale="de"))],
)
@pytest.mark.parametrize("reading", [AS_TEXT, {}])
def test_a_change_of_type_never_rounds(kitchen, value, settings, reading):
    message = kitchen.failure(f"v\n{value}\n", settings, reading=reading)
    assert "row 1" in message and value in message


def test_a_format_is_not_applied_to_what_the_source_has_read(kitchen):
    assert kitchen.csv("n;v\n1;1.234,50\n", change("decimal", locale="de")) == "n,v\n1,1234.50\n"
    assert "Pin its type" in kitchen.problems("n,v\n1,1.234\n", change("decimal", locale="de"))[0]


def test_digits_become_a_date_and_a_date_text(kitchen):
    steps = change("date", format="yyyyMMdd"), change("text", format="dd.MM.yyyy")
    assert kitchen.rows("v\n20240131\n", *steps) == [("31.01.2024",)]


@pytest.mark.parametrize("locale", ["xx-YY", "../en", "de DE"])
def test_an_unknown_locale_is_a_problem(kitchen, locale):
    assert "is not a locale" in kitchen.problems("v\nx\n", change("date", locale=locale))[0]


def test_splitting_loses_nothing(kitchen):
    split = step("split_column", column="v", separator="'-", into=["v", "w"])
    assert kitchen.rows("v,n\na'-b'-'-c,1\na,2\n,3\n", split) == [("a", "b'-'-c", 1), ("a", None, 2), (None, None, 3)]
    assert "already a column “v”" in kitchen.problems("v\na\n", split | {"keep": True})[0]


def test_replaced_values_keep_their_type_if_they_can(kitchen):
    def replaced(values):
        return kitchen.rows("v\n1.50\n2.00\n", step("replace_values", column="v", values=values))

    assert replaced({"1.5": "3", "2": ""}) == [(Decimal("3.00"),), (None,)]
    assert replaced({"1.5": "007"}) == [("007",), ("2.00",)]
    assert (
        "not a valid decimal" in kitchen.problems("v\n1.5\n", step("replace_values", column="v", values={"x": ""}))[0]
    )


@pytest.mark.parametrize("size", [2, 300])
def test_unlisted_values_are_kept_emptied_or_failed(kitchen, size):
    values = {f"k'{number}": f"new {number}" for number in range(size)}
    csv, settings = "v,n\nk'1,1\nK'1,2\n,3\n", step("replace_values", column="v", values=values)
    assert kitchen.rows(csv, settings) == [("new 1", 1), ("K'1", 2), (None, 3)]
    assert kitchen.report.as_json()["steps"][0]["unlisted"] == 1
    assert kitchen.rows(csv, settings | {"unlisted": "empty"}) == [("new 1", 1), (None, 2), (None, 3)]
    assert "row 2" in kitchen.failure(csv, settings | {"unlisted": "fail"})


def quoted(*cells):
    return "n,v\n" + "".join(f'{n},"{cell.replace(chr(34), chr(34) * 2)}"\n' for n, cell in enumerate(cells, 1))


def test_flattened_numbers_keep_their_digits(kitchen):
    fields = [
        {"name": "a", "type": "decimal", "scale": 2},
        {"name": "id", "path": "x/y"},
        {"name": "rest", "path": "$.b", "type": "json"},
        {"name": "all", "path": "$.b[*].c", "type": "json"},
        {"name": "$ref"},
    ]
    csv = quoted('{"a": 12345678901234567890.10, "x/y": 1.10, "b": [{"c": 1e2}], "$ref": "7"}')
    kitchen.run(csv, step("flatten_json", column="v", columns=fields))
    assert (kitchen.folder / "out.ndjson").read_text() == (
        '{"n":1,"a":12345678901234567890.10,"id":"1.10","rest":[{"c":1e2}],"all":[1e2],"$ref":"7"}\n'
    )


def test_json_that_does_not_fit_is_rejected(kitchen):
    flatten = step("flatten_json", column="v", columns=[{"name": "a", "type": "integer"}], on_error="reject")
    assert kitchen.rows(quoted('{"a":1}', '{"a":1.5}', "{oops", '{"a":null}', "[]"), flatten) == [
        (1, 1),
        (4, None),
        (5, None),
    ]
    assert [(each["row"], each["values"]) for each in kitchen.read("out.rejects.ndjson")] == [
        (2, {"a": Decimal("1.5")}),
        (3, {"v": "{oops"}),
    ]


def test_exploding_keeps_rows_without_entries_unless_told(kitchen):
    csv, explode = (
        quoted(' [1.10, null, {"a": 2.0}]', "[]", "null"),
        step("explode_json", column="v", number_column="at"),
    )
    assert kitchen.csv(csv, explode) == 'n,at,v\n1,1,1.10\n1,2,\n1,3,"{""a"":2.0}"\n2,,\n3,,\n'
    assert len(kitchen.rows(csv, explode | {"skip_empty": True})) == 3
    assert kitchen.report.steps[0].dropped == 2
    assert "row 2: The value is not a list" in kitchen.failure(quoted("[]", '{"a":1}'), explode)
    assert "row 2" in kitchen.failure(quoted("[1,2,3]", '["x"]'), explode | {"to": "integer"})


def test_unpivoted_columns_share_a_type_without_loss(kitchen):
    unpivot = step("unpivot", columns=["a", "b"], skip_nulls=True)
    assert kitchen.csv("k,a,b\nx,1,2.50\ny,,3.00\n", unpivot) == "k,name,value\nx,a,1.00\nx,b,2.50\ny,b,3.00\n"
    assert "cannot share a column" in kitchen.problems("a,b\n1,x\n", unpivot)[0]
    assert kitchen.rows("a,b\n1,x\n", unpivot | {"as_text": True}) == [("a", "1"), ("b", "x")]


NUMBERS = st.from_regex(r"-?(0|[1-9][0-9]{0,21})(\.[0-9]{1,12})?", fullmatch=True)


@settings(max_examples=8)
@given(st.lists(NUMBERS, min_size=1, max_size=30))
@example(["-0", "0.0000001", "1.10", "100", "0.123456789012", "123456789012345.6", "18446744073709551616"])
def test_any_number_comes_out_of_json_as_it_went_in(kitchen, numbers):
    csv = quoted(*(f"[{number}]" for number in numbers))

    def first(type):
        flatten = step("flatten_json", column="v", columns=[{"name": "x", "path": "$[0]", "type": type}])
        return [value for _n, value in kitchen.rows(csv, flatten, reading={"columns": {"v": "text"}})]

    assert first("decimal") == [Decimal(number) for number in numbers]
    assert first("text") == numbers
    assert [value for _n, value in kitchen.rows(csv, step("explode_json", column="v", to="text"))] == numbers
