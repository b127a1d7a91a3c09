"""A cookbook that Tensei-Data exported, as a pipeline with one table for each target table."""

import gzip
import io
import re
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

from .. import document, limits
from ..document import FORMAT, Document, Settings
from ..messages import Message, _
from ..planning import schema_check
from ..problems import Invalid, invalid
from ..types import unique_names
from . import Imported, placed, tensei_chains, tensei_dfasdl, tensei_tables
from .tensei_dfasdl import Element, Table
from .tensei_recipes import ROW_NUMBER, Filling, Mapping, Recipe, noting
from .tensei_tables import cookbook, is_generated, mapping, one_to_one

_GZIP = b"\x1f\x8b"
_TEXT, _ID = {"type": "string"}, {"type": "string", "minLength": 1, "maxLength": 1_000}


def _object(required: dict[str, Any], *, or_null: bool = False, **optional: Any) -> dict[str, Any]:
    return {"type": ["object", *["null"] * or_null], "properties": required | optional, "required": list(required)}


def _list(items: dict[str, Any], least: int = 0, most: int = limits.COLUMNS) -> dict[str, Any]:
    return {"type": "array", "items": items, "minItems": least, "maxItems": most}


_DFASDL = _object({"id": _ID, "content": _TEXT})
_REFERENCE = _object({"dfasdlId": _ID, "elementId": _ID})
_OPTIONS = _object({}, or_null=True, params=_list(_list(_TEXT, 2, 2)))
_MAPPING = _object(
    {"sources": _list(_REFERENCE), "targets": _list(_REFERENCE, 1)},
    transformations=_list(_object({"transformerClassName": _ID}, options=_OPTIONS)),
    atomicTransformations=_list(_object({"transformerClassName": _ID, "element": _REFERENCE}, options=_OPTIONS)),
    mappingKey=_object({}, or_null=True, name=_TEXT),
)
_RECIPE = _object({"id": _ID, "mode": {"enum": ["MapOneToOne", "MapAllToAll"]}, "mappings": _list(_MAPPING)})
_EXPORT = _object({"id": _ID, "sources": _list(_DFASDL), "target": _DFASDL, "recipes": _list(_RECIPE)})


def recognises(data: bytes) -> bool:
    try:
        given = document.parse(_unpacked(data))
    except Invalid:
        return data.startswith(_GZIP)
    return isinstance(given, dict) and "recipes" in given and "tables" not in given


def convert(data: bytes, folder: Path | None) -> Imported:
    try:
        return _converted(document.parse(_unpacked(data)))
    except Invalid as error:
        raise Invalid(*placed(error.problems, _("Cookbook"))) from None


def _converted(export: Any) -> Imported:
    if isinstance(export, dict) and export.get("target", {}) is None:
        raise invalid(_("The cookbook has no target DFASDL."))
    if problems := schema_check.check(export, _EXPORT):
        raise Invalid(*problems[:20])
    return _Import(export).result()


