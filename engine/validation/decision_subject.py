"""A model with its cut-off and rules, as the checks see it."""

from collections.abc import Iterator
from functools import cached_property
from typing import get_args

import numpy as np
from scipy.stats import percentileofscore

from engine.arrays import Flags, Floats
from engine.attribution import Attribution
from engine.decisions import Decision
from engine.pack import Pack
from engine.reasons import select_reasons
from engine.results import Change, Explanation
from engine.schema import Population
from engine.targets import UNORDERED_EFFORT
from engine.validation.bins import is_quantity
from engine.validation.subject import Case, Subject

QUICK_SIZE = 400_000
"""Fields times leaves, which is what the time to score a row grows with."""


class DecisionSubject(Subject):
    def __init__(self, pack: Pack, version: str | None) -> None:
        self._explainer = pack.explainer(version)
        self.policy = self._explainer.policy
        self.model = model = self.policy.model
        self.version, self.models, self.reference = self.policy.spec.version, [model], pack.reference(version)
        self.fields, self.adverse = model.fields, self.policy.adverse
        self.scale = {"logit": "log-odds", "log": "log-score"}.get(model.native.link.name, "score")
        self.is_quick = len(model.fields) * model.forest.leaf_counts.sum() <= QUICK_SIZE
        self.comparison = pack.spec.explain.compare_with
        self.peers = model.reference[self.policy.population(pack.spec.explain.compare_with)]
        self.groups = {}
        for at, field in enumerate(model.fields[: len(model.native.inputs)]):
            self.groups.setdefault(pack.spec.reason_of(field.name), []).append(at)

    def raw(self, rows: Floats) -> Floats:
        return self.model.raw(rows)

    def native_raw(self, rows: Floats) -> Floats:
        """From the library's own output, for a second opinion that owes nothing to our reading of the model."""
        link = self.model.native.link
        if link.name == "isotonic":  # Its flat stretches cannot be undone.
            return self.raw(rows)
        return link.behind(self.model.predict(rows))

    def is_adverse(self, rows: Floats) -> Flags:
        return ~self.policy.approves(rows, self.model.predict(rows))

    def by_field(self, rows: Floats) -> Floats:
        return self._by_field(rows)

    def cases(self, rows: Floats) -> list[Case]:
        decisions = [
            Decision("", facts, model_version=self.version, recorded_outcome="declined") for facts in self.facts(rows)
        ]
        return [self._case(found, row) for found, row in zip(self._explainer.explain(decisions), rows, strict=True)]

    def leads(self, rows: Floats, peers: Floats) -> list[tuple[str, ...]]:
        player_of = np.zeros(len(self.fields), np.int64)
        for player, members in enumerate(self.groups.values()):
            player_of[members] = player
        harms = self.adverse * Attribution(self.model, player_of, peers)(rows)
        gaps = self.adverse * self.raw(rows) - max(
            self.adverse * end for end in (self.policy.raw_cutoff, self.raw(peers).mean())
        )
        selections = (
            select_reasons(dict(zip(self.groups, harm, strict=True)), gap, (), lambda code: 0.0)
            for harm, gap in zip(harms.tolist(), gaps.tolist(), strict=True)
        )
        return [tuple(selection.principal[: selection.leads]) for selection in selections]

    def other_comparisons(self) -> Iterator[tuple[str, Floats]]:
        for name in get_args(Population):
            if name != self.comparison:
                yield name, self.model.reference[self.policy.population(name)]

    @cached_property
    def _by_field(self) -> Attribution:
        return Attribution(self.model, np.arange(len(self.fields)), self.peers)

    def _case(self, found: Explanation, row: Floats) -> Case:
        remedy = found.remedy
        assert remedy, "only declines are explained"
        return Case(
            leads=tuple(reason.code for reason in found.reasons if reason.lead),
            by_rule=any(reason.breach for reason in found.reasons),
            remedy=remedy.status,
            effort=sum(self._effort(change, row) for change in remedy.options[0]) if remedy.status == "found" else None,
            holds=tuple(dict.fromkeys(hold.cause for hold in found.holds)),
        )

    def _effort(self, change: Change, row: Floats) -> float:
        """The shift in the reference's percentiles, as a share."""
        at = self.model.position[change.feature]
        field, column = self.fields[at], self.model.reference[:, at]
        ends = np.array([row[at], field.encode([change.to])[0]])
        if not field.spec.is_category:
            return float(np.ptp(percentileofscore(column[is_quantity(field, column)], ends, kind="mean"))) / 100
        order = field.encode(field.spec.better or [])
        if not np.isin(ends, order).all():
            return UNORDERED_EFFORT
        shares = (column[:, None] == order).mean(axis=0)
        return float(np.ptp((np.cumsum(shares) - shares / 2)[np.isin(order, ends)]))
