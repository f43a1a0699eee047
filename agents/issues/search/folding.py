import re
import unicodedata

_ACCENTS = re.compile("[\u0300-\u036f]+")
# Letters that Unicode does not split into a base and an accent.
_PLAIN = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})


def fold(text: str) -> str:
    """The text without case, accents, full-width forms or runs of white space."""
    if not text.isascii():
        bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
        text = unicodedata.normalize("NFC", bare.translate(_PLAIN))
    return " ".join(text.lower().split())
