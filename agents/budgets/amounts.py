"""Dollars as people read and type them. Members' limits need these too, a layer below."""

from companies.org.amounts import MICROS_PER_CENT, LimitField, MoneyField, format_money, to_cents

__all__ = ["MICROS_PER_CENT", "LimitField", "MoneyField", "format_money", "to_cents"]
