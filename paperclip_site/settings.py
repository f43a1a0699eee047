import os
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured

from paperclip_site import home
from paperclip_site.accounts.settings import *  # noqa: F403
from paperclip_site.accounts.settings import OIDC_ISSUER
from paperclip_site.operations.settings import *  # noqa: F403
from paperclip_site.theme import UNFOLD  # noqa: F401
from paperclip_site.variables import choice, env, items, number, text

ENV_FILES = home.env_files()
BASE_DIR = home.CODE
# A wheel carries templates, static files and translations inside this package.
ASSETS = BASE_DIR if (BASE_DIR / "manage.py").exists() else Path(__file__).parent
HOME = home.location()
HOST_NAME = text("PAPERCLIP_HOST_NAME", home.read("host"))[-100:]
SECRET_KEY = home.read("keys/signing")

# Where `paperclip start` last listened, which is how agents on this machine reach the API.
API_URL = home.read("address") or "http://127.0.0.1:3100"
PUBLIC_URL = text("PAPERCLIP_PUBLIC_URL").rstrip("/")
_public = urlsplit(PUBLIC_URL)
if PUBLIC_URL and not (_public.scheme in ("http", "https") and _public.hostname):
    raise ImproperlyConfigured("PAPERCLIP_PUBLIC_URL must look like https://paperclip.example.com.")
ALLOWED_HOSTS = [
    "127.0.0.1",
    "localhost",
    "[::1]",
    *items("PAPERCLIP_ALLOWED_HOSTS"),
]
ALLOWED_HOSTS += [_public.hostname] if _public.hostname else []
CSRF_TRUSTED_ORIGINS = [f"{_public.scheme}://{_public.netloc}"] if PUBLIC_URL else []
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = _public.scheme == "https"
if SECURE_SSL_REDIRECT:
    SECURE_SSL_HOST = _public.netloc
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_REDIRECT_EXEMPT = ["^metrics$"]
    SECURE_HSTS_SECONDS = 180 * 24 * 3600
# The first two would bind sites that are not ours; for the third, see AXES_LOCKOUT_PARAMETERS.
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021", "axes.W006"]
SESSION_COOKIE_NAME, CSRF_COOKIE_NAME = "paperclip_session", "paperclip_csrf"

MAX_RUNS = number("PAPERCLIP_MAX_RUNS", 16)
WEB_PROCESSES = number("PAPERCLIP_WEB_PROCESSES", min(os.cpu_count() or 1, 2))
RUN_MEMORY_MB = number("PAPERCLIP_RUN_MEMORY_MB", 4096)
RUN_LOG_MB = number("PAPERCLIP_RUN_LOG_MB", 256)
RUN_SILENCE_SEC = number("PAPERCLIP_RUN_SILENCE_SEC", 900)
RETRY_BASE_SEC = number("PAPERCLIP_RETRY_BASE_SEC", 5)
HIDDEN_PATHS = [os.path.expanduser(p) for p in items("PAPERCLIP_HIDDEN_PATHS")]
CONFINEMENT = choice("PAPERCLIP_CONFINEMENT", "on", "off")
LEASE_SEC = number("PAPERCLIP_LEASE_SEC", 30, least=6)


def _database() -> dict[str, Any]:
    if url := text("DATABASE_URL"):
        if urlsplit(url).scheme not in ("postgres", "postgresql"):
            raise ImproperlyConfigured("DATABASE_URL must start with postgres://, or be unset.")
        database = env.db_url_config(url)
        # A broken link must be noticed at both ends, or a host that is cut off in the middle of a
        # change would hold its company's lock for hours.
        options = {
            "connect_timeout": 5,
            "keepalives_idle": 5,
            "keepalives_interval": 2,
            "tcp_user_timeout": 10_000,
            "options": "-c tcp_keepalives_idle=5 -c tcp_keepalives_interval=2 "
            "-c tcp_keepalives_count=3 -c tcp_user_timeout=10000",
        }
        options |= database.get("OPTIONS", {})
        return database | {"OPTIONS": options, "CONN_HEALTH_CHECKS": True}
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
    "allauth",
    "allauth.account",
    "allauth.socialaccount",
    *(["allauth.socialaccount.providers.openid_connect"] if OIDC_ISSUER else []),
    "axes",
    "django_q",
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
    "runs.functions",
    "paperclip_site.operations",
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
    "allauth.account.middleware.AccountMiddleware",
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