def _unpacked(data: bytes) -> bytes:
    if not data.startswith(_GZIP):
        return data
    try:
        return gzip.GzipFile(fileobj=io.BytesIO(data)).read(limits.DOCUMENT_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise invalid(_("The file cannot be unpacked: %(cause)s", cause=str(error))) from None


class _Import:
    def __init__(self, export: Settings) -> None:
        self.export = export
        self.notes: list[Message] = []
        self.note = self.notes.append
        self.sources = [table for each in export["sources"] for table in self._tables(each)]
        self.targets = self._tables(export["target"])
        self.source_elements, self.target_elements = _by_id(self.sources), _by_id(self.targets)
        self.table_names = dict(
            zip(tables := [*self.targets, *self.sources], unique_names([t.name[:180] for t in tables]), strict=True)
        )
        self.names = {element: element.stored_name for table in self.targets for element in table.columns}
        self.headed: set[Table] = set()
        self.looked_up: dict[Table, Document] = {}
        self.files: dict[str, str] = {}

    def _tables(self, dfasdl: Settings) -> list[Table]:
        return tensei_dfasdl.read(dfasdl["id"], dfasdl["content"], self.notes)

    def result(self) -> Imported:
        recipes: dict[Table, list[Recipe]] = defaultdict(list)
        for given in self.export["recipes"]:
            for table, recipe in self._recipes(given).items():
                recipes[table].append(recipe)
        for table in self.targets:
            if table not in recipes:
                self.note(_("No recipe fills “%(name)s”, so it is left out.", name=table.name))
        if not recipes:
            nothing = _("Nothing in this cookbook fills a flat table.")
            raise Invalid(*(invalid(message).problems[0] for message in [nothing, *self.notes[:20]]))
        self.filled = {target for each in recipes.values() for recipe in each for target in recipe.targets}
        self.recipes = recipes
        tables = [each for table in self._in_order() if table in recipes for each in self._filled(table)]
        tables = [*self.looked_up.values(), *tables]
        self._space_counters(tables)
        parameters = {"parameters": self.files} if self.files else {}
        pipeline = {"format": FORMAT, "name": self.export["id"][:200], **parameters, "tables": tables}
        return Imported(pipeline, list({str(note): note for note in self.notes}.values()))

    def _recipes(self, given: Settings) -> dict[Table, Recipe]:
        """A recipe's mappings, by the table that they fill."""
        recipes: dict[Table, Recipe] = {}
        for each in given["mappings"]:
            sources = self._elements(given, each["sources"], self.source_elements)
            targets = self._elements(given, each["targets"], self.target_elements)
            if sources is None or targets is None:
                continue
            recipe = Recipe(given["id"], given["mode"] == "MapOneToOne", [])
            note = noting(self.note, recipe, targets)
            for atomic in each.get("atomicTransformations", []):
                if _address(atomic["element"]) not in map(_address, each["sources"]):
                    name = tensei_chains.name_of(atomic)
                    note(_("%(name)s is bound to no source of the mapping, and is left out.", name=name))
            if all(target.in_header for target in targets):
                self._header(Mapping(sources, targets, each))
            elif any(one.in_header for one in [*sources, *targets]) or len({one.table for one in targets}) > 1:
                note(_("The mapping is left out, since it mixes a header with rows, or fills several tables."))
            else:
                if recipe.paired and len(sources) == len(targets):  # Tensei's order, which says what follows a key
                    places = sorted(
                        range(len(targets)), key=[one.table.columns.index(one) for one in targets].__getitem__
                    )
                    sources, targets = [sources[at] for at in places], [targets[at] for at in places]
                recipes.setdefault(targets[0].table, recipe).mappings.append(Mapping(sources, targets, each))
        return recipes

    def _elements(
        self, recipe: Settings, references: Sequence[Settings], known: dict[tuple[str, str], Element]
    ) -> list[Element] | None:
        missing = [address for address in map(_address, references) if address not in known]
        for dfasdl, id in missing:
            message = _(
                "Recipe “%(recipe)s”: a mapping is left out, since “%(name)s” has no flat column “%(id)s”.",
                recipe=recipe["id"],
                name=dfasdl,
                id=id,
            )
            self.note(message)
        return None if missing else [known[_address(each)] for each in references]

    def _header(self, given: Mapping) -> None:
        """A heading that is a constant becomes its column's name."""
        table = given.targets[0].table
        self.headed.add(table)
        last = [{}, *tensei_chains.chain(given.given.get("transformations", []), self.note)][-1]
        for target in given.targets:
            position, heading = table.header.index(target), last.get("type") == "constant" and last["value"]
            if heading and position < len(table.columns) and heading not in self.names.values():
                self.names[table.columns[position]] = heading
            else:
                self.note(_("The header of “%(name)s” is written from its columns' names.", name=table.name))

    def _referenced(self, element: Element) -> list[Element]:
        ids = re.findall(r"[^,\s]+", element.attributes.get("db-foreign-key", ""))
        found = (self.target_elements.get((element.table.dfasdl, id)) for id in ids)
        return [each for each in found if each]

    def _in_order(self) -> list[Table]:
        """Referenced tables come first."""
        before = {
            table: [each.table for one in table.columns for each in self._referenced(one) if each.table is not table]
            for table in self.targets
        }
        try:
            return list(TopologicalSorter(before).static_order())
        except CycleError:
            self.note(_("The target tables refer to each other in a circle, and are filled in the order given."))
            return self.targets

    def _filled(self, table: Table) -> Iterator[Document]:
        name = self.table_names[table]
        groups: list[list[Recipe]] = []
        for recipe in self.recipes[table]:  # those that fill the same columns each add their own rows
            if groups and not any(recipe.targets & each.targets for each in groups[-1]):
                groups[-1].append(recipe)
            else:
                groups.append([recipe])
        rows, *others = (self._rows(table, group) for group in groups)
        for number, other in enumerate(others, 2):
            yield {"name": f"{name} ({number})", **other}
            rows["steps"].append({"type": "union", "table": f"{name} ({number})"})
        if any(chains := [self._new_id(element) for element in table.columns]):
            yield {"name": self._with_old_ids(table), **rows}
            names = [self.names[element] for element in table.columns]
            mappings = [mapping([each], [each], chain) for each, chain in zip(names, chains, strict=True)]
            step = cookbook("New ids", [{"name": each} for each in names], one_to_one(mappings))
            rows = {"source": {"type": "table", "table": self._with_old_ids(table)}, "steps": [step]}
        self._declare(table)
        yield {"name": name, **rows, "target": tensei_tables.target(table, self.note, header=table in self.headed)}

    def _rows(self, table: Table, recipes: Sequence[Recipe]) -> Document:
        mappings = [each for recipe in recipes for each in recipe.mappings if each.sources]
        first = min(mappings, key=lambda each: min(map(table.columns.index, each.targets)), default=None)
        keyed = next((each for each in mappings if (each.given.get("mappingKey") or {}).get("name")), first)
        driver = keyed.sources[0].table if keyed else None
        filling = Filling(driver, {each: self.names[each] for each in table.columns}, self._other_table, self.note)
        rows = self._reading(driver) if driver else {"steps": []}
        return rows | {"steps": [*rows["steps"], *filling.steps(recipes)]}

    def _reading(self, table: Table) -> Document:
        self._declare(table)
        return tensei_tables.reading(table, self.note)

    def _declare(self, table: Table) -> None:
        if table.is_file:
            name = tensei_tables.parameter(table)
            if table in self.targets and any(each.dfasdl == table.dfasdl for each in self.sources):
                self.note(_("“%(name)s” is both source and target. Give the target a path of its own.", name=name))
            self.files[name] = re.sub(r"[^\w-]", "_", name)[:100] + ".csv"

    def _other_table(self, table: Table, numbered: bool) -> str:
        if table not in self.looked_up:
            self.looked_up[table] = {"name": self.table_names[table], **self._reading(table)}
        numbering = {"type": "row_number", "column": ROW_NUMBER}
        if numbered and numbering not in self.looked_up[table]["steps"]:
            self.looked_up[table]["steps"].append(numbering)
        return self.table_names[table]

    def _with_old_ids(self, table: Table) -> str:
        return f"{self.table_names[table]} (old ids)"

    def _new_id(self, element: Element) -> list[Settings]:
        """The chain of a column whose ids Tensei's database would generate, or of one that refers to such."""
        owner = element if is_generated(element) else next(filter(is_generated, self._referenced(element)), None)
        if not owner:
            return []
        if owner is element:
            message = _(
                "The ids of “%(name)s” are counted from 1, not by the database. If the table has rows, raise the "
                "start here and in its foreign keys. Afterwards, move a PostgreSQL sequence past the highest id.",
                name=element.table.name,
            )
            self.note(message)
            if not any(element in self._referenced(each) for each in self.names):
                return [{"type": "counter"}]
        if not (old := self._old_id(owner)):
            self.note(_("No old ids are mapped to “%(name)s”, so foreign keys cannot follow.", name=owner.id))
            return [{"type": "counter"}] if owner is element else [{"type": "tensei.FetchForeignKeyValue"}]
        link = {"type": "new_id", "ids": {"table": self._with_old_ids(owner.table), "column": self.names[old]}}
        if owner is element and old is not owner:
            return [{"type": "formula", "formula": '"' + self.names[old].replace('"', '""') + '"'}, link]
        return [link]

    def _old_id(self, generated: Element) -> Element | None:
        """The column itself or, if it is fed null, the table's first unique one."""
        for each in (each for recipe in self.recipes.get(generated.table, []) for each in recipe.mappings):
            chain = [tensei_chains.name_of(given) for given in each.given.get("transformations", [])]
            if generated in each.targets and each.sources and chain[-1:] != ["Nullify"]:
                return generated
        unique = (each for each in generated.table.columns if each.attributes.get("unique") == "true")
        return next((each for each in unique if each in self.filled and each is not generated), None)

    def _space_counters(self, tables: Sequence[Document]) -> None:
        """Counters of one field take turns, so that no number is given twice."""
        fields: dict[str, list[Settings]] = defaultdict(list)
        for step in (step for table in tables for step in table["steps"]):
            for each in (each for recipe in step.get("recipes", []) for each in recipe["mappings"]):
                for link in [*each.get("atomic", []), *each.get("transformers", [])]:
                    if "field" in link:
                        fields[link.pop("field")].append(link)
        for name, links in fields.items():
            if len(links) > 1:
                self.note(_("The counters of the field “%(name)s” take turns, which can leave gaps.", name=name))
                start = links[0]["start"]
                for turn, link in enumerate(links):
                    link.update(start=start + turn, step=len(links))


def _address(reference: Settings) -> tuple[str, str]:
    return reference["dfasdlId"], reference["elementId"]


def _by_id(tables: Sequence[Table]) -> dict[tuple[str, str], Element]:
    elements = (element for table in tables for element in [*table.header, *table.columns])
    return {(element.table.dfasdl, element.id): element for element in elements if element.kind != "opaque"}
