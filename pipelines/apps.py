import shutil
from functools import partial
from typing import Any

from django.apps import AppConfig
from django.db import transaction
from django.db.models.signals import pre_delete
from django.utils.translation import gettext_lazy as _


class PipelinesConfig(AppConfig):
    name = "pipelines"
    verbose_name = _("Pipelines")

    def ready(self) -> None:
        from .people import audit  # noqa: F401 (its receivers)

        for model in ("Pipeline", "Run"):
            pre_delete.connect(_delete_folder, self.get_model(model))
        for model in ("Upload", "Bundle"):
            pre_delete.connect(_delete_upload, self.get_model(model))


def _delete_folder(instance: Any, **signal: Any) -> None:
    transaction.on_commit(partial(shutil.rmtree, instance.folder, ignore_errors=True))


def _delete_upload(instance: Any, **signal: Any) -> None:
    transaction.on_commit(partial(instance.path.unlink, missing_ok=True))
