"""A program that checks one apprise address, or sends one message to it: JSON in, JSON out."""

import json
import re
import sys
from typing import Any

import apprise


def answer(address: str, title: str = "", body: str = "") -> dict[str, Any]:
    asset = apprise.AppriseAsset(app_id="Paperclip", app_desc="Paperclip", http_redirects=False)
    service = apprise.Apprise.instantiate(address, asset=asset)
    if service is None or not service.enabled:
        return {}
    if not body:
        return {"service": str(service.service_name)}
    service.redirects = False
    with apprise.LogCapture(level=apprise.logging.WARNING) as log:
        sender = apprise.Apprise(service, asset=asset)
        if sender.notify(body, title, body_format=apprise.NotifyFormat.TEXT):
            return {"sent": True}
        # Only the number leaves here: the rest of a line may quote the address.
        status = re.search(r"error=([3-5]\d\d)\b", log.getvalue())
    return {"status": status and int(status[1])}


if __name__ == "__main__":
    json.dump(answer(**json.load(sys.stdin.buffer)), sys.stdout)
