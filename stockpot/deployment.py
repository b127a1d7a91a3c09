"""The environment variables that turn one laptop's Stockpot into a team's. docs/deployment.md lists them."""

import os
from typing import Any
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured

_CONNECT_SECONDS = 5
# psycopg reads no other date style. And the locks of a machine that vanished in a transaction must not last.
_SESSION = "-c datestyle=ISO -c idle_in_transaction_session_timeout=60s"
_YES, _NO = ("1", "true", "yes", "on"), ("", "0", "false", "no", "off")


def number(name: str, default: int) -> int:
    text = os.environ.get(name, "").strip() or str(default)
    if not (text.isascii() and text.isdigit() and len(text) < 10 and int(text)):
        raise ImproperlyConfigured(f"{name} must be a whole number from 1 to 999999999, not “{text}”.")
    return int(text)


def switch(name: str) -> bool:
    text = os.environ.get(name, "").strip().lower()
    if text not in (*_YES, *_NO):
        raise ImproperlyConfigured(f"{name} must be 1 or 0, not “{text}”.")
    return text in _YES


def hosts() -> list[str]:
    names = os.environ.get("STOCKPOT_HOSTS", "").replace(",", " ").split()
    for name in names:
        if "/" in name or "*" in name or ":" in name.rpartition("]")[2]:
            raise ImproperlyConfigured(f"STOCKPOT_HOSTS takes names without scheme, port or *, not “{name}”.")
    return names


def database() -> dict[str, Any] | None:
    """Django's settings for PostgreSQL, if it is asked for. No message repeats the address, which holds a password."""
    if not (address := os.environ.get("STOCKPOT_DATABASE_URL")):
        return None
    import psycopg

    wrong = ImproperlyConfigured("STOCKPOT_DATABASE_URL must look like postgresql://USER:PASSWORD@HOST:PORT/DATABASE.")
    try:
        parts = psycopg.conninfo.conninfo_to_dict(address)
    except psycopg.Error:
        raise wrong from None
    if "dbname" not in parts:
        raise wrong
    return {
        "ENGINE": "django.db.backends.postgresql",
        "NAME": parts.pop("dbname"),
        **{key.upper(): parts.pop(key, "") for key in ("user", "password", "host", "port")},
        "CONN_MAX_AGE": 600,
        "CONN_HEALTH_CHECKS": True,
        "OPTIONS": {"connect_timeout": _CONNECT_SECONDS, "options": _SESSION} | parts,
    }


def redis() -> str | None:
    if not (address := os.environ.get("STOCKPOT_REDIS_URL")):
        return None
    try:
        parts = urlsplit(address)
        is_sound = parts.scheme in ("redis", "rediss") and parts.hostname and parts.port != 0
    except ValueError:
        is_sound = False
    if not is_sound:
        raise ImproperlyConfigured("STOCKPOT_REDIS_URL must look like redis://:PASSWORD@HOST:PORT/0.")
    if parts.scheme == "rediss" and "ssl_cert_reqs" not in parts.query:  # Kombu would check no certificate
        return f"{address}{'&' if parts.query else '?'}ssl_cert_reqs=required"
    return address
