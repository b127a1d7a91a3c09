from django.contrib.auth.views import LogoutView
from django.urls import URLPattern, URLResolver, include, path, re_path

from . import step_panels
from .views import (
    account,
    columns,
    connections,
    hosts,
    parts,
    pipelines,
    preview,
    retries,
    revisions,
    runs,
    steps,
    table_tests,
    tables,
    tokens,
)

_part: list[URLPattern | URLResolver] = [
    path("", parts.part, name="part"),
    path("preview/", preview.preview),
    path("builder/", steps.condition_builder),
    path("columns/<int:position>/", columns.menu),
    path("columns/<int:position>/<slug:action>/", columns.act),
    re_path(r"^(?P<action>move|toggle|duplicate|delete)/$", steps.act),
    *step_panels.urlpatterns(),
]
_table: list[URLPattern | URLResolver] = [
    path("add/", steps.add, name="add-step"),
    path("tests/", include(table_tests.urlpatterns)),
    path("keep-copy/", steps.keep_copy, name="keep-copy"),
    path("upload/", tables.upload, name="replace-file"),
    re_path(r"^(?P<action>rename|settle|accept|branch|delete)/$", tables.act, name="table-action"),
    re_path(r"^(?P<part>source|target|[0-9]{1,4})/", include(_part)),
]
_pipeline: list[URLPattern | URLResolver] = [
    path("", pipelines.overview, name="pipeline"),
    path("rename/", pipelines.rename, name="rename"),
    path("parameters/", pipelines.set_parameters, name="parameters"),
    path("undo/", pipelines.undo, {"redo": False}, name="undo"),
    path("redo/", pipelines.undo, {"redo": True}, name="redo"),
    path("delete/", pipelines.delete, name="delete"),
    path("export/", pipelines.export, name="export"),
    path("upload/", tables.upload, name="upload"),
    path("from-database/", tables.from_database, name="from-database"),
    path("apply/", revisions.apply, {"run": False}, name="apply"),
    path("run/", revisions.apply, {"run": True}, name="start-run"),
    path("revisions/<int:number>/", revisions.revision, name="revision"),
    path("runs/<int:run_id>/", runs.run, name="run"),
    path("runs/<int:run_id>/cancel/", runs.cancel, name="cancel"),
    path("runs/<int:run_id>/retry/", retries.retry, name="retry"),
    path("runs/<int:run_id>/files/<str:name>", runs.download, name="download"),
    path("tables/<int:index>/", include(_table)),
]
urlpatterns = [
    path("", pipelines.home, name="home"),
    path("sign-in/", account.sign_in, name="sign-in"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
    path("setup/<str:token>/", account.setup, name="setup"),
    path("account/tokens/", tokens.listing, name="tokens"),
    path("account/tokens/<int:number>/revoke/", tokens.revoke, name="revoke-token"),
    path("pipelines/new/", pipelines.create, name="create"),
    path("pipelines/import/", pipelines.import_file, name="import"),
    path("pipelines/<int:pipeline_id>/", include(_pipeline)),
    path("examples/<slug:name>/", pipelines.open_example, name="example"),
    path("hosts/", hosts.decide, name="hosts"),
    path("connections/", connections.listing, name="connections"),
    path("connections/<slug:name>/test/", connections.test, name="test-connection"),
    path("connections/<slug:name>/delete/", connections.delete, name="delete-connection"),
]
