"""Reading past the faults in a `pack.toml`, only so that the faults behind them can be listed in the same run."""

from copy import deepcopy
from typing import Any

from pydantic import ValidationError

from engine.manifest import spec_type
from engine.schema import PackSpec

STAND_INS = {
    **dict.fromkeys(("name", "label", "phone", "regime", "version", "heading", "text"), "?"),
    "format": 1,
    "kind": "decision",
    "sector": "credit",
    "locale": "en",
    "currency": "USD",
    "credit_report": False,
    "sender": {},
    "address": ["?"],
    "uses_score": False,
    "approve": "below",
    "cutoff": 0.5,
}
_KEPT_OF_A_FEATURE = ("label", "reason", "unit", "derived", "protected")
ATTEMPTS = 5


def salvaged(settings: dict[str, Any]) -> PackSpec | None:
    """The settings with each faulty key left out or stood in for. Nothing may be decided by them."""
    settings = deepcopy(settings)
    for _ in range(ATTEMPTS):
        try:
            return spec_type(settings).model_validate(settings)
        except ValidationError as error:
            for problem in error.errors():
                _mend(settings, problem["loc"], problem["type"])
    return None


def _mend(settings: dict[str, Any], path: tuple[Any, ...], fault: str) -> None:
    """The path may go on past the key, into a list or a branch of a union."""
    table: Any = settings
    while len(path) > 1 and (inner := _table_at(table, path[0])) is not None:
        table, path = inner, path[1:]
    key = path[0]
    if not isinstance(table, dict):
        return
    if fault == "missing" and key in STAND_INS:
        table[key] = deepcopy(STAND_INS[key])
    elif fault == "value_error" and isinstance(table.get(key), dict):
        table[key] = {name: value for name, value in table[key].items() if name in _KEPT_OF_A_FEATURE}
    else:
        table.pop(key, None)


def _table_at(parent: Any, key: Any) -> Any:
    """A table or a list of tables; None for a plain value."""
    inner = parent[key] if isinstance(parent, list) else parent.get(key)
    is_list_of_tables = isinstance(inner, list) and all(isinstance(item, dict) for item in inner)
    return inner if isinstance(inner, dict) or is_list_of_tables else None
