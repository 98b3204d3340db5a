"""The one settings module. docs/operations/running.md describes each variable."""

import os
from pathlib import Path
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured

from lineage_core import limits
from lineage_site import environment, protection, sign_on

HOME = protection.keep_private(environment.home())
IS_DEMO = False  # Until `backtrail demo` serves it.
REDIS_URL = environment.url("REDIS_URL", "redis", "rediss")
PUBLIC_URL = environment.url("BACKTRAIL_URL", "https", "http").rstrip("/")
LOCAL_URL = "http://127.0.0.1:8000"  # Until the server knows its port.

# A wheel carries templates and static files inside this package; a checkout, beside it.
_package = Path(__file__).resolve().parent
_pages = _package if (_package / "templates").is_dir() else _package.parent

DEBUG = environment.flag("BACKTRAIL_DEBUG")
SECRET_KEY = protection.strong(environment.secret_key(HOME))
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
if PUBLIC_URL:
    _public = urlsplit(PUBLIC_URL)
    ALLOWED_HOSTS.append(_public.hostname or "")
    CSRF_TRUSTED_ORIGINS = [f"{_public.scheme}://{_public.netloc}"]
    if DEBUG and not protection.is_loopback(ALLOWED_HOSTS[-1]):
        raise ImproperlyConfigured("BACKTRAIL_DEBUG shows secrets, so it is not served to others.")

_https = PUBLIC_URL.startswith("https:")
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = _https
SECURE_HSTS_SECONDS = 365 * 24 * 3_600 if _https else 0
SECURE_HSTS_INCLUDE_SUBDOMAINS = True
SILENCED_SYSTEM_CHECKS = [
    "security.W021"
]  # Browsers' preload list is for a domain's owner to join.
SESSION_COOKIE_NAME = "backtrail_session"
CSRF_COOKIE_NAME = "backtrail_csrf"
CSRF_COOKIE_HTTPONLY = True
CSRF_FAILURE_VIEW = "lineage_core.protection.csrf_failure"

INSTALLED_APPS = [
    "lineage_site",
    "triage",
    "graphs",
    "lineage_core",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "drf_spectacular",
    "rest_framework",
]
MIDDLEWARE = [
    "lineage_site.monitoring.observe",
    "lineage_core.protection.content_security_policy",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "lineage_core.rates.StrangerRate",
    "lineage_core.bodies.BodyLimit",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "lineage_core.middleware.ErrorPages",
]
ROOT_URLCONF = "lineage_site.urls"
APPEND_SLASH = False
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_pages / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["lineage_core.templatetags.text"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]

STATIC_URL = "/static/"
STATICFILES_DIRS = [_pages / "static"]
STATICFILES_FINDERS = ["django.contrib.staticfiles.finders.FileSystemFinder"]
WHITENOISE_USE_FINDERS = True  # An install serves its files as they are: nothing to collect.

DATABASES = {"default": environment.database(HOME)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
DATA_UPLOAD_MAX_NUMBER_FILES = limits.FILES_PER_FOLDER

AUTH_USER_MODEL = "lineage_core.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "sign-in"

SIGN_ON = sign_on.from_environment()
if SIGN_ON:
    INSTALLED_APPS += ["allauth.account", "allauth.socialaccount"]
    MIDDLEWARE += ["allauth.account.middleware.AccountMiddleware"]
    MIGRATION_MODULES = {"account": None, "socialaccount": None}  # Their tables go unused.
    SOCIALACCOUNT_REQUESTS_TIMEOUT = 5

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "lineage_core.api.authentication.BearerAuthentication",
        "lineage_core.api.sessions.BrowserAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["lineage_core.api.authentication.RolePermission"],
    "DEFAULT_THROTTLE_CLASSES": ["lineage_core.rates.CredentialRate"],
    "DEFAULT_PARSER_CLASSES": ["lineage_core.api.parsers.BoundedJSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PAGINATION_CLASS": "lineage_core.api.pagination.Pagination",
    "DEFAULT_SCHEMA_CLASS": "lineage_core.api.routes.WithRoles",
    "EXCEPTION_HANDLER": "lineage_core.api.errors.render",
    "URL_FORMAT_OVERRIDE": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Backtrail",
    "VERSION": "1",
    "SERVE_INCLUDE_SCHEMA": False,
    "PATH_CONVERTER_OVERRIDES": {"text": str},
    # Without the default hook, choices stay inline and need no names of their own.
    "POSTPROCESSING_HOOKS": ["lineage_core.api.schema.describe_errors"],
}

# The database is the truth and the queue only a doorbell (lineage_core.work). So there is no
# result backend, and a ring that fails is given up at once: a frozen Redis must not block pages.
CELERY_BROKER_URL = REDIS_URL or "memory://localhost"
CELERY_BROKER_TRANSPORT_OPTIONS = (
    {"socket_timeout": 2, "socket_connect_timeout": 2, "max_retries": 0}
    if REDIS_URL
    else {"polling_interval": 0.01}
)
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_TASK_PUBLISH_RETRY = False
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_DEFAULT_QUEUE = "backtrail"
CELERY_WORKER_POOL = "threads"  # polars releases the GIL, and hangs in a forked child.
CELERY_WORKER_CONCURRENCY = 4
CELERY_WORKER_PREFETCH_MULTIPLIER = 0
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False

LOG_LEVEL = environment.choice(
    "BACKTRAIL_LOG_LEVEL", "debug", "info", "warning", "error", default="info"
).upper()
_log_format = environment.choice(
    "BACKTRAIL_LOG_FORMAT", "json", "text", default="text" if os.isatty(2) else "json"
)
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "json": {"()": "lineage_core.logs.Json"},
        "text": {"()": "lineage_core.logs.Text"},
    },
    "handlers": {
        "stderr": {"class": "logging.StreamHandler", "formatter": _log_format},
        "nowhere": {"class": "logging.NullHandler"},
    },
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        # Its messages may quote a secret. With no handler at all, Python would print them.
        "apprise": {"handlers": ["nowhere"], "level": "WARNING", "propagate": False},
        "urllib3": {"level": "ERROR"},
        "waitress.queue": {"level": "ERROR"},
    },
}
