"""Knock-out rules: declined whatever the score."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Flags, Floats
from engine.errors import InputError
from engine.fields import Field
from engine.schema import RuleSpec


@dataclass(frozen=True)
class Knockout:
    spec: RuleSpec
    field: int
    among: Floats
    special: Floats

    def stops(self, values: Floats) -> Flags:
        """Whether it fires on each of its field's values. A special code or a gap passes any limit."""
        quantity = (values[:, None] != self.special).all(axis=1)
        stopped: Flags = self.stops_quantity(values) & quantity | np.isin(values, self.among)
        return stopped

    def stops_quantity(self, values: Floats) -> Flags:
        if self.spec.above is not None:
            return values > self.spec.above
        return values < self.spec.below if self.spec.below is not None else np.isin(values, self.among)

    def edges(self) -> Floats:
        """The values just above which its verdict changes."""
        if self.spec.above is not None:
            return np.array([self.spec.above])
        if self.spec.below is not None:
            return np.array([np.nextafter(self.spec.below, -np.inf)])
        return np.concatenate([self.among, np.nextafter(self.among, -np.inf)])


def bind_rules(rules: Sequence[RuleSpec], fields: Sequence[Field], place: str) -> list[Knockout]:
    position = {field.name: at for at, field in enumerate(fields)}
    knockouts = []
    for number, rule in enumerate(rules, 1):
        field = fields[position[rule.feature]]
        try:
            among = field.encode(rule.among or [])
        except ValueError as error:
            raise InputError(
                f"{place}: `rules.{number}.among` has text, but “{field.name}” is a number. List numbers."
            ) from error
        knockouts.append(Knockout(rule, position[rule.feature], among, np.array(list(field.spec.special))))
    return knockouts
