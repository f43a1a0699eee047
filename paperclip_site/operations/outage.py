import sys

from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse
from django.utils.html import format_html
from django.utils.translation import gettext as _

from companies.base.errors import outage_cause

_PAGE = (
    '<!doctype html><meta name="viewport" content="width=device-width"><title>Paperclip</title>'
    '<body style="font:16px/1.5 system-ui;max-width:34rem;margin:20vh auto;padding:1rem;'
    'color-scheme:light dark"><h1>{}</h1><p>{}</p>'
)


def server_error(request: HttpRequest) -> HttpResponse:
    """It uses no template, since pages need the database."""
    error = sys.exc_info()[1]
    if isinstance(error, OperationalError | InterfaceError):
        advice = _("Nothing that was saved is lost. Reload this page when that is put right.")
        return HttpResponse(format_html(_PAGE, outage_cause(error), advice), status=503)
    advice = _("The operator can find the cause in Paperclip's log.")
    return HttpResponse(format_html(_PAGE, _("Something went wrong."), advice), status=500)
