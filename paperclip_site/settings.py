"""Every variable read here is listed in docs/configuration.md."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured

from paperclip_site import home
from paperclip_site.theme import UNFOLD  # noqa: F401

ENV_FILES = home.env_files()
env = environ.Env()


def _number(name: str, default: int) -> int:
    text = env.str(name, "").strip() or str(default)
    if not text.isdecimal() or int(text) < 1:
        raise ImproperlyConfigured(f"{name} is {text!r}: set it to a whole number above 0.")
    return int(text)


BASE_DIR = home.CODE
# A wheel carries templates, static files and translations inside this package.
ASSETS = BASE_DIR if (BASE_DIR / "manage.py").exists() else Path(__file__).parent
HOME = home.location()
HOST_NAME = home.read("host")
SECRET_KEY = home.read("keys/signing")

# Where `paperclip start` last listened, which is how agents on this machine reach the API.
API_URL = home.read("address") or "http://127.0.0.1:3100"
PUBLIC_URL = env.str("PAPERCLIP_PUBLIC_URL", "").rstrip("/")
_public = urlsplit(PUBLIC_URL)
if PUBLIC_URL and not (_public.scheme in ("http", "https") and _public.hostname):
    raise ImproperlyConfigured("PAPERCLIP_PUBLIC_URL must look like https://paperclip.example.com.")
ALLOWED_HOSTS = [
    "127.0.0.1",
    "localhost",
    "[::1]",
    *env.list("PAPERCLIP_ALLOWED_HOSTS", default=[]),
]
ALLOWED_HOSTS += [_public.hostname] if _public.hostname else []
CSRF_TRUSTED_ORIGINS = [f"{_public.scheme}://{_public.netloc}"] if PUBLIC_URL else []
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = _public.scheme == "https"
SESSION_COOKIE_NAME, CSRF_COOKIE_NAME = "paperclip_session", "paperclip_csrf"

MAX_RUNS = _number("PAPERCLIP_MAX_RUNS", 16)
WEB_PROCESSES = _number("PAPERCLIP_WEB_PROCESSES", min(os.cpu_count() or 1, 2))
RUN_MEMORY_MB = _number("PAPERCLIP_RUN_MEMORY_MB", 4096)
RUN_LOG_MB = _number("PAPERCLIP_RUN_LOG_MB", 256)
RUN_SILENCE_SEC = _number("PAPERCLIP_RUN_SILENCE_SEC", 900)
RETRY_BASE_SEC = _number("PAPERCLIP_RETRY_BASE_SEC", 5)
HIDDEN_PATHS = [os.path.expanduser(p) for p in env.list("PAPERCLIP_HIDDEN_PATHS", default=[])]
CONFINEMENT = env.str("PAPERCLIP_CONFINEMENT", "") or "on"
if CONFINEMENT not in ("on", "off"):
    raise ImproperlyConfigured(f"PAPERCLIP_CONFINEMENT is {CONFINEMENT!r}: set it to on or off.")


def _database() -> dict[str, Any]:
    if url := env.str("DATABASE_URL", ""):
        if urlsplit(url).scheme not in ("postgres", "postgresql"):
            raise ImproperlyConfigured("DATABASE_URL must start with postgres://, or be unset.")
        database = env.db_url_config(url)
        return database | {"OPTIONS": {"connect_timeout": 5} | database.get("OPTIONS", {})}
    return {
        "ENGINE": "companies.base.sqlite",
        "NAME": str(HOME / "paperclip.sqlite3"),
        "OPTIONS": {
            "transaction_mode": "IMMEDIATE",
            "timeout": 30,
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
        },
    }


# Every process has a fixed number of threads, and each keeps its connection.
DATABASES = {"default": _database() | {"CONN_MAX_AGE": None}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

INSTALLED_APPS = [
    "unfold.apps.BasicAppConfig",
    "unfold.contrib.filters",
    "unfold.contrib.forms",
    "paperclip_site.admin_app.AdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "axes",
    "django_q",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "companies.org",
    "companies.activity",
    "companies.notices",
    "companies.planning",
    "companies.vault",
    "agents.staff",
    "agents.wakes",
    "agents.issues",
    "agents.approvals",
    "agents.budgets",
    "agents.routines",
    "agents.packages",
    "runs",
    "paperclip_site",
]
# For pages only: the API takes no cookie and needs none of these.
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "paperclip_site.middleware.PageMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "paperclip_site.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "static"]
WHITENOISE_USE_FINDERS = True
MEDIA_ROOT = HOME / "files"
FILE_UPLOAD_TEMP_DIR = HOME / "tmp"  # the system's is open to agents
FILE_UPLOAD_PERMISSIONS = 0o600
MAX_REQUEST_BYTES = 64 * 2**20

LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("zh-hans", "简体中文")]
LOCALE_PATHS = [ASSETS / "locale"]
TIME_ZONE = "UTC"

AUTH_USER_MODEL = "org.User"
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL = "admin:login"
LOGIN_REDIRECT_URL = "admin:index"
LOGOUT_REDIRECT_URL = "admin:login"
# By name alone: agents and every person behind a proxy share one address. A sign-in link from
# the command line still works while a name is locked.
AXES_LOCKOUT_PARAMETERS = ["username"]
AXES_FAILURE_LIMIT = 8
AXES_COOLOFF_TIME = 0.25
AXES_RESET_ON_SUCCESS = True
AXES_ENABLE_ADMIN = False
AXES_DISABLE_ACCESS_LOG = True
SILENCED_SYSTEM_CHECKS = ["axes.W006"]

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["runs.authentication.TokenAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": [],
    "DEFAULT_RENDERER_CLASSES": ["companies.base.api.wire.JsonRenderer"],
    "EXCEPTION_HANDLER": "companies.base.api.failures.answer",
    "UNAUTHENTICATED_USER": None,
    "URL_FORMAT_OVERRIDE": None,
}

HEARTBEAT_TASK = "runs.engine.tasks.heartbeat"
COMPANY_HEARTBEAT_TASK = "runs.engine.tasks.company_heartbeat"
Q_CLUSTER: dict[str, Any] = {
    "name": "paperclip",
    "broker_class": "companies.activity.tasks.DoorbellBroker",
    "orm": "default",
    "workers": 2,
    "timeout": 100,
    "retry": 120,
    "recycle": 2**62,
    "save_limit": -1,
    "ack_failures": True,  # the sweep finds whatever a failed task left undone
    "catch_up": False,
    "guard_cycle": 1,
    "log_level": "WARNING",
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        # These would print paths, which can hold a sign-in token, and whatever was typed as a name.
        "django": {"handlers": [], "level": "ERROR"},
        "axes": {"level": "ERROR"},
    },
}
