"""How a webhook is signed, whichever way it travels."""

import hmac

TIMESTAMP_HEADER = "X-Paperclip-Timestamp"
SIGNATURE_HEADER = "X-Paperclip-Signature"


def signature(secret: str, body: bytes, timestamp: str = "") -> str:
    signed = f"{timestamp}.".encode() + body if timestamp else body
    return "sha256=" + hmac.new(secret.encode(), signed, "sha256").hexdigest()
