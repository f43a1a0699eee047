"""Text that is stored is English, since agents, the API and people of any language read it.

A page puts it into its reader's language with `retold`.
"""

import gettext
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import NamedTuple

from django.conf import settings
from django.utils import translation

_BLANK = re.compile(r"%\((\w+)\)s")
# Blanks that hold more of our own words. The others hold names, which stay as they are.
_NESTED = {"budget", "cap", "cause", "why"}
# A shorter phrase, such as "Run %(name)s", would also fit what some program printed.
_TELLING_LETTERS = 15
_MOST_SENTENCES = 4


@contextmanager
def in_english() -> Iterator[None]:
    """For words that will be stored, whoever's click causes them. It decorates too."""
    with translation.override(settings.LANGUAGE_CODE):
        yield


def retold(text: str, *, is_title: bool = False) -> str:
    """Stored text in the active language, as far as it starts with messages of ours.

    With `is_title`, the text is known to be one message, which may be short.
    """
    messages = _messages(translation.get_language() or settings.LANGUAGE_CODE)
    told = ""
    for _sentence in range(_MOST_SENTENCES):
        fits = (each.fit(text) for each in messages if is_title or each.is_telling)
        if not text or not (found := next(filter(None, fits), None)):
            break
        words, text = found
        told += words
    return f"{told} {text}" if told and text else told or text


class _Message(NamedTuple):
    english: str
    translated: str
    pieces: list[str]  # the words around its blanks
    is_telling: bool

    def fit(self, text: str) -> tuple[str, str] | None:
        """If the text starts with this message: its translation, and the rest of the text."""
        if not all(piece in text for piece in self.pieces):
            return None
        end = r"(?:\s+|\Z)" if self.english.endswith(".") else r"\Z"
        # A blank ends where the next piece first occurs, which leaves nothing to backtrack over.
        first, *middle = map(re.escape, self.pieces)
        parts = [f"(?>(.+?){piece})" for piece in middle[:-1]] + [f"(.+?){p}" for p in middle[-1:]]
        if not (match := re.match(first + "".join(parts) + end, text)):
            return None
        values = dict(zip(_BLANK.findall(self.english), match.groups(), strict=True))
        values |= {name: retold(values[name]) for name in values.keys() & _NESTED}
        return self.translated % values if values else self.translated, text[match.end() :]


@cache
def _messages(language: str) -> list[_Message]:
    """Those of our own catalogue, the wordiest first."""
    folder, locale = settings.LOCALE_PATHS[0], translation.to_locale(language)
    catalogue = gettext.translation("django", folder, [locale], fallback=True)
    messages = []
    for key, translated in getattr(catalogue, "_catalog", {}).items():
        english = key[0] if isinstance(key, tuple) else key
        pieces = _BLANK.split(english)[::2]
        if letters := sum(map(str.isalpha, "".join(pieces))):
            is_telling = english.endswith(".") or letters >= _TELLING_LETTERS
            messages.append(_Message(english, translated, pieces, is_telling))
    return sorted(messages, key=lambda message: -len("".join(message.pieces)))
