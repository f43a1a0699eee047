"""Hands a delivery to the outside. It uses no database, and no error of its repeats an address."""

import json
import smtplib
import subprocess
import sys
import time
import urllib.error
import urllib.request
from http.client import HTTPException
from typing import Any

from django.conf import settings
from django.core.mail import EmailMessage, get_connection
from django.utils.translation import gettext as _

from companies.base.api.wire import Json, dumps
from companies.base.errors import AgainstRule
from companies.base.signing import SIGNATURE_HEADER, TIMESTAMP_HEADER, signature
from companies.notices.models import Channel, Delivery
from companies.notices.news import one_line, page_url

TIMEOUT_SECONDS = 15
CHAT_TIMEOUT_SECONDS = 60
# Whatever would make a chat program call people, or hide an address behind other words.
_DISARMED = str.maketrans({"@": "@\N{ZERO WIDTH SPACE}", "<": "‹", ">": "›", "[": "(", "]": ")"})


class Undelivered(Exception):
    def __init__(self, message: str, *, is_final: bool = False) -> None:
        super().__init__(message)
        self.is_final = is_final


def send(delivery: Delivery) -> None:
    try:
        _SENDERS[delivery.channel.kind](delivery, delivery.channel)
    except smtplib.SMTPRecipientsRefused as error:
        ((code, _reply),) = error.recipients.values()
        problem = _("The mail server refused the address (%(code)s).") % {"code": code}
        raise Undelivered(problem, is_final=code >= 500) from None
    except smtplib.SMTPResponseException as error:
        problem = _("The mail server answered %(code)s.") % {"code": error.smtp_code}
        is_final = isinstance(error, smtplib.SMTPDataError) and error.smtp_code >= 500
        raise Undelivered(problem, is_final=is_final) from None
    except urllib.error.HTTPError as error:
        error.close()
        raise _refused(error.code) from None
    except (OSError, HTTPException, UnicodeError, subprocess.TimeoutExpired) as error:
        cause = error.reason if isinstance(error, urllib.error.URLError) else error
        if isinstance(cause, TimeoutError | subprocess.TimeoutExpired):
            raise Undelivered(_("It did not answer in time.")) from None
        said = getattr(cause, "strerror", None) or type(cause).__name__
        raise Undelivered(_("It could not be reached (%(cause)s).") % {"cause": said}) from None


def chat_service(address: str) -> str:
    """The name of the service that apprise finds at this address. Nothing is sent."""
    if name := _ask_apprise({"address": address}).get("service"):
        return name
    problem = _("This is no address of a known service. Paste its webhook URL, or an apprise URL.")
    raise AgainstRule(problem, field="address")


def _refused(status: int) -> Undelivered:
    if 300 <= status < 400:
        problem = _("It answered with a redirect, which is not followed. Give the final address.")
        return Undelivered(problem, is_final=True)
    is_final = status < 500 and status not in (408, 425, 429)
    return Undelivered(_("It answered with status %(code)s.") % {"code": status}, is_final=is_final)


def _heading(delivery: Delivery) -> str:
    return one_line(f"{delivery.channel.company}: {delivery.title}")


def _text(delivery: Delivery, *, in_chat: bool = False) -> str:
    """A lone notice has its title in the heading."""
    blocks = []
    for notice in delivery.notices:
        said = [notice["title"] if notice["title"] != delivery.title else "", notice["text"]]
        words = "\n".join(filter(None, said))
        blocks.append(
            f"{words.translate(_DISARMED) if in_chat else words}\n{notice['url']}".strip()
        )
    if delivery.left_out:
        more = _("And %(count)s more:") % {"count": delivery.left_out}
        blocks.append(f"{more}\n{page_url('index')}")
    return "\n\n".join(blocks)


def _mail(delivery: Delivery, channel: Channel) -> None:
    if not settings.EMAIL_IS_SET:
        raise Undelivered(_("No mail server is set. The operator sets EMAIL_URL."), is_final=True)
    choices = _("Choose what you hear of:"), page_url("notices_channel_change", channel.pk)
    EmailMessage(
        # A mail program would decode whatever follows "=?".
        subject=_heading(delivery).replace("=?", "= ?"),
        body="\n".join([_text(delivery), "", "-- ", *choices, ""]),
        to=[channel.recipient],
        headers={"Message-ID": f"<{delivery.pk}@paperclip>", "Auto-Submitted": "auto-generated"},
        connection=get_connection(timeout=TIMEOUT_SECONDS),
    ).send()


class _StayPut(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *args: Any, **options: Any) -> None:
        return None


def _post(delivery: Delivery, body: bytes, headers: dict[str, str]) -> None:
    common = {
        "Content-Type": "application/json",
        "User-Agent": "Paperclip",
        "Idempotency-Key": str(delivery.pk),
    }
    request = urllib.request.Request(delivery.channel.recipient, body, common | headers)
    urllib.request.build_opener(_StayPut).open(request, timeout=TIMEOUT_SECONDS).close()


def _webhook(delivery: Delivery, channel: Channel) -> None:
    body = dumps(
        {
            "id": delivery.pk,
            "companyId": delivery.company_id,
            "title": delivery.title,
            "notices": delivery.notices,
            "leftOut": delivery.left_out,
        }
    )
    now = str(int(time.time()))
    proof = {TIMESTAMP_HEADER: now, SIGNATURE_HEADER: signature(channel.secret, body, now)}
    _post(delivery, body, proof)


def _openclaw(delivery: Delivery, channel: Channel) -> None:
    """/hooks/wake takes a line for the main session, and /hooks/agent a turn of its own."""
    text = f"{_heading(delivery)}\n{_text(delivery)}"
    is_wake = channel.recipient.rstrip("/").endswith("/wake")
    body = {"text": text, "mode": "now"} if is_wake else {"message": text, "name": "Paperclip"}
    _post(delivery, dumps(body), {"Authorization": f"Bearer {channel.secret}"})


def _chat(delivery: Delivery, channel: Channel) -> None:
    title, body = _heading(delivery).translate(_DISARMED), _text(delivery, in_chat=True)
    answer = _ask_apprise({"address": channel.recipient, "title": title, "body": body})
    if answer.get("status"):
        raise _refused(answer["status"])
    if not answer.get("sent"):
        raise Undelivered(_("It could not be reached, or did not take the message."))


def _ask_apprise(question: Json) -> Json:
    """In a process of its own, which takes apprise's memory with it and can be given a deadline."""
    done = subprocess.run(
        [sys.executable, "-P", "-m", "companies.notices.chat"],
        input=dumps(question),
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        timeout=CHAT_TIMEOUT_SECONDS,
        check=False,
    )
    return json.loads(done.stdout) if done.returncode == 0 else {}


_SENDERS = {
    Channel.Kind.EMAIL.value: _mail,
    Channel.Kind.CHAT.value: _chat,
    Channel.Kind.WEBHOOK.value: _webhook,
    Channel.Kind.OPENCLAW.value: _openclaw,
}
