"""Amounts in a currency's smallest unit."""

from decimal import ROUND_HALF_UP, Decimal
from functools import cache

from babel.numbers import get_currency_precision


@cache
def smallest_unit(currency: str) -> Decimal:
    return Decimal(1).scaleb(-get_currency_precision(currency))


def rounded(amount: float | Decimal, currency: str) -> Decimal:
    # Adding zero turns -0.00 into 0.00.
    return Decimal(str(amount)).quantize(smallest_unit(currency), ROUND_HALF_UP) + 0
