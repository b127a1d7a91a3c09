"""What the mapping editor's controls do. Each changes the draft in place, and may move the selection."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, QueryDict
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from pipelines.editing import cookbooks, drafts, steps, target_columns
from pipelines.models import Pipeline
from pipelines.refusals import Refused
from transformers import types
from transformers.catalogue import VALUES
from transformers.cookbooks import model
from transformers.document import Document, Settings

from .. import workspace
from ..views.access import number
from . import forms
from .draft import Cookbook, Link, position_in
from .proposals import proposals

_LISTS = ("sources", "targets", "atomic", "transformers")


@dataclass
class Edit:
    request: HttpRequest
    data: QueryDict
    pipeline: Pipeline
    document: Document
    index: int
    position: int
    burst: str
    selected: str
    focus: str = ""  # the id of what the user will want to work on next
    objection: str = ""  # why a target column's new name was not taken

    @property
    def cookbook(self) -> Cookbook:
        return Cookbook(self.document["tables"][self.index]["steps"][self.position])

    def get(self, name: str) -> str:
        return str(self.data.get(name, ""))

    def column(self) -> int:
        return int(_found(self.cookbook.selection(self.selected)[1]))

    def link(self, *, make: bool = False) -> Link:
        link = self.cookbook.selection(self.selected)[0]
        if make and not link:
            link = self.cookbook.add_link({"targets": [self.cookbook.names[self.column()]]})
        found: Link = _found(link)
        return found

    def entry(self) -> tuple[Link, str, int]:
        """The entry of one of the mapping's lists that `piece` names, as in transformers-2."""
        link, (key, _dash, at) = self.link(), self.get("piece").partition("-")
        _found((key in _LISTS and 0 <= number(at, -1) < len(link.settings.get(key, []))) or None)
        return link, key, int(at)

    def select_column(self, name: str) -> None:
        self.selected = f"t{_found(position_in(self.cookbook.names, name))}"

    def opened(self) -> Any:
        return workspace.opened(self.pipeline, self.index, str(self.position + 1))


def _found(value: Any) -> Any:
    if value is None:
        raise Refused(_("This is no longer part of the cookbook. Reload the page."))
    return value


def select(edit: Edit) -> None:
    """The request itself names the selection."""


def connect(edit: Edit) -> None:
    """Without a target, each source gets a new one of its own name and type."""
    sources = [name for name in edit.data.getlist("source") if name]
    if not sources:
        raise Refused(_("Choose a source column first."))
    if edit.get("target"):
        edit.select_column(edit.get("target"))
        edit.cookbook.connect(sources, edit.cookbook.names[edit.column()])
        return
    with edit.opened() as opened:
        columns = [_found(types.lookup(opened.entering, name)) for name in sources]
    for column in columns:
        name = types.unique_names([*edit.cookbook.names, column.name])[-1]
        edit.cookbook.add_columns([{"name": name} | ({} if column.type.blank else {"type": column.type.kind})])
        edit.cookbook.connect([column.name], name)
        edit.select_column(name)


def disconnect(edit: Edit) -> None:
    edit.cookbook.disconnect(edit.cookbook.names[edit.column()])


def remove_mapping(edit: Edit) -> None:
    link, column = edit.cookbook.selection(edit.selected)
    edit.cookbook.remove_link(_found(link))
    edit.selected = "" if column is None else f"t{column}"


def add_source(edit: Edit) -> None:
    edit.link(make=True).add("sources", _found(edit.get("source") or None))


def add_target(edit: Edit) -> None:
    unmapped = [column["name"] for column in edit.cookbook.unmapped()]
    edit.link().add("targets", unmapped[_found(position_in(unmapped, edit.get("target")))])


def add_transformer(edit: Edit) -> None:
    """`after` is "chain", or "source:" and the name that an atomic transformer is bound to."""
    type, (where, _colon, source) = edit.get("type"), edit.get("after").partition(":")
    _found(type in VALUES or None)
    key, bound = ("atomic", {"source": source}) if where == "source" else ("transformers", {})
    edit.focus = f"{key}-{edit.link(make=True).add(key, bound | {'type': type})}"


def add_key(edit: Edit) -> None:
    edit.link(make=True).settings.setdefault("key", {})
    edit.focus = "key"


def set_mode(edit: Edit) -> None:
    _found(model.MODES.get(edit.get("mode")))
    link = edit.cookbook.set_mode(edit.link(), edit.get("mode"))
    edit.selected = link.id if edit.selected.startswith("m") else edit.selected


def move(edit: Edit) -> None:
    by = -1 if edit.get("to") == "up" else 1
    if edit.get("piece") == "column":
        columns, at = edit.cookbook.columns, edit.column()
        edit.selected = f"t{steps.move(columns, at, at + by)}"
    else:
        link, key, at = edit.entry()
        edit.focus = f"{key}-{link.move(key, at, by)}-{edit.get('to')}"


def remove(edit: Edit) -> None:
    if edit.get("piece") == "column":
        edit.cookbook.remove_column(edit.column())
        edit.selected = ""
    elif edit.get("piece") == "key":
        link = edit.link()
        names = link.key_column + link.fetched
        link.settings.pop("key", None)
        for name in names:
            link.forget(name)
    else:
        link, key, at = edit.entry()
        if key == "targets" and len(link.targets) == 1:
            return remove_mapping(edit)
        link.remove(key, at)
        edit.selected = edit.selected if edit.cookbook.selection(edit.selected)[0] else link.id


