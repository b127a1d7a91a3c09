"""Letting pipelines call a host at a loopback, private or link-local address."""

from typing import Any

from django.core.exceptions import ValidationError

from ..models.connections import Host
from ..people import audit


def allowed() -> frozenset[str]:
    return frozenset(Host.objects.filter(allowed=True).values_list("name", flat=True))


def may_allow(user: Any) -> bool:
    return bool(user.has_perm("pipelines.add_host"))


def allow_or_ask(user: Any, name: str) -> None:
    """An administrator allows the host. Anyone else puts it on the administrators' list."""
    try:
        Host(name=name).clean_fields(exclude=["user"])
    except ValidationError:
        return
    if may_allow(user):
        host, _is_new = Host.objects.update_or_create(name=name, defaults={"allowed": True, "user": user})
        audit.record(user, audit.Action.CREATED, host)
    else:
        Host.objects.get_or_create(name=name, defaults={"allowed": False, "user": user})
