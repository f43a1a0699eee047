import pytest
from django.forms import ValidationError
from hypothesis import given
from hypothesis import strategies as st

from agents.budgets.selectors.reports import whole_cents
from companies.org.amounts import MAX_MICROS, as_typed, format_money, parse_money, to_cents


@pytest.mark.parametrize(
    ("typed", "cents"),
    [
        ("$1,200", 120_000),
        ("1200.50", 120_050),
        (" $ 1,200.5 ", 120_050),
        ("1 200", 120_000),
        ("1.200,50", 120_050),
        ("1'200", 120_000),
        ("1.5k", 150_000),
        ("40 USD", 4000),
        (".5", 50),
        ("＄１２", 1200),
        ("0", 0),
    ],
)
def test_amounts_are_read_as_people_type_them(typed, cents):
    assert parse_money(typed) == cents * 10_000


@pytest.mark.parametrize(
    ("typed", "answer"),
    [
        ("1.200", "Do you mean $1.20 or $1200?"),
        ("12,50", "Do you mean $12.50 or $1250?"),
        ("€5", "US dollars"),
        ("-5", "US dollars"),
        ("1,2,3", "US dollars"),
        ("1e9", "US dollars"),
        (".", "US dollars"),
        ("0.005", "at most 2 decimals"),
        ("9" * 39, "The most is"),
        ("5" + " " * 70 + "million", "US dollars"),
    ],
)
def test_an_unclear_amount_is_asked_about_and_never_guessed(typed, answer):
    with pytest.raises(ValidationError) as refusal:
        parse_money(typed)
    assert answer in refusal.value.messages[0]


@given(st.integers(0, MAX_MICROS))
def test_an_amount_that_a_form_shows_reads_back_the_same(micros):
    assert parse_money(as_typed(micros), decimals=6) == micros
    whole = micros // 10_000 * 10_000
    assert parse_money(as_typed(whole)) == whole


def test_a_small_or_unknown_cost_never_reads_as_nothing():
    shown = [format_money(micros) for micros in (None, 1, 0, -2_500_000, 1_234_565_000)]
    assert shown == ["unpriced", "<$0.01", "$0.00", "-$2.50", "$1,234.57"]


@given(st.lists(st.integers(-(10**7), 10**7)))
def test_rounded_parts_add_up_to_the_rounded_total(amounts):
    cents = whole_cents(amounts)
    assert sum(cents) == to_cents(sum(amounts))
    assert all(abs(c * 10_000 - m) < 10_000 for c, m in zip(cents, amounts, strict=True))
