"""How much a pack and its files may hold. Each limit is tested before the work that it guards."""

from engine.errors import InputError

MEGABYTE = 2**20
FILE_MEGABYTES = 1024
"""Of any one file and, for a workbook or a skops file, of what it unpacks to."""
ROWS = 2_000_000
FEATURES = 2000
TREES = 20_000
EXACT_MEGABYTES = 2048
"""Of the tables that exact explanations need. A larger model is explained by estimates."""


def within(count: float, limit: int, what: str, place: str, remedy: str) -> None:
    if count > limit:
        raise InputError(f"{place}: has {count:,.0f} {what}, and the limit is {limit:,}. {remedy}.")


def check_size(size: int, place: str) -> None:
    within(-(-size // MEGABYTE), FILE_MEGABYTES, "megabytes", place, "Split it, or use a smaller one")


def check_trees(count: int, place: str) -> None:
    within(count, TREES, "trees", place, "Train it with fewer")
