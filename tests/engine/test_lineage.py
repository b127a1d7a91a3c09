from tests.kitchen import calc, keep
from transformers.context import Context
from transformers.editing.lineage import origins
from transformers.environment import Folder
from transformers.planning.plan import Plan


def lineage(kitchen, *args, **more):
    with Context(Folder(kitchen.folder), "validate") as context:
        plan = Plan(context, kitchen.document(*args, **more)).whole()
        assert not plan.problems
        table = plan.tables[max(plan.tables)]
        found = {column.name: origins(table, -1, column) for column in table.flow.columns}
    return {name: " ".join(f"{table}.{column}" for table, column in pairs) for name, pairs in found.items()}


def test_formulas_are_followed_and_filters_are_not(kitchen):
    steps = [keep("c > 0"), calc("a", "a / b"), calc("d", "'c0' || a"), calc("e", "1")]
    assert lineage(kitchen, "a,b,c\n1,2,3\n", *steps) == {
        "a": "result.a result.b",
        "b": "result.b",
        "c": "result.c",
        "d": "result.a result.b",
        "e": "",
    }


def test_a_table_read_as_the_source_is_followed(kitchen):
    first = kitchen.table("first", "x,y\n1,2\n") | {"steps": [calc("x", "y * 2")]}
    found = lineage(kitchen, None, calc("z", "x"), others=[first], source={"type": "table", "table": "first"})
    assert found == {"x": "first.y", "y": "first.y", "z": "first.y"}


def test_joins_and_unions_are_followed_into_each_table(kitchen):
    others = [kitchen.table("towns", "id,town\n1,Ulm\n"), kitchen.table("more", "town,a\nKiel,0.5\n")]
    steps = [{"type": "join", "table": "towns", "keys": {"key": "id"}}, {"type": "union", "table": "more"}]
    assert lineage(kitchen, "key,a\n1,2\n", *steps, others=others) == {
        "key": "result.key",
        "a": "result.a more.a",
        "town": "towns.town more.town",
    }


def test_reshapes_are_followed(kitchen):
    steps = [
        {"type": "sort", "by": [{"column": "c"}]},
        {"type": "fill_down", "columns": ["key"]},
        {"type": "unpivot", "columns": ["a", "b"]},
        {"type": "aggregate", "group_by": ["key"], "columns": {"mean": "round(avg(value), 1)", "rows": "count(*)"}},
    ]
    found = lineage(kitchen, "key,a,b,c\n1,2,3,4\n", *steps)
    assert found == {"key": "result.key", "mean": "result.a result.b", "rows": ""}
