from collections.abc import Mapping

from agents.budgets.models import Price
from agents.budgets.usage import TOKEN_KINDS

MILLION = 1_000_000


def estimate(model: str, tokens: Mapping[str, int]) -> int | None:
    """The list price in millionths of a dollar, or None for a model that has none."""
    if price := Price.objects.filter(model=model).first():
        return own_price(price, tokens)
    import genai_prices  # large, and needed only by a process that meets usage with no cost

    usage = genai_prices.Usage(
        input_tokens=sum(tokens.values()) - tokens["output_tokens"],
        cache_read_tokens=tokens["cached_input_tokens"],
        cache_write_tokens=tokens["cache_write_tokens"],
        output_tokens=tokens["output_tokens"],
    )
    try:
        return round(genai_prices.calc_price(usage, model.rpartition("/")[2]).total_price * MILLION)
    except LookupError:
        return None


def own_price(price: Price, tokens: Mapping[str, int]) -> int:
    """Cached tokens with no price of their own cost what other input does."""
    total = 0
    for kind in TOKEN_KINDS:
        rate = getattr(price, kind)
        total += tokens[kind] * (price.input_tokens if rate is None else rate)
    return (total + MILLION // 2) // MILLION
