from django.urls import path

from ..rest import describing, testing
from ..rest.form import context, settings

__all__ = ["context", "settings", "urlpatterns"]

urlpatterns = [
    path("describe/", describing.describe),
    path("forget/", describing.forget),
    path("operations/", describing.operations),
    path("operation/", describing.choose_operation),
    path("connect/", testing.connect),
    path("test/", testing.test),
    path("fields/", testing.fields),
    path("tick/", testing.tick),
]
