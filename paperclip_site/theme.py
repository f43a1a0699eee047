"""Unfold's settings. Our own styles are in static/paperclip, and use these colours."""

from typing import Any

_SHADES = ["50", "100", "200", "300", "400", "500", "600", "700", "800", "900", "950"]


def _palette(colours: str) -> dict[str, str]:
    return {shade: f"#{colour}" for shade, colour in zip(_SHADES, colours.split(), strict=True)}


UNFOLD: dict[str, Any] = {
    "SITE_TITLE": "Paperclip",
    "SITE_HEADER": "Paperclip",
    "SITE_URL": None,
    "SITE_FAVICONS": [
        {"rel": "icon", "type": "image/svg+xml", "href": "/static/paperclip/icon.svg"}
    ],
    "BORDER_RADIUS": "7px",
    "STYLES": [f"/static/paperclip/css/{name}.css" for name in ("shell", "parts", "forms", "pages")]
    + ["/static/money/money.css"],
    "COLORS": {
        "base": _palette(
            "f8f8fa f1f1f4 e5e5ea d3d3da a0a0ac 666672 50505b 34343d 24242b 16161a 0f0f12"
        ),
        "primary": _palette(
            "f1f1fe e4e5fd cdcffb b0b3f8 979bf5 7478ec 5355d6 4445b8 383994 303175 1e1e45"
        ),
    },
}
