import base64
import hashlib
from typing import Any

from cryptography.fernet import Fernet
from django.conf import settings
from django.db import models

from transformers.document import from_json, to_json


class DocumentField(models.Field):  # type: ignore[type-arg]
    """JSON that keeps its decimals' digits and its keys' order, which `JSONField` does not."""

    def get_internal_type(self) -> str:
        return "TextField"

    def from_db_value(self, value: str | None, expression: Any, connection: Any) -> Any:
        return None if value is None else from_json(value)

    def get_prep_value(self, value: Any) -> str | None:
        return None if value is None else to_json(value)

    def value_to_string(self, obj: models.Model) -> Any:
        return self.get_prep_value(self.value_from_object(obj))

    def to_python(self, value: Any) -> Any:
        return from_json(value) if isinstance(value, str) else value


def cipher() -> Fernet:
    """Its key is a file of its own in the data folder, so a copy of the database gives away no connection."""
    return Fernet(base64.urlsafe_b64encode(hashlib.sha256(settings.CONNECTIONS_KEY.encode()).digest()))


def user_field(label: Any, on_delete: Any, **more: Any) -> Any:
    return models.ForeignKey(settings.AUTH_USER_MODEL, on_delete, verbose_name=label, related_name="+", **more)
