"""Backups, storage, mail, logs and monitoring."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any

from django.core.exceptions import ImproperlyConfigured

from paperclip_site import home
from paperclip_site.variables import choice, env, number, text

BACKUP_DIR = (
    Path(text("PAPERCLIP_BACKUP_DIR") or home.location() / "backups").expanduser().resolve()
)
BACKUPS_KEPT = number("PAPERCLIP_BACKUPS_KEPT", 7)
LOG_RETENTION_DAYS = number("PAPERCLIP_LOG_RETENTION_DAYS", 0, least=0)
HOUSEKEEPING_SEC = number("PAPERCLIP_HOUSEKEEPING_SEC", 600)
RATE_LIMIT = number("PAPERCLIP_RATE_LIMIT", 0, least=0)
METRICS_TOKEN = text("PAPERCLIP_METRICS_TOKEN")
SENTRY_DSN = text("SENTRY_DSN")

STORAGES: dict[str, Any] = {
    "default": {"BACKEND": "django.core.files.storage.FileSystemStorage"},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
if _bucket := text("PAPERCLIP_S3_BUCKET"):
    if not find_spec("storages"):
        raise ImproperlyConfigured(
            "PAPERCLIP_S3_BUCKET is set but django-storages is absent: install the `s3` extra."
        )
    STORAGES["default"] = {
        "BACKEND": "storages.backends.s3.S3Storage",
        "OPTIONS": {"bucket_name": _bucket, "endpoint_url": text("PAPERCLIP_S3_ENDPOINT") or None},
    }

EMAIL_IS_SET = bool(text("EMAIL_URL"))
if EMAIL_IS_SET:
    globals().update(env.email_url("EMAIL_URL"))
EMAIL_TIMEOUT = 20
DEFAULT_FROM_EMAIL = text("DEFAULT_FROM_EMAIL", "Paperclip <paperclip@localhost>")

_formatter = {"text": "TextFormatter", "json": "JsonFormatter"}[
    choice("PAPERCLIP_LOG_FORMAT", "text", "json")
]
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"ours": {"()": f"paperclip_site.operations.logs.{_formatter}"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "ours"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        # Their warnings hold paths, such as a sign-in link, and whatever was typed as a name.
        "django": {"handlers": [], "level": "ERROR"},
        "axes": {"level": "ERROR"},
        "django-q": {"handlers": ["stderr"], "propagate": False},
    },
}
