from django.contrib import messages
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from pipelines.editing import drafts, tables, uploads
from pipelines.environment import WebEnvironment
from pipelines.models import Connection, Pipeline
from pipelines.refusals import Conflict, Refused
from transformers import databases
from transformers.databases.address import of_connection
from transformers.document import from_json
from transformers.problems import Invalid

from ..templatetags.stockpot import say
from ..workspace import part_url
from .access import back, number, pipeline_view, table_of, version


@require_POST
@pipeline_view
def upload(request: HttpRequest, pipeline: Pipeline, index: int | None = None) -> HttpResponse:
    """The body is the file, which is streamed to disk. It makes a new table, or replaces the given one's file."""
    name = table_of(drafts.document_of(pipeline), index)["name"] if index is not None else None
    try:
        if index is not None and version(request) != pipeline.version:
            raise Conflict  # another table may have taken this one's place
        size = number(request.META.get("CONTENT_LENGTH"))
        received = uploads.receive(pipeline, request.GET.get("name", ""), request, size)
        pipeline.refresh_from_db()  # a large upload takes a while
        with drafts.editing(pipeline, pipeline.version) as document:
            if index is None:
                index = tables.add_for(document, received)
            elif table_of(document, index)["name"] == name:
                tables.replace_file(pipeline, document, index, received)
            else:
                raise Conflict
    except Refused as refusal:
        return JsonResponse({"error": str(refusal)}, status=400)
    except Conflict:
        return JsonResponse({"error": _("The pipeline was changed in another tab. Reload and try again.")}, status=409)
    return JsonResponse({"url": part_url(pipeline, index)})


@pipeline_view
def from_database(request: HttpRequest, pipeline: Pipeline) -> HttpResponse:
    name = request.POST.get("connection") or request.GET.get("connection")
    if chosen := request.POST.getlist("tables"):
        with drafts.editing(pipeline, version(request)) as document:
            for table in chosen:
                tables.add(document, table, {"type": "database", "connection": name, "table": table})
        return redirect(pipeline)
    connections = Connection.objects.usable_by(request.user).serving("database")
    name = name or next((each.name for each in connections), None)
    found, error = [], ""
    try:
        if name and connections.filter(name=name).exists():
            found = databases.list_tables(of_connection(WebEnvironment(pipeline), name))
    except Invalid as problem:
        error = say(problem.problems[0].message)
    context = {"pipeline": pipeline, "connections": connections, "chosen": name, "tables": found, "error": error}
    return render(request, "pipelines/from_database.html", context)


@require_POST
@pipeline_view
def act(request: HttpRequest, pipeline: Pipeline, index: int, action: str) -> HttpResponse:
    with drafts.editing(pipeline, version(request)) as document:
        table = table_of(document, index)
        if action == "rename":
            tables.rename(document, index, request.POST.get("name", ""))
        elif action == "settle" and "source" in table:
            tables.merge_into_source(document, index, _choice(request))
        elif action == "accept":
            table.get("source", {}).pop("expects", None)
        elif action == "branch":
            index = tables.add(document, table["name"], {"type": "table", "table": table["name"]})
        elif action == "delete":
            del document["tables"][index]
            messages.success(
                request, _("The table “%(name)s” was removed. Undo brings it back.") % {"name": table["name"]}
            )
    if action == "delete":
        return redirect(pipeline)
    return redirect(part_url(pipeline, index)) if action == "branch" else back(request, pipeline)


def _choice(request: HttpRequest) -> dict[str, object]:
    try:
        return dict(from_json(request.POST.get("choice", "")))
    except (ValueError, TypeError):
        raise Refused(_("This choice is no longer offered.")) from None
