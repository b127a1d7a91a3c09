from django.contrib import admin
from django.urls import include, path

from pipelines.health import health

handler403 = "editor.views.access.forbidden"
urlpatterns = [
    path("health/", health, name="health"),
    path("admin/", admin.site.urls),
    path("api/", include("pipelines.api.urls")),
    path("", include("editor.urls")),
]
