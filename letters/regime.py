"""A regime: the parts that its letters must have, its clocks and its retention, read from data files."""

import datetime
import tomllib
from collections.abc import Mapping
from functools import cache, lru_cache
from pathlib import Path
from string import Formatter
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Field, model_validator

from engine.errors import InputError, suggestion
from engine.manifest import read_toml, validated
from engine.pack_files import PackFiles
from engine.schema import Label, Paper, Party, Section, Text
from letters.brief import Kind
from letters.document import Place

FOLDER = Path(__file__).with_name("regimes")
SHARED = "_shared"
Condition = Literal[
    "credit",
    "insurance",
    "credit_report",
    "credit_score",
    "outside_sources",
    "model",
    "automated",
    "translated",
    "renewal",
    "fourth_renewal",
    "withdrawn",
    "data",
    "hardship",
]
Fact = Literal[
    "sender",
    "sender_contact",
    "regulator",
    "dispute_body",
    "bureau",
    "bureau_name",
    "score",
    "score_low",
    "score_high",
    "score_date",
    "score_factors",
    "credit_reasons",
    "previous_basis",
    "renews_automatically",
    "renewals",
]


class Cited(Section):
    title: Text
    cite: Text
    status: Literal["read", "second-hand", "unchecked"]
    """Whether the rule was read in the law itself, in someone's account of it, or not at all."""


class Conditional(Cited):
    when: list[Condition] = []
    unless: list[Condition] = []
    since: datetime.date | None = None
    enabled: bool = True

    def applies(self, conditions: set[str], day: datetime.date) -> bool:
        in_force = self.enabled and (self.since is None or day >= self.since)
        return in_force and conditions.issuperset(self.when) and conditions.isdisjoint(self.unless)


class Part(Conditional):
    """With no `text`, `annex` or `enclosure`, the letter must already have a section of this name."""

    kinds: list[Kind]
    place: Place = "back"
    heading: Label | None = None
    text: list[Label] = []
    prescribed: bool = False
    annex: Literal["data-used", "all-factors", "method"] | None = None
    enclosure: str | None = None
    needs: list[Fact] = []
    optional: bool = False
    """It is left out, and not held for, where a fact is missing."""
    rise_from: float | None = None
    """It applies to a premium that rose by this share or more."""
    rise_above: float | None = None

    @model_validator(mode="after")
    def _uses_known_facts(self) -> Self:
        for line in self.text:
            for wording in [line] if isinstance(line, str) else line.values():
                if unknown := placeholders(wording) - set(get_args(Fact)):
                    raise ValueError(f"{{{unknown.pop()}}} is none of {', '.join(get_args(Fact))}")
        return self


class Period(Section):
    days: Annotated[int, Field(ge=0)] = 0
    business_days: Annotated[int, Field(ge=0)] = 0
    months: Annotated[int, Field(ge=0)] = 0


class Clock(Conditional):
    starts: Literal["decision", "contest"]
    duty: Literal["notice", "acknowledge", "answer"]
    period: Period
    extended: Period | None = None
    """The whole period, once the customer has been told in time that it will take longer."""
    rolls: bool = False
    """A last day that is no business day moves to the next one."""


class Retention(Cited):
    months: Annotated[int, Field(ge=0)]


class Regime(Section):
    name: Text
    as_of: datetime.date
    paper: Paper
    country: str | None = None
    subdivision: str | None = None
    dispute_body: Party | None = None
    tenure_may_raise_price: bool = True
    retention: Retention
    parts: dict[str, Part]
    clocks: dict[str, Clock] = {}


def placeholders(text: str) -> set[str]:
    return {name for _, name, _, _ in Formatter().parse(text) if name is not None}


def regime_codes(files: PackFiles | None = None) -> list[str]:
    own = [Path(name) for name in (files.assets if files else ()) if name.startswith("regimes/")]
    return sorted({path.stem for path in (*FOLDER.iterdir(), *own) if path.suffix == ".toml"} - {SHARED})


@lru_cache(maxsize=256)
def load_regime(code: str, files: PackFiles | None = None) -> Regime | None:
    """The built-in file, with the pack's own laid over it key by key. None if there is neither."""
    if code not in regime_codes(files):
        return None
    settings = _settings(code, files, ())
    shared = _built_in(SHARED)
    for table in ("parts", "clocks"):
        entries = settings.get(table, {})
        if isinstance(entries, dict):
            settings[table] = _overlaid({name: shared[table].get(name, {}) for name in entries}, entries)
    return validated(Regime, settings, f"regimes/{code}.toml")


def _settings(code: str, files: PackFiles | None, extending: tuple[str, ...]) -> dict[str, Any]:
    name = f"regimes/{code}.toml"
    own = read_toml(files.source(name)) if files and name in files.assets else {}
    settings = _overlaid(_built_in(code), own)
    parent = settings.pop("extends", None)
    if parent is None:
        return settings
    if parent in (code, *extending) or parent not in regime_codes(files):
        hint = suggestion(str(parent), regime_codes(files))
        raise InputError(f"{name}: `extends` is “{parent}”. Name another regime that does not extend this one.{hint}")
    return _overlaid(_settings(parent, files, (code, *extending)), settings)


@cache
def _built_in(code: str) -> dict[str, Any]:
    path = FOLDER / f"{code}.toml"
    return tomllib.loads(path.read_text("utf-8")) if path.is_file() else {}


def _overlaid(base: Mapping[str, Any], top: Mapping[str, Any], depth: int = 2) -> dict[str, Any]:
    """Tables merge down to the keys of a part or a clock. A value there, such as a period, is replaced whole."""
    merged = dict(base)
    for key, value in top.items():
        both = depth > 0 and isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = _overlaid(merged[key], value, depth - 1) if both else value
    return merged
