import os
from pathlib import Path

from transformers.catalogue import locale_folders

from . import deployment
from .data_folder import data_folder, secret
from .running import *  # noqa: F403

_PACKAGE = Path(__file__).resolve().parent
# A wheel holds templates, static files and examples inside the package; a checkout has them beside it.
RESOURCES = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent
DATA = data_folder()

SECRET_KEY = secret(DATA / "secret.key")
CONNECTIONS_KEY = secret(DATA / "connections.key")
SETUP_TOKEN_FILE = DATA / "setup.token"
UPLOAD_BYTES = 5 * 1024**3
DATA_UPLOAD_MAX_NUMBER_FIELDS = 20_000  # a source's form has two for each column

DEBUG = False
ALLOWED_HOSTS = [*deployment.hosts(), "127.0.0.1", "localhost"]
if deployment.switch("STOCKPOT_TLS"):
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = [r"^health/$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
ROOT_URLCONF = "stockpot.urls"

INSTALLED_APPS = [
    "pipelines",
    "editor",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django_htmx",
    "drf_spectacular_sidecar",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "editor.middleware.content_security_policy",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "editor.middleware.account_preferences",
    "django_htmx.middleware.HtmxMiddleware",
    "editor.middleware.sign_in_on_whole_page",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
TEMPLATES = [
    {
        "BACKEND": "stockpot.languages.templates.ExactTemplates",
        "NAME": "django",
        "DIRS": [RESOURCES / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": ["django.templatetags.i18n", "django.templatetags.static", "editor.templatetags.stockpot"],
        },
    }
]

DATABASES = {
    "default": deployment.database()
    or {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": DATA / "stockpot.sqlite3",
        "CONN_MAX_AGE": None,
        # The web server and the worker write at once. Taking the lock at the start makes them wait, not fail.
        "OPTIONS": {
            "transaction_mode": "IMMEDIATE",
            "timeout": 30,
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL",
        },
    }
}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

AUTHENTICATION_BACKENDS = ["pipelines.people.lockout.LockingBackend"]
PASSWORD_RESET_TIMEOUT = 24 * 60 * 60
LOGIN_URL = "sign-in"
LOGIN_REDIRECT_URL = "home"
LOGOUT_REDIRECT_URL = "sign-in"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
# Cookies ignore the port, so Django's usual names would clash with other sites on localhost.
SESSION_COOKIE_NAME = "stockpot_session"
CSRF_COOKIE_NAME = "stockpot_csrf"
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "pipelines.api.protocol.BearerToken",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_PARSER_CLASSES": ["pipelines.api.protocol.ExactParser"],
    "DEFAULT_RENDERER_CLASSES": ["pipelines.api.protocol.ExactRenderer"],
    "DEFAULT_PAGINATION_CLASS": "pipelines.api.protocol.Pages",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "DEFAULT_METADATA_CLASS": None,
    "EXCEPTION_HANDLER": "pipelines.api.protocol.answer_error",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Stockpot",
    "VERSION": "1",
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_PERMISSIONS": REST_FRAMEWORK["DEFAULT_PERMISSION_CLASSES"],
}

LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("de", "Deutsch"), ("es", "Español"), ("ja", "日本語")]
LOCALE_PATHS = [RESOURCES / "locale", *locale_folders()]
TIME_ZONE = "UTC"

STATIC_URL = "static/"
STATICFILES_DIRS = [RESOURCES / "static"]
WHITENOISE_USE_FINDERS = True

RUN_SECONDS = deployment.number("STOCKPOT_RUN_SECONDS", 24 * 3600)
RUN_MEGABYTES = deployment.number("STOCKPOT_RUN_MEGABYTES", max(4096, 1024 * (os.cpu_count() or 1)))
TABLES_AT_ONCE = deployment.number("STOCKPOT_TABLES_AT_ONCE", 2)
WORKER_SILENCE_SECONDS = deployment.number("STOCKPOT_WORKER_SILENCE_SECONDS", 30)

CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, object]
if _redis := deployment.redis():
    CELERY_BROKER_URL = _redis
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        "visibility_timeout": deployment.number("STOCKPOT_VISIBILITY_SECONDS", 3600),
        "socket_connect_timeout": 2,
        "socket_timeout": 5,
        "socket_keepalive": True,
    }
    CELERY_WORKER_DISABLE_PREFETCH = True  # a busy worker must not keep a task from an idle one
else:
    CELERY_BROKER_TRANSPORT = "stockpot.broker:Transport"
    CELERY_BROKER_URL = "filesystem://localhost//"
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        "data_folder_in": str(DATA / "queue"),
        "data_folder_out": str(DATA / "queue"),
        "control_folder": str(DATA / "queue" / "control"),
        "polling_interval": 0.01,
    }
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_PUBLISH_RETRY_POLICY = {"max_retries": 1, "interval_start": 0}  # workers find what was not sent
CELERY_WORKER_MAX_MEMORY_PER_CHILD = max(RUN_MEGABYTES // 4, 256) * 1024  # what a run leaves counts against the next
CELERY_DB_REUSE_MAX = 1000  # by default each slice would sign in to the database anew
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {"console": {"class": "logging.StreamHandler", "level": "ERROR"}},
    "root": {"handlers": ["console"]},
}
