from decimal import Decimal

import pytest

from tests.kitchen import calc, keep, select
from transformers import duck
from transformers.document import from_json
from transformers.environment import Folder
from transformers.planning.plan import validate
from transformers.problems import Invalid
from transformers.running.run import run

ROWS = "price,name\n1.50,pan\n"


def test_every_problem_is_listed_with_its_place_and_none_follows_from_another(kitchen):
    steps = [
        calc("total", "prise * 2", name="Total"),
        keep("year(total + 1) > 0 AND uper(name) = 'X'", nme="x"),
        select("total", "nam"),
        {"type": "filtr"},
        keep("anything > 1"),
    ]
    assert kitchen.problems(ROWS, *steps, target={"type": "csv"}) == [
        "Table “result”, step 1 (Total), setting “formula”: There is no column “prise” here. Did you mean “price”?",
        "Table “result”, step 2 (filter), setting “nme”: There is no setting “nme”. Did you mean “name”?",
        "Table “result”, step 2 (filter), setting “condition”: There is no function “uper”. Did you mean “upper”?",
        "Table “result”, step 3 (select_columns), setting “columns.2”: There is no column “nam” here. "
        "Did you mean “name”?",
        "Table “result”, step 4 (filtr), setting “type”: There is no type “filtr”. Did you mean “filter”?",
        "Table “result”, target, setting “path”: This is required.",
    ]
    assert [path.name for path in kitchen.folder.iterdir()] == ["in.csv"]


def test_steps_are_checked_even_without_their_source(kitchen):
    missing, syntax = kitchen.problems(None, keep("a > 1"), keep("a >"))
    assert "There is no file “in.csv”" in missing
    assert "step 2" in syntax


@pytest.mark.parametrize(
    ("document", "words"),
    [
        ([], "not a pipeline file"),
        ({"format": 2, "tables": []}, "must be 1, not 2"),
        ({"format": 1, "tables": []}, "no table yet"),
        ({"format": 1, "tables": [{"name": "a", "stps": []}]}, "Did you mean “steps”?"),
        ({"format": 1, "tables": [{"name": "a", "steps": [None]}]}, "must be a mapping"),
        ({"format": 1, "tables": [{"name": "a", "steps": [{"type": [1]}]}]}, "no type “[1]”"),
        ({"format": 1, "tables": [{"name": "a"}, {"name": "A"}]}, "same name"),
    ],
)
def test_a_misshapen_document_gets_one_message(tmp_path, document, words):
    [problem] = validate(document, Folder(tmp_path))
    assert words in str(problem.describe())


@pytest.mark.parametrize("path", [".", "new/", "in.csv/out.csv", "a\0b", "x" * 300])
def test_a_target_must_be_able_to_be_a_file(kitchen, path):
    [problem] = kitchen.problems(ROWS, target={"type": "csv", "path": path})
    assert "target, setting “path”" in problem


def test_two_targets_cannot_share_a_file(kitchen):
    [problem] = kitchen.problems(ROWS, rejects={"type": "ndjson", "path": "sub/../out.ndjson"})
    assert "same place" in problem


def test_a_long_line_of_tables_runs_in_order_and_is_refused_backwards(kitchen):
    tables = [{"name": f"t{n}", "source": {"type": "table", "table": f"t{n - 1}"}} for n in range(1, 200)]
    tables.insert(0, kitchen.table("t0", ROWS))
    assert validate({"format": 1, "tables": tables}, Folder(kitchen.folder)) == []
    problems = validate({"format": 1, "tables": tables[::-1]}, Folder(kitchen.folder))
    assert "above those that read it" in " ".join(str(each.message) for each in problems)


def test_parameters_are_values_in_formulas_and_text_in_paths(kitchen):
    defaults = {"name": "x", "least": 1, "on": False, "out": "a"}
    steps = [calc("x", "$NAME"), keep("price >= $least AND $on")]
    document = kitchen.document(ROWS, *steps, parameters=defaults, target={"type": "ndjson", "path": "{{ out }}.txt"})
    run(document, Folder(kitchen.folder), {"name": "' || price || '", "least": "1.50", "on": "TRUE", "out": "{{on}}"})
    assert kitchen.read("{{on}}.txt") == [{"price": Decimal("1.50"), "name": "pan", "x": "' || price || '"}]


def test_every_override_that_does_not_fit_is_named(kitchen):
    document = kitchen.document(ROWS, parameters={"least": 1, "month": 1, "on": True, "text": ""})
    with pytest.raises(Invalid) as refused:
        run(
            document,
            Folder(kitchen.folder),
            {"lest": "1", "least": "1 OR 1", "month": "03", "on": "2", "text": "\udcff"},
        )
    wanted = ["Did you mean “least”", "not a number", "leading zero", "neither true nor false", "Unicode"]
    assert all(words in line for words, line in zip(wanted, str(refused.value).splitlines(), strict=True))


def test_a_confined_folder_is_not_left_by_dots_or_links(tmp_path):
    (tmp_path / "inside").mkdir()
    (tmp_path / "outside.csv").touch()
    (tmp_path / "inside/link.csv").symlink_to(tmp_path / "outside.csv")
    folder = Folder(tmp_path / "inside", confined=True)
    for path in ("../outside.csv", "link.csv", "*.csv", str(tmp_path / "outside.csv")):
        with pytest.raises(Invalid, match="leads outside"):
            folder.find(path)


def test_a_fenced_connection_reaches_only_its_own_files(kitchen):
    kitchen.write("own.csv", ROWS)
    kitchen.write("other.csv", ROWS)
    with duck.fenced(kitchen.folder / "scratch", [kitchen.folder / "own.csv"]) as connection:
        assert connection.execute(f"SELECT count(*) FROM '{kitchen.folder}/own.csv'").fetchall() == [(1,)]
        for statement in (f"FROM '{kitchen.folder}/other.csv'", "SET enable_external_access = true"):
            with pytest.raises(duck.Error):
                connection.execute(statement).fetchall()


def test_a_number_with_an_endless_exponent_is_refused(kitchen):
    [problem] = kitchen.problems("a\n1\n", calc("x", f"1e{'9' * 20}"))
    assert "at most 38 digits" in problem
    with pytest.raises(ValueError, match="out of range"):
        from_json(f"[1e{'9' * 20}]")


def test_a_date_pattern_with_a_foreign_letter_as_a_code_is_refused(kitchen):
    [problem] = kitchen.problems("a\n2024-01-31\n", calc("x", "strftime(a, '%é')"))
    assert "The date pattern cannot be used" in problem
