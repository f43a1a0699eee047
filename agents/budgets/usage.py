from __future__ import annotations

from dataclasses import dataclass

TOKEN_KINDS = ("input_tokens", "cached_input_tokens", "cache_write_tokens", "output_tokens")


@dataclass(frozen=True)
class Usage:
    """What one run has used of one model so far. The four kinds of token do not overlap."""

    provider: str
    model: str
    input_tokens: int = 0
    cached_input_tokens: int = 0
    cache_write_tokens: int = 0
    output_tokens: int = 0
    micros: int | None = None  # the runtime's own figure for all of the above, if it gave one
    billing_type: str = "unknown"  # or metered_api, or subscription_included
