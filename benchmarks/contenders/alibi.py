"""alibi's AnchorTabular with decile bins, and otherwise its defaults."""

import re
from typing import Any

import numpy as np
from alibi.explainers import AnchorTabular

from benchmarks.contenders.job import Job, Step

_PRINTED = re.compile(r"(?:(?P<above>\S+) < )?(?P<name>\S+) (?P<test><=|>|=) (?P<value>\S+)")


def anchor(job: Job) -> Step:
    levels = {at: job.levels(at) for at in job.categories}
    explainer = AnchorTabular(job.predict_proba, job.names, levels, dtype=np.float64, seed=0)
    explainer.fit(job.reference, disc_perc=tuple(range(10, 100, 10)))

    def step(case: int) -> dict[str, Any]:
        found = explainer.explain(job.declines[case], threshold=0.95)
        conditions = [_condition(text) for text in found.anchor]
        return {"conditions": conditions, "met": bool(found.precision >= 0.95), "measured_on": "perturbed"}

    return step


def _condition(text: str) -> dict[str, Any]:
    parts = _PRINTED.fullmatch(text)
    assert parts, text
    name, value = parts["name"], float(parts["value"])
    if parts["test"] == "=":
        return {"feature": name, "among": [value]}
    above = parts["value"] if parts["test"] == ">" else parts["above"]
    low = None if above is None else float(np.nextafter(float(above), np.inf))
    return {"feature": name, "low": low, "high": value if parts["test"] == "<=" else None}
