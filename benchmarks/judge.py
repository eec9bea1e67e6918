"""One measure of every contender's answers. It uses the model's own library and nothing of the engine."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from benchmarks.contenders.job import Job


@dataclass(frozen=True)
class RemedyQuality:
    cases: int
    found: int
    valid_as_printed: int
    """Approved once each changed number is rounded to the pack's step."""
    within_constraints: int
    mean_changes: float
    proved: int

    def __str__(self) -> str:
        return (
            f"{self.found} of {self.cases} found, {self.valid_as_printed} valid as printed, {self.within_constraints} "
            f"within constraints; {self.mean_changes:.2f} changes; {self.proved} answers proved"
        )


def judge_remedies(job: Job, answers: Sequence[Mapping[str, Any]]) -> RemedyQuality:
    found = {case: answer["changes"] for case, answer in enumerate(answers) if answer["changes"]}
    printed, obeying = job.declines[list(found)], 0
    for row, changes in zip(printed, found.values(), strict=True):
        for at, value in changes:
            step = job.features[at].get("step")
            row[at] = round(value / step) * step if step else value
        obeying += all(
            at not in job.fixed and job.features[at].get("min", value) <= value <= job.features[at].get("max", value)
            for at, value in changes
        )
    valid = int((job.predict(printed) < job.cutoff).sum()) if found else 0
    mean_changes = sum(map(len, found.values())) / max(1, len(found))
    return RemedyQuality(len(answers), len(found), valid, obeying, mean_changes, sum(a["proved"] for a in answers))


@dataclass(frozen=True)
class AnchorQuality:
    """Precision and coverage are measured on real rows outside the reference. Precision is pooled over the rules."""

    cases: int
    met_on_real: int
    met_on_perturbed: int
    coverage: float
    precision: float
    precision_where_met_on_real: float

    def __str__(self) -> str:
        return (
            f"coverage {self.coverage:.3f}, precision {self.precision:.3f}; of {self.cases}, {self.met_on_real} met on "
            f"real rows and {self.met_on_perturbed} on perturbed"
        )


def judge_anchors(unseen: pd.DataFrame, declined: NDArray[np.bool_], answers: Sequence[Any]) -> AnchorQuality:
    covered = np.array([_meeting(unseen, answer["conditions"]) for answer in answers])
    rows, hits = covered.sum(axis=1), (covered & declined).sum(axis=1)
    met = np.array([answer["met"] for answer in answers])
    real = met & np.array([answer["measured_on"] == "real" for answer in answers])
    pooled = [hits[part].sum() / rows[part].sum() if rows[part].any() else np.nan for part in (slice(None), real)]
    return AnchorQuality(len(answers), int(real.sum()), int((met & ~real).sum()), float(covered.mean()), *pooled)


def _meeting(rows: pd.DataFrame, conditions: Sequence[Mapping[str, Any]]) -> NDArray[np.bool_]:
    inside = np.ones(len(rows), np.bool_)
    for condition in conditions:
        column, among = rows[condition["feature"]], condition.get("among")
        if among is not None:
            inside &= (column.isin(among) | column.isna() & (None in among)).to_numpy()
        else:
            low, high = condition["low"], condition["high"]
            inside &= column.between(-np.inf if low is None else low, np.inf if high is None else high).to_numpy()
    return inside


def largest_difference(ours: Sequence[Any], theirs: Sequence[Any]) -> float:
    shared = min(len(ours), len(theirs))
    return float(np.abs(np.array(ours[:shared]) - np.array(theirs[:shared])).max())
