"""The settings for mail, links in notices and retention. docs/running.md lists their environment variables."""

import os
from urllib.parse import unquote, urlsplit

from django.core.exceptions import ImproperlyConfigured

from .deployment import number

_PORTS = {"smtp": 25, "smtp+starttls": 587, "smtps": 465}

try:
    _mail = urlsplit(os.environ.get("STOCKPOT_SMTP_URL") or "smtp://")
    EMAIL_PORT = _mail.port or _PORTS[_mail.scheme]
except (ValueError, KeyError):
    raise ImproperlyConfigured(
        "STOCKPOT_SMTP_URL must look like smtp+starttls://USER:PASSWORD@HOST:PORT, or start with smtps:// or smtp://."
    ) from None
EMAIL_HOST = _mail.hostname or ""
EMAIL_HOST_USER, EMAIL_HOST_PASSWORD = unquote(_mail.username or ""), unquote(_mail.password or "")
EMAIL_USE_TLS, EMAIL_USE_SSL = _mail.scheme == "smtp+starttls", _mail.scheme == "smtps"
EMAIL_TIMEOUT = 10
DEFAULT_FROM_EMAIL = os.environ.get("STOCKPOT_MAIL_FROM") or "stockpot@localhost"

SITE_URL = os.environ.get("STOCKPOT_URL", "").rstrip("/")
RETENTION_DAYS = None if os.environ.get("STOCKPOT_RETENTION_DAYS") == "off" else number("STOCKPOT_RETENTION_DAYS", 90)
