"""The check of a remedy as it will be printed. It shares nothing with the search: no cells, no internal form."""

from collections.abc import Mapping
from dataclasses import replace
from decimal import Decimal
from itertools import product

import numpy as np

from engine.arrays import Floats
from engine.fields import Field
from engine.formats import FARTHEST
from engine.policy import Policy
from engine.results import Change, Remedy
from engine.schema import Value


def checked(remedy: Remedy, policy: Policy, facts: Mapping[str, Value], values: Floats) -> Remedy:
    """Keep the options that obey the pack and that the native library approves at every printed value."""
    if not remedy.options:
        return remedy
    rows, owners, rejected = [], [], set()
    for number, option in enumerate(remedy.options):
        columns = [policy.model.position[change.feature] for change in option]
        moves = [(policy.model.fields[at], change) for at, change in zip(columns, option, strict=True)]
        if len(option) > remedy.max_changes or not all(
            _obeys(field, facts[field.name], change) for field, change in moves
        ):
            rejected.add(number)
        if policy.model.breaks_a_tie(facts, {**facts, **{change.feature: change.to for change in option}}):
            rejected.add(number)
        for corner in product(*(_printed(field, change) for field, change in moves)):
            rows.append(values.copy())
            rows[-1][columns] = corner
            owners.append(number)
    table = policy.model.derive(np.array(rows))
    approved = policy.approves(table, policy.model.predict(table))
    rejected.update(owner for owner, passed in zip(owners, approved, strict=True) if not passed)
    if not rejected:
        return remedy
    kept = tuple(option for number, option in enumerate(remedy.options) if number not in rejected)
    return replace(remedy, status=remedy.status if kept else "unknown", proved=False, options=kept)


def _printed(field: Field, change: Change) -> set[float]:
    if field.spec.is_category:
        return {float(field.encode([change.to])[0])}
    low = -FARTHEST if change.low is None else change.low
    high = FARTHEST if change.high is None else change.high
    return {float(change.to), low, high}


def _obeys(field: Field, current: Value, change: Change) -> bool:
    spec = field.spec
    if not spec.is_changeable or current is None or current == change.to:
        return False
    if spec.is_category:
        if spec.targets and change.to not in map(field.canonical, spec.targets):
            return False
        if change.to not in field.categories or spec.change == "any":
            return change.to in field.categories
        order = [field.canonical(label) for label in spec.better or []]
        if current not in order or change.to not in order:
            return False
        return (order.index(change.to) < order.index(current)) == (spec.change == "up")
    if not spec.is_quantity(current) or spec.change == ("down" if float(change.to) > float(current) else "up"):
        return False
    step, least, most = (Decimal(repr(number)) for number in (spec.step, spec.min, spec.max))
    printed = [number for number in (change.low, change.to, change.high) if number is not None]
    return printed == sorted(printed) and all(
        spec.is_quantity(number) and Decimal(repr(number)) % step == 0 and least <= Decimal(repr(number)) <= most
        for number in printed
    )
