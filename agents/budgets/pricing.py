from agents.budgets.usage import Usage


def list_price(usage: Usage) -> int | None:
    """The list price in millionths of a dollar, or None for a model that has none."""
    import genai_prices  # large, and needed only by the process that meters runs

    tokens = genai_prices.Usage(
        input_tokens=usage.input_tokens + usage.cached_input_tokens + usage.cache_write_tokens,
        cache_read_tokens=usage.cached_input_tokens,
        cache_write_tokens=usage.cache_write_tokens,
        output_tokens=usage.output_tokens,
    )
    try:
        price = genai_prices.calc_price(tokens, usage.model.rpartition("/")[2])
    except LookupError:
        return None
    return round(price.total_price * 1_000_000)
