"""Seeded ids, texts and choices. As in life, a few words and a few agents take the most."""

import random
from collections.abc import Callable, Sequence
from datetime import datetime
from itertools import accumulate, product
from typing import Any

_COMMON = """the to and for with review update customer report invoice launch fix draft plan page
data check release design budget contract supplier campaign test migrate onboarding pricing support
ticket forecast audit newsletter 客户 报告 发票"""
_SYLLABLES = [a + b for a, b in product("bcdfghklmnprstvw", ["a", "e", "i", "o", "u", "an", "er"])]


class Chance(random.Random):
    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        rare = ["".join(self.choices(_SYLLABLES, k=self.randint(2, 4))) for _ in range(20_000)]
        word = self.skewed(_COMMON.split() + rare)
        self._words = [word() for _ in range(200_000)]

    def skewed(self, items: Sequence[Any]) -> Callable[[], Any]:
        """Draws the nth item 1/n as often as the first."""
        weights = list(accumulate(1 / place for place in range(1, len(items) + 1)))
        return lambda: self.choices(items, cum_weights=weights)[0]

    def text(self, fewest_words: int, most_words: int) -> str:
        start = self.randrange(len(self._words) - most_words)
        return " ".join(self._words[start : start + self.randint(fewest_words, most_words)])

    def id_at(self, moment: datetime) -> str:
        """A version 7 UUID in hex, as if it had been made then."""
        milliseconds = int(moment.timestamp() * 1000)
        return f"{milliseconds:012x}7{self.getrandbits(12):03x}8{self.getrandbits(60):015x}"

    def one_in(self, count: float) -> bool:
        return self.random() * count < 1
