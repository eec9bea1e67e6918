"""From a declined case to its checked remedy: which search serves, the margin, and the order of the options."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cache, reduce
from operator import and_

import numpy as np

from engine.arrays import Cells, Flags, Floats
from engine.policy import Policy
from engine.remedy import RemedySearch
from engine.remedy_check import checked
from engine.remedy_ladder import LadderSearch
from engine.results import Change, Remedy
from engine.schema import Value


class Adviser:
    def __init__(self, policy: Policy, max_changes: int) -> None:
        self._policy = policy
        self._model = model = policy.model
        self._search = cache(lambda by_cells, policy: (RemedySearch if by_cells else LadderSearch)(policy, max_changes))
        changeable = {at for at, field in enumerate(model.fields) if field.spec.is_changeable}
        self._ties = [tie for tie in model.ties if not changeable.isdisjoint(tie.ends)]
        self._cells_settle_it = not (
            (model.is_estimated and changeable)
            or any(model.slopes[at] or model.followers(at) for at in changeable)
            or any(set(tie.ends) <= changeable for tie in self._ties)
        )
        self._columns = np.ascontiguousarray(model.reference.T)

    def __call__(
        self, facts: Mapping[str, Value], values: Floats, cells: Cells, raw: float, preferred: Collection[str]
    ) -> Remedy:
        # Mending a broken tie may take more than the nearest value in a cell.
        by_cells = self._cells_settle_it and not any(tie.is_broken(*values[list(tie.ends)]) for tie in self._ties)

        def under(policy: Policy) -> Remedy:
            return checked(self._search(by_cells, policy)(values, cells, raw, preferred), policy, facts, values)

        remedy = under(self._policy.with_margin)
        if self._policy.spec.margin and not remedy.options:
            # A change that passes, but by less than the margin, still disproves that there is none.
            remedy = under(self._policy)
            remedy = replace(remedy, status="narrow") if remedy.options else remedy
        options = [option if self._is_inhabited(option) else _marked(option) for option in remedy.options]
        return replace(remedy, options=tuple(sorted(options, key=lambda option: option[0].unusual)))

    def _is_inhabited(self, option: tuple[Change, ...]) -> bool:
        """Whether some reference row is near all the new values at once."""
        return bool(reduce(and_, map(self._near, option)).any())

    def _near(self, change: Change) -> Flags:
        at = self._model.position[change.feature]
        field, column = self._model.fields[at], self._columns[at]
        to = field.encode([change.to])[0]
        room = 0.0 if field.spec.is_category else max(abs(to) / 5, 2 * (field.spec.step or 0))
        near: Flags = (column >= to - room) & (column <= to + room)
        for code in field.spec.special:
            near &= column != code
        return near


def _marked(option: tuple[Change, ...]) -> tuple[Change, ...]:
    return tuple(replace(change, unusual=True) for change in option)