def save(edit: Edit) -> None:
    """One piece's form, as it is typed in."""
    piece = edit.get("piece")
    if piece == "column":
        _save_column(edit)
    elif piece == "key":
        mapping = edit.link().settings
        mapping["key"] = forms.settings_from(piece, model.KEY, edit.data, mapping.get("key", {}))
    else:
        link, key, at = edit.entry()
        old = link.settings[key][at]
        _found((key in ("atomic", "transformers") and old["type"] in VALUES) or None)
        bound = {"source": old["source"]} if key == "atomic" else {}
        link.settings[key][at] = bound | forms.settings_from(piece, VALUES.schema(old["type"]), edit.data, old)


def _save_column(edit: Edit) -> None:
    """A name that is empty or taken is not stored, since the column's mapping could not follow it."""
    cookbook, at = edit.cookbook, edit.column()
    column = forms.settings_from("column", model.COLUMN, edit.data, cookbook.columns[at])
    name, old = column.get("name", ""), cookbook.names[at]
    if name != old and (not name.strip() or position_in(cookbook.names, name) not in (None, at)):
        edit.objection = _("A column needs a name of its own. This one is still called “%(name)s”.") % {"name": old}
        name = old
    cookbook.replace_column(at, {"name": name} | {key: each for key, each in column.items() if key != "name"})
    before = drafts.before_burst(edit.pipeline, edit.burst)
    steps.update(edit.pipeline, edit.document, edit.index, edit.position, cookbook.step, before)


def _take(edit: Edit, found: target_columns.Found, *, update: bool = False) -> None:
    count = edit.cookbook.add_columns(found.columns, update=update)
    target_columns.keep_samples(edit.pipeline, found)
    added = ngettext("%(count)s target column was added.", "%(count)s target columns were added.", count)
    messages.success(edit.request, added % {"count": count})
    for note in found.notes:
        messages.info(edit.request, note)


def type_columns(edit: Edit) -> None:
    _take(edit, target_columns.typed(edit.get("lines")))


def from_target(edit: Edit) -> None:
    _take(edit, target_columns.of_target(edit.pipeline, edit.document, edit.index), update=True)


def from_file(edit: Edit) -> None:
    if edit.data is not edit.request.GET:
        raise Refused(_("Choose a file first."))
    size = number(edit.request.META.get("CONTENT_LENGTH"))
    _take(edit, target_columns.of_sample_file(edit.pipeline, edit.get("name"), edit.request, size))


def remove_unmapped(edit: Edit) -> None:
    cookbook = edit.cookbook
    unwanted = [column for column in cookbook.unmapped() if "default" not in column]
    for column in unwanted:
        cookbook.remove_column(cookbook.columns.index(column))
    edit.selected = ""
    removed = ngettext("%(count)s target column was removed.", "%(count)s target columns were removed.", len(unwanted))
    messages.success(edit.request, removed % {"count": len(unwanted)})


def accept(edit: Edit) -> None:
    """The suggestion for one target, or else all."""
    with edit.opened() as opened:
        found = proposals(opened)
    wanted = [each for each in found if edit.get("target") in ("", each.suggestion.target.name)]
    for proposal in wanted:
        edit.cookbook.add_link(proposal.mapping)
    if not edit.get("target") and (
        names := [each.suggestion.target.name for each in wanted if each.suggestion.conversion.doubt]
    ):
        messages.info(edit.request, _("Check the conversion of: %(names)s.") % {"names": ", ".join(names)})
    if len(wanted) == len(found):
        edit.selected = ""
        added = ngettext("%(count)s mapping was added.", "%(count)s mappings were added.", len(wanted))
        messages.success(edit.request, added % {"count": len(wanted)})


def save_cookbook(edit: Edit) -> None:
    step: Settings = edit.cookbook.step
    saved = cookbooks.save(edit.request.user, edit.get("name"), step, replace=bool(edit.get("replace")))
    messages.success(edit.request, _("The cookbook was saved as “%(name)s”.") % {"name": saved.name})


def overwrite_cookbook(edit: Edit) -> None:
    saved = cookbooks.overwrite(edit.request.user, number(edit.get("id")), edit.cookbook.step)
    messages.success(edit.request, _("The cookbook was saved as “%(name)s”.") % {"name": saved.name})


def use_cookbook(edit: Edit) -> None:
    saved = cookbooks.find(edit.request.user, number(edit.get("id")))
    cookbooks.use(saved, edit.cookbook.step)
    edit.selected = ""
    messages.success(edit.request, _("This step is now a copy of “%(name)s”. Undo reverts it.") % {"name": saved.name})


def delete_cookbook(edit: Edit) -> None:
    saved = cookbooks.delete(edit.request.user, number(edit.get("id")))
    messages.success(edit.request, _("The saved cookbook “%(name)s” was deleted.") % {"name": saved.name})


ACTIONS: dict[str, Callable[[Edit], None]] = {
    action.__name__.replace("_", "-"): action
    for action in (
        *(select, connect, disconnect, remove_mapping, add_source, add_target, add_transformer, add_key, set_mode),
        *(move, remove, save, type_columns, from_target, from_file, remove_unmapped, accept),
        *(save_cookbook, overwrite_cookbook, use_cookbook, delete_cookbook),
    )
}
