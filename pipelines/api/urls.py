from django.urls import URLPattern, URLResolver, include, path
from django.views.generic import TemplateView
from drf_spectacular.views import SpectacularJSONAPIView

from . import automation, catalogue, hooks, pipelines, preview, runs, shares, tables

app_name = "api"
_pipeline = [
    path("", pipelines.OnePipeline.as_view()),
    path("export/", pipelines.Export.as_view()),
    path("validate/", pipelines.Validate.as_view()),
    path("revisions/", pipelines.Revisions.as_view()),
    path("uploads/", pipelines.Uploads.as_view()),
    path("tables/", tables.Tables.as_view()),
    path("tables/<int:table>/", tables.OneTable.as_view()),
    path("tables/<int:table>/preview/", preview.TablePreview.as_view()),
    path("tables/<int:table>/transformations/", tables.Transformations.as_view()),
    path("tables/<int:table>/transformations/<int:step>/", tables.OneTransformation.as_view()),
    path("runs/", runs.Runs.as_view()),
    path("runs/<int:run>/", runs.OneRun.as_view()),
    path("runs/<int:run>/cancel/", runs.Cancel.as_view()),
    path("runs/<int:run>/files/<str:name>", runs.Download.as_view()),
    path("runs/<int:run>/retry/", runs.Retry.as_view()),
    path("triggers/", automation.Triggers.as_view()),
    path("triggers/<int:trigger>/", automation.OneTrigger.as_view()),
    path("watermarks/", automation.Watermarks.as_view()),
    path("watermarks/<int:watermark>/", automation.OneWatermark.as_view()),
    path("shares/", shares.Shares.as_view()),
    path("shares/<int:share>/", shares.OneShare.as_view()),
]
urlpatterns: list[URLPattern | URLResolver] = [
    path("", TemplateView.as_view(template_name="api/reference.html"), name="reference"),
    path("openapi.json", SpectacularJSONAPIView.as_view(), name="description"),
    path("catalogue/", catalogue.Entries.as_view()),
    path("hooks/<int:hook>/", hooks.Hook.as_view(), name="hook"),
    path("pipelines/", pipelines.Pipelines.as_view()),
    path("pipelines/<int:pipeline>/", include(_pipeline)),
]
