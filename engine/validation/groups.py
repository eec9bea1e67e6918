"""Outcomes, reasons, remedies and contests by protected group, each compared with a baseline group."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import stats

from engine.arrays import Flags, Floats
from engine.validation import estimates
from engine.validation.estimates import SIGNIFICANT, Estimate
from engine.validation.proxies import Proxy
from engine.validation.subject import Case

FOUR_FIFTHS = 0.8
MIN_EXPECTED = 5


@dataclass(frozen=True)
class Measure:
    """One figure for one group. The baseline group has no ratio and no p-value."""

    rows: int
    estimate: Estimate
    ratio: Estimate | None = None
    p: float | None = None
    """Adjusted for the number of groups, by Benjamini and Hochberg."""

    @property
    def differs(self) -> bool:
        return self.p is not None and self.p < SIGNIFICANT

    @property
    def differs_widely(self) -> bool:
        """By more than the four-fifths rule allows, whichever group is ahead."""
        return self.differs and not (self.ratio and FOUR_FIFTHS <= self.ratio.value <= 1 / FOUR_FIFTHS)


@dataclass(frozen=True)
class Attribute:
    """Each table is by group, and leaves out a group that has too few rows for it."""

    column: str
    baseline: str | None
    """None if no group is large enough to show."""
    suppressed: int
    outcomes: dict[str, Measure]
    """The share approved, or the mean price."""
    first_reasons: dict[str, dict[str, float]]
    reasons_p: float | None
    remedies: dict[str, Measure]
    efforts: dict[str, Measure]
    contests: dict[str, Measure] | None
    """The share upheld in whole or part. None without a workspace."""
    contests_unmatched: int
    proxies: dict[str, tuple[Proxy, ...]]
    joint_auc: dict[str, Estimate]

    @property
    def reasons_differ(self) -> bool:
        return self.reasons_p is not None and self.reasons_p < SIGNIFICANT


def compare_shares(flags: Mapping[str, Flags], baseline: str | None) -> dict[str, Measure]:
    counts = {group: (int(own.sum()), len(own)) for group, own in flags.items()}
    alone = {group: Measure(own[1], estimates.share(*own)) for group, own in counts.items()}
    return _compared(alone, baseline, lambda group, base: estimates.ratio_of_shares(*counts[group], *counts[base]))


def compare_means(values: Mapping[str, Floats], baseline: str | None) -> dict[str, Measure]:
    alone = {group: Measure(len(own), estimates.mean(own)) for group, own in values.items()}
    return _compared(alone, baseline, lambda group, base: estimates.ratio_of_means(values[group], values[base]))


def compare_reasons(cases: Mapping[str, Sequence[Case]]) -> tuple[dict[str, dict[str, float]], float | None]:
    """Each group's shares of first reasons, and the p-value of a chi-squared test that they are the same."""
    counts = {group: Counter(case.leads[0] for case in own if case.leads) for group, own in cases.items()}
    codes = [code for code, _ in sum(counts.values(), Counter[str]()).most_common()]
    shares = {group: {code: counts[group][code] / len(own) for code in codes} for group, own in cases.items()}
    table = np.array([[own[code] for code in codes] for own in counts.values() if own])
    if len(table) < 2:
        return shares, None
    # The test needs enough expected cases in each cell, so the rarest reasons are pooled until it has them.
    while table.shape[1] > 1 and stats.contingency.expected_freq(table).min() < MIN_EXPECTED:
        table = table[:, np.argsort(-table.sum(axis=0), kind="stable")]
        table = np.column_stack([table[:, :-2], table[:, -2:].sum(axis=1)])
    return shares, float(stats.chi2_contingency(table).pvalue) if table.shape[1] > 1 else None


def _compared(
    alone: dict[str, Measure], baseline: str | None, test: Callable[[str, str], tuple[Estimate | None, float]]
) -> dict[str, Measure]:
    if baseline is None or baseline not in alone or len(alone) < 2:
        return alone
    tests = {group: test(group, baseline) for group in alone if group != baseline}
    adjusted = np.atleast_1d(stats.false_discovery_control([p for _, p in tests.values()])).tolist()
    return alone | {
        group: replace(alone[group], ratio=ratio, p=p)
        for (group, (ratio, _)), p in zip(tests.items(), adjusted, strict=True)
    }
