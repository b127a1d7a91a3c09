from pathlib import Path

from django.conf import settings
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path
from django.views.decorators.http import require_safe

from .pages import attachments, contents, pages
from .rendering import as_html
from .search import search

_QUERY_CHARACTERS = 200


@require_safe
def index(request: HttpRequest) -> HttpResponse:
    query = request.GET.get("q", "").strip()[:_QUERY_CHARACTERS]
    return render(request, "manual/index.html", {"parts": contents().items(), "query": query, "hits": search(query)})


@require_safe
def page(request: HttpRequest, name: str) -> HttpResponse:
    if not (shown := pages().get(name)):
        raise Http404
    context = {
        "parts": contents().items(),
        "shown": shown,
        "text": as_html(shown),
        "outline": [section for section in shown.sections if section.level == 2],
    }
    return render(request, "manual/page.html", context)


@require_safe
def attachment(request: HttpRequest, name: str) -> FileResponse:
    if name not in attachments():
        raise Http404
    return FileResponse(Path(settings.RESOURCES, name).open("rb"), as_attachment=not name.endswith(".png"))


urlpatterns = [
    path("", index, name="manual"),
    path("<slug:name>/", page, name="manual-page"),
    path("attachments/<path:name>", attachment, name="manual-file"),
]
