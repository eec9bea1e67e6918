"""Explains the decisions of one model version."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import TYPE_CHECKING

import numpy as np

from engine.advice import Adviser
from engine.arrays import Cells, Floats
from engine.attribution import ESTIMATE, Attribution
from engine.cache import digest
from engine.decisions import Decision
from engine.derived import with_derived
from engine.errors import InputError
from engine.holds import needs_letter, record_holds
from engine.knockouts import Knockout
from engine.model import TOLERANCE
from engine.policy import Policy
from engine.reasons import NEGLIGIBLE, Spread, select_reasons
from engine.results import Anchor, Breach, Comparison, Explanation, Hold, Reason, Standing
from engine.schema import DecisionSpec, Value

if TYPE_CHECKING:
    from engine.anchor import AnchorSearch

RANKING_ROWS = 50
"""An estimate by field only ranks the features within a reason, so fewer rows will do."""


class Explainer:
    def __init__(self, spec: DecisionSpec, policy: Policy) -> None:
        self._spec = spec
        self.policy = policy
        self._model = model = policy.model
        rows = policy.population(spec.explain.compare_with)
        self._rows, self._peers = model.reference[rows], model.reference_cells[rows]
        self._spread = cache(lambda at: Spread(model.fields[at], model.reference[rows, at]))
        self._members: dict[str, list[int]] = {}
        for at, field in enumerate(model.fields[: len(model.native.inputs)]):
            self._members.setdefault(spec.reason_of(field.name), []).append(at)
        self._protected = [at for at, field in enumerate(model.fields) if field.spec.protected]
        player_of = np.zeros(len(model.fields), np.int64)
        for player, members in enumerate(self._members.values()):
            player_of[members] = player
        self._by_reason = Attribution(model, player_of, self._rows)
        compared = self._by_reason.reference
        self.comparison = Comparison(spec.explain.compare_with, len(compared), self._by_reason.mean, digest([compared]))
        method = "interventional TreeSHAP" if model.is_stepped else "interventional Shapley values, exact"
        self._method = f"{ESTIMATE if model.is_estimated else method}; {model.checked_by}"

    def explain(self, decisions: Sequence[Decision]) -> list[Explanation]:
        model, policy = self._model, self.policy
        all_facts = [decision.facts for decision in decisions]
        all_facts = with_derived(self._spec.features, all_facts) if model.formulas else all_facts
        for decision, facts in zip(decisions, all_facts, strict=True):
            if problem := model.unscorable(facts):
                raise InputError(f"{decision.id}: {problem}")
        values = model.encode(all_facts)
        cells = model.forest.axes.locate(values)
        scores, raws = model.predict(values), model.raw(values)
        passed, approved = policy.passes(scores), policy.approves(values, scores)
        shares = self._by_reason(values)
        harms = np.zeros(values.shape)
        if not approved.all():
            alone = len(self._members) == len(model.native.inputs)
            by_field = shares[~approved] if alone else self._by_field(values[~approved])
            harms[~approved, : by_field.shape[1]] = policy.adverse * by_field
        residue = np.abs(self.comparison.raw + shares.sum(axis=1) - raws)
        verified = model.agrees(raws, scores) & (residue <= TOLERANCE * (1 + np.abs(raws) + np.abs(shares).sum(axis=1)))

        explanations = []
        for row, decision in enumerate(decisions):
            explanation = Explanation(
                model_version=policy.spec.version,
                facts={field.name: field.canonical(all_facts[row][field.name]) for field in model.fields},
                outcome="approved" if approved[row] else "declined",
                score=float(scores[row]),
                raw=float(raws[row]),
                cutoff=policy.spec.cutoff,
                raw_cutoff=policy.raw_cutoff,
                approve=policy.spec.approve,
                score_passed=bool(passed[row]),
                reference=self.comparison,
                contributions=dict(zip(self._members, shares[row].tolist(), strict=True)),
                reasons=(),
                others_counted=False,
                remedy=None,
                holds=(),
                method=self._method,
                is_estimate=model.is_estimated,
            )
            if not approved[row]:
                explanation = self._with_reasons(explanation, values[row], cells[row], harms[row])
            # A row that the record calls approved or withdrawn needs no letter, whatever the model says.
            if decision.recorded_outcome not in ("approved", "withdrawn"):
                holds = [
                    hold
                    for hold in record_holds(self._spec, decision, explanation)
                    if needs_letter(decision, explanation) or hold.cause == "score-differs"
                ]
                holds += self._model_holds(explanation, values[row], harms[row], bool(verified[row]))
                explanation = replace(explanation, holds=tuple(holds))
            explanations.append(explanation)
        return explanations

    def anchor(self, explanation: Explanation) -> Anchor:
        """The anchor of a decline."""
        values = self._model.encode([explanation.facts])
        cells = self._model.forest.axes.locate(values)

        def likely_fields() -> list[int]:
            ranked = np.argsort(-self.policy.adverse * self._by_field(values)[0], kind="stable").tolist()
            return list(dict.fromkeys([*(rule.field for rule in self._fired(values[0])), *ranked]))

        return self._anchors(values[0], cells[0], likely_fields)

    def standing(self, feature: str, value: Value) -> Standing:
        """Where a value stands among the reference's approved rows."""
        at, field = next((at, field) for at, field in enumerate(self._model.fields) if field.name == feature)
        column, own = self._model.reference[self.policy.reference_approved, at], field.encode([value])[0]
        same = float(np.mean(np.isnan(column) if np.isnan(own) else column == own))
        quantities = column[~np.isin(column, list(field.spec.special))] if field.spec.is_quantity(value) else column[:0]
        below, above = (np.count_nonzero(side) / len(column) for side in (quantities < own, quantities > own))
        return Standing(feature, below, same, above)

    @cached_property
    def _by_field(self) -> Attribution:
        return Attribution(self._model, np.arange(len(self._model.fields)), self._by_reason.reference, RANKING_ROWS)

    @cached_property
    def _remedies(self) -> Adviser:
        return Adviser(self.policy, self._spec.explain.max_changes)

    @cached_property
    def _anchors(self) -> "AnchorSearch":
        from engine.anchor import AnchorSearch  # Letter runs and imports never need it.

        return AnchorSearch(self.policy)

    def _fired(self, values: Floats) -> list[Knockout]:
        return [rule for rule in self._model.knockouts if rule.stops(values[rule.field, None])[0]]

    def _with_reasons(self, explanation: Explanation, values: Floats, cells: Cells, harms: Floats) -> Explanation:
        adverse, fields = self.policy.adverse, self._model.fields
        fired = self._fired(values)
        gap = min(adverse * (explanation.raw - end) for end in (self.policy.raw_cutoff, self.comparison.raw))

        def commonness(code: str) -> float:
            members = self._members[code]
            return float((self._peers[:, members] == cells[members]).all(axis=1).mean())

        selection = select_reasons(
            {code: adverse * share for code, share in explanation.contributions.items()},
            None if explanation.score_passed else gap,
            [rule.spec.reason for rule in fired],
            commonness,
        )
        reasons = []
        for place, code in enumerate(selection.principal):
            lead = place < selection.leads
            if rule := next((rule.spec for rule in fired if rule.spec.reason == code), None):
                reasons.append(Reason(code, lead, rule.feature, breach=_breach(rule.above, rule.below)))
            else:
                at = max(self._members[code], key=harms.__getitem__)
                contrast, withheld = self._spread(at).contrast(values[at]) if lead else (None, False)
                reasons.append(Reason(code, lead, fields[at].name, None, contrast, withheld))
        leads = [reason for reason in reasons if reason.lead]
        preferred = {fields[at].name for reason in leads for at in self._members.get(reason.code, [])}
        remedy = self._remedies(explanation.facts, values, cells, explanation.raw, preferred)
        return replace(explanation, reasons=tuple(reasons), others_counted=selection.leaves_gap, remedy=remedy)

    def _model_holds(self, explanation: Explanation, values: Floats, harms: Floats, verified: bool) -> Iterator[Hold]:
        fields = self._model.fields
        yield from self._model.unknown_categories(explanation.facts)
        if not verified:
            yield Hold("check-failed")
        if explanation.outcome == "approved":
            return
        if not explanation.reasons:
            yield Hold("no-reason")
        behind = {
            fields[at].name
            for at in self._protected
            for reason in explanation.reasons
            if reason.feature == fields[at].name
            or (not explanation.score_passed and at in self._members.get(reason.code, []) and harms[at] > NEGLIGIBLE)
        }
        if behind:
            yield Hold("protected-reason", tuple(sorted(behind)))
        elif self._protected:
            combinations, counts = self._protected_combinations
            swapped = np.tile(values, (len(counts), 1))
            swapped[:, self._protected] = combinations
            approved = self.policy.approves(self._model.derive(swapped), self._model.predict(swapped))
            if counts[approved].sum() > counts.sum() / 2:
                yield Hold("protected-decisive", tuple(fields[at].name for at in self._protected))

    @cached_property
    def _protected_combinations(self) -> tuple[Floats, np.typing.NDArray[np.intp]]:
        """A real row's values for each combination of cells, and how many rows share it."""
        free = [at for at in self._protected if not self._model.fields[at].spec.derived]
        _, first, counts = np.unique(
            self._peers[:, free or self._protected], return_index=True, return_counts=True, axis=0
        )
        return self._rows[first][:, self._protected], counts


def _breach(above: float | None, below: float | None) -> Breach:
    if above is not None:
        return Breach("above", above)
    return Breach("among") if below is None else Breach("below", below)
