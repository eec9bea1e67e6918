"""What a column's name and values suggest about it. The pack's owner has the last word on all of it."""

import math
import re
from collections.abc import Collection, Iterable

import numpy as np

from engine.arrays import Floats
from engine.schema import Unit

PROTECTED = re.compile(
    r"\b(sex|gender|male|female|race|racial|ethnic\w*|religio\w*|marital|marriage|married|divorced|widowed"
    r"|nationality|national origin|citizen\w*|foreign\w*|disab\w*|pregnan\w*|public assistance)\b"
)
AGE = re.compile(r"\b(age|birth\w*|dob)\b")
THINGS_WITH_AN_AGE = re.compile(
    r"\b(vehicle|veh|car|account|building|home|property|roof|loan|credit|file|trade|policy)\b"
)
UNITS: dict[Unit, str] = {
    "percent": r"percent|pct",
    "number": r"ratio|per|rate|score",
    "count": r"count|num|number|inquiries|delinquencies|accounts|claims",
    "months": r"months?",
    "years": r"years|age",
    "money": r"amt|amount|income|salary|bal|balance|limit|price|value|loan|debt|bill|excess|deductible|usd|eur|gbp",
}
STANDARD = {
    "credit": {
        "debt-to-income": r"dti|debt to income",
        "credit-use": r"utili[sz]ation|util",
        "late-payments": r"delinq\w*|late|arrears|past due|dpd",
        "inquiries": r"inq|inquir\w+|enquir\w+",
        "bankruptcy": r"bankrupt\w*",
        "collections": r"collections?|judg\w+",
        "employment-length": r"emp\w* (length|years|months|duration)",
        "collateral": r"ltv|loan to value|collateral|property value",
        "residence-type": r"housing|home ownership",
        "credit-experience": r"credit history|oldest",
        "loan-terms": r"loan amo?u?nt|term|duration",
        "income": r"income|salary",
    },
    "insurance": {
        "no-claims": r"no claims?|ncd|ncb|bonus",
        "claims": r"claims?",
        "driving-experience": r"licen[cs]ed?|driver age",
        "vehicle-use": r"mileage|miles|km",
        "vehicle": r"vehicle|veh|car|power",
        "location": r"area|region|postcode|zip|territory",
        "deductible": r"deductible|excess",
        "sum-insured": r"sum insured|coverage",
    },
}
_NINES = {sign * (10.0**digits - less) for sign in (1, -1) for digits in range(2, 10) for less in (1, 2, 3, 4)}


def words_of(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[^\W\d_])(?=\d)", " ", name)
    return " ".join(re.findall(r"[^\W_]+", spaced)).lower()


def label_of(name: str) -> str:
    return words_of(name).capitalize() or name


def is_likely_protected(name: str, sector: str) -> bool:
    """Age is a lawful factor in most insurance."""
    words = words_of(name)
    is_age = AGE.search(words) and not THINGS_WITH_AN_AGE.search(words)
    return bool(PROTECTED.search(words) or (is_age and sector == "credit"))


def unit_of(name: str, quantities: Floats) -> Unit:
    unit: Unit = next((unit for unit, words in UNITS.items() if re.search(rf"\b({words})\b", words_of(name))), "number")
    top = np.abs(quantities).max(initial=0)
    # A share from 0 to 1 would print as 0.4%, and a logarithm as $10.
    implausible = {"percent": top <= 1.5, "money": top < 200, "count": (quantities % 1).any(), "years": top > 150}
    return "number" if implausible.get(unit) else unit


def special_codes(column: Floats) -> list[float]:
    """A few whole negative numbers where the rest are not negative, and runs of nines far from the rest."""
    values, counts = np.unique(column[~np.isnan(column)], return_counts=True)
    nines, rest = (values[np.isin(values, list(_NINES), invert=invert)] for invert in (False, True))
    codes = [code for code in nines if len(rest) and abs(code) > 2 * np.abs(rest).max()]
    negative = (values < 0) & ~np.isin(values, codes)
    if negative.sum() <= 3 < len(values) - negative.sum():
        codes += [
            code for code, count in zip(values[negative], counts[negative], strict=True) if code % 1 == 0 and count > 2
        ]
    return sorted(map(float, codes))


def grid_of(quantities: Floats) -> dict[str, float]:
    """A round step that parts the usual range into some dozens, and that range."""
    if not len(quantities):
        return {}
    low, high = np.quantile(quantities, [0.01, 0.99]).tolist()
    wanted = max((high - low) / 100, 0 if (quantities % 1).any() else 1) or 1
    power = math.floor(math.log10(wanted))
    step = next(size for digit in (1, 2, 5, 10) if (size := float(f"{digit}e{power}")) >= wanted)
    places = max(0, -power)
    return {
        "min": round(math.floor(low / step) * step, places),
        "max": round(math.ceil(high / step) * step, places),
        "step": step,
    }


def standard_reason(names: Iterable[str], sector: str, taken: Collection[str]) -> str | None:
    words = " | ".join(map(words_of, names))
    matches = (code for code, pattern in STANDARD[sector].items() if re.search(rf"\b({pattern})\b", words))
    return next((code for code in matches if code not in taken), None)
