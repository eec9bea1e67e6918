"""What the checks see of one model version, whether it decides or sets a price."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.arrays import Flags, Floats
from engine.derived import Formula
from engine.fields import Field
from engine.model import Model
from engine.reference import Reference
from engine.schema import Value


@dataclass(frozen=True)
class Case:
    """What a letter would say about one reference row."""

    leads: tuple[str, ...]
    by_rule: bool
    """A knock-out rule is among the reasons, so they are not the score's alone."""
    remedy: str
    """A remedy's status; for a price, `found` or `none`."""
    effort: float | None
    """The first remedy's shift in percentiles, or the largest saving as a share of the price."""
    holds: tuple[str, ...]


class Subject(ABC):
    """Rows are arrays of the numbers that the model takes, with a column for each of `fields`."""

    version: str
    models: Sequence[Model]
    reference: Reference
    fields: Sequence[Field]
    groups: dict[str, list[int]]
    """The columns behind each reason that the score can give."""
    adverse: float
    """The direction in which the raw score moves against the customer."""
    scale: str
    is_quick: bool
    """Whether scoring is fast enough for the larger samples."""
    comparison: str
    peers: Floats
    """The rows that reasons are measured against."""

    @cached_property
    def rows(self) -> Floats:
        """The reference, in its file's order."""
        return np.column_stack([field.encode(self.reference.columns[field.name]) for field in self.fields])

    def facts(self, rows: Floats) -> list[dict[str, Value]]:
        names = [field.name for field in self.fields]
        columns = (map(field.decode, rows[:, at].tolist()) for at, field in enumerate(self.fields))
        return [dict(zip(names, values, strict=True)) for values in zip(*columns, strict=True)]

    def moved(self, rows: Floats, columns: Sequence[int], values: Floats | float) -> Floats:
        """A copy of the rows with new values in some columns."""
        changed = rows.copy()
        changed[:, columns] = values
        return changed

    def varied(self, rows: Floats, at: int, values: Floats) -> Floats:
        """A copy with new values in one column, and in the features that are derived from it."""
        changed = self.moved(rows, [at], values[:, None])
        position = {field.name: place for place, field in enumerate(self.fields)}
        for name, formula in self.followers(self.fields[at].name).items():
            changed[:, position[name]] = formula({source: changed[:, position[source]] for source in formula.sources})
        return changed

    def followers(self, feature: str) -> dict[str, Formula]:
        """The features that are derived from one, each after its sources."""
        found: dict[str, Formula] = {}
        for model in self.models:
            for name, formula in model.formulas.items():
                if {feature, *found}.intersection(formula.sources):
                    found[name] = formula
        return found

    def can_vary(self, at: int) -> bool:
        return True

    @property
    def is_estimated(self) -> bool:
        return any(model.is_estimated for model in self.models)

    @abstractmethod
    def raw(self, rows: Floats) -> Floats:
        """The score on the scale on which contributions add up. NaN for a row that has no price."""

    @abstractmethod
    def is_adverse(self, rows: Floats) -> Flags:
        """Declined, or dearer than is typical."""

    @abstractmethod
    def by_field(self, rows: Floats) -> Floats:
        """Contributions to the raw score with each field as a player."""

    @abstractmethod
    def cases(self, rows: Floats) -> list[Case]:
        """Adverse rows, explained by the very code that explains for letters."""

    @abstractmethod
    def leads(self, rows: Floats, peers: Floats) -> list[tuple[str, ...]]:
        """The lead reasons that the score would give against other comparison rows."""

    @abstractmethod
    def other_comparisons(self) -> Iterator[tuple[str, Floats]]:
        """The comparison rows that the pack could have chosen instead, by name."""
