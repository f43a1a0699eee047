"""Log lines and error reports, with no secret in them."""

import json
import logging
from datetime import UTC, datetime
from typing import Any

from django.apps import apps
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import InterfaceError, OperationalError


def concealed(value: Any) -> Any:
    """Without our tokens, our own passwords, and every secret that this process has decrypted."""
    if not apps.ready:
        return value
    from companies.vault.concealment import conceal_seen

    own = [settings.SECRET_KEY, settings.METRICS_TOKEN, settings.EMAIL_HOST_PASSWORD]
    return conceal_seen(value, also=[*own, str(settings.DATABASES["default"].get("PASSWORD"))])


class TextFormatter(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")

    def formatException(self, info: Any) -> str:
        """An outage is not a bug, and its traceback would tell nothing."""
        if isinstance(info[1], OperationalError | InterfaceError):
            return "The database failed: " + str(info[1]).partition("\n")[0]
        return super().formatException(info)

    def format(self, record: logging.LogRecord) -> str:
        return concealed(super().format(record).encode(errors="replace").decode())


class JsonFormatter(TextFormatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat("T", "milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "pid": record.process,
            "message": record.getMessage().encode(errors="replace").decode(),
        }
        if record.exc_info:
            line["error"] = self.formatException(record.exc_info).encode(errors="replace").decode()
        return json.dumps(concealed(line))


def start_sentry() -> None:
    """Sends what is logged as an error, and never a request, a variable or a query."""
    try:
        import sentry_sdk
        from sentry_sdk.integrations.logging import LoggingIntegration
    except ImportError as error:
        raise ImproperlyConfigured(
            "SENTRY_DSN is set but sentry-sdk is absent: install Paperclip's `sentry` extra."
        ) from error

    sentry_sdk.init(
        settings.SENTRY_DSN,
        default_integrations=False,
        integrations=[LoggingIntegration(level=None, event_level=logging.ERROR)],
        data_collection={"stack_frame_variables": False},
        auto_session_tracking=False,
        before_send=lambda event, _hint: concealed(event | {"extra": {}}),
    )
