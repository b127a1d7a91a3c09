"""The pipeline that one test runs: its given rows for a source, and no target."""

import copy

from ..context import Context
from ..document import Document, Settings
from ..environment import Environment
from ..messages import _, with_suggestion
from ..planning.parameters import no_such_parameter
from ..planning.plan import Plan
from ..problems import invalid


def staged(document: Document, index: int, test: Settings, environment: Environment) -> tuple[Document, int]:
    """It holds only the table and those that it reads. The table's position in it comes second."""
    defaults = document.get("parameters", {})
    for name in test.get("parameters", {}):
        if name not in defaults:
            raise invalid(no_such_parameter(name, defaults), "parameters")
    if "columns" in test and "given" not in test:
        raise invalid(_("These are the types of the given rows, and the test gives none."), "columns")
    tables = [{key: each[key] for key in ("name", "source", "steps") if key in each} for each in document["tables"]]
    if "given" in test:
        tables[index]["source"] = _source(test, tables[index].get("source", {}))
    for name, rows in test.get("tables", {}).items():
        at = _other_table(tables, index, name)
        tables[at] = {"name": tables[at]["name"], "source": _source(rows, {})}
    result = document | {"parameters": defaults | test.get("parameters", {}), "tables": tables}
    needed = _needed(result, index, environment)
    return result | {"tables": [tables[at] for at in needed]}, needed.index(index)


def _source(rows: Settings, real: Settings) -> Settings:
    given, columns = rows["given"], rows.get("columns", {})
    if given:  # so that the columns come in their declared order, and one that no row mentions exists
        spelled = {key.casefold(): key for row in given for key in row}
        given = [dict.fromkeys(spelled.get(name.casefold(), name) for name in columns) | given[0], *given[1:]]
    on_error = {"on_error": real["on_error"]} if "on_error" in real else {}
    return {"type": "rows", "rows": given, "columns": columns, **on_error}


def _other_table(tables: list[Document], index: int, name: str) -> int:
    others = {str(each["name"]): at for at, each in enumerate(tables) if at != index}
    for other, at in others.items():
        if other.casefold() == name.casefold():
            return at
    raise invalid(with_suggestion(_("There is no other table “%(name)s”.", name=name), name, others), "tables")


def _needed(document: Document, index: int, environment: Environment) -> list[int]:
    if len(document["tables"]) == 1:
        return [index]
    environment = copy.copy(environment)
    environment.copies = None  # or previews would go on to show a glimpse of the recorded answers
    with Context(environment, "glimpse") as context:
        plan = Plan(context, document)
        plan.table(index, targets=False)
    return sorted(plan.tables)
