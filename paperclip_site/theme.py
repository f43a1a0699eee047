from typing import Any

UNFOLD: dict[str, Any] = {"SITE_TITLE": "Paperclip", "SITE_HEADER": "Paperclip", "SITE_URL": None}
