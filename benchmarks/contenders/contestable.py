"""Our engine. Every step starts from a case's values, so that finding their cells is timed too."""

import shutil
from copy import copy
from typing import Any

import numpy as np

from benchmarks.contenders.job import MOST_CASES, ROWS_COMPARED, Floats, Job, Step
from engine.advice import Adviser
from engine.cache import cache_folder
from engine.contributions import Shapley
from engine.decisions import Decision
from engine.explainer import Explainer
from engine.forest import Forest
from engine.formats.opening import open_native
from engine.pack import Pack
from engine.schema import InputSpec, Scoring, Value


def scoring(job: Job) -> Step:
    model = _explainer(job).policy.model
    forest, link = model.forest, model.native.link
    return lambda _: link.output(forest.raw(forest.axes.locate(job.batch)))[:ROWS_COMPARED].tolist()


def contributions(job: Job) -> Step:
    return _against(job, job.small_reference)


def contributions_large(job: Job) -> Step:
    return _against(job, job.reference)


def contributions_batch(job: Job) -> Step:
    """Like Woodelf, it starts from a loaded model. Reading its trees and counting the reference are timed."""
    model = _explainer(job).policy.model
    native = open_native(model.source, Scoring(), InputSpec())

    def step(_: int) -> object:
        _forget_tables()
        # A copy has none of what the adapter remembers from an earlier reading.
        terms = copy(native).terms()
        assert terms is not None
        forest = Forest.build(terms, list(model.forest.axes))
        return _shapley(forest, job.small_reference)(forest.axes.locate(job.batch))[:ROWS_COMPARED].tolist()

    return step


def remedy(job: Job) -> Step:
    """The search for up to three options with their ranges, and the native library's check of them."""
    policy = _explainer(job).policy
    forest, advise = policy.model.forest, Adviser(policy, max_changes=2)

    def step(case: int) -> dict[str, Any]:
        values = job.declines[case]
        cells = forest.axes.locate(values[None])
        found = advise(_facts(job, case), values, cells[0], float(forest.raw(cells)[0]), ())
        changes = [(job.names.index(part.feature), part.to) for part in found.options[0]] if found.options else None
        return {"changes": changes, "proved": found.proved}

    return step


remedy_proved = remedy


def anchor(job: Job) -> Step:
    explainer = _explainer(job)
    cases = range(min(MOST_CASES, len(job.declines)))
    found = explainer.explain([Decision(str(case), _facts(job, case)) for case in cases])

    def step(case: int) -> dict[str, Any]:
        rule = explainer.anchor(found[case])
        return vars(rule) | {"conditions": list(map(vars, rule.conditions))}

    return step


def whole(job: Job) -> Step:
    """Reasons, remedy, holds and anchor. No table is cached, so the peak of memory includes building them."""
    _forget_tables()
    explainer = _explainer(job)

    def step(case: int) -> None:
        explainer.anchor(explainer.explain([Decision(str(case), _facts(job, case))])[0])

    return step


def _explainer(job: Job) -> Explainer:
    return Pack.open(job.folder).explainer()


def _facts(job: Job, case: int) -> dict[str, Value]:
    return dict(zip(job.names, job.declines[case].tolist(), strict=True))


def _shapley(forest: Forest, reference: Floats) -> Shapley:
    return Shapley(forest, np.arange(reference.shape[1]), forest.axes.locate(reference))


def _against(job: Job, reference: Floats) -> Step:
    forest = _explainer(job).policy.model.forest
    shapley = _shapley(forest, reference)
    return lambda case: shapley(forest.axes.locate(job.declines[case, None]))[0].tolist()


def _forget_tables() -> None:
    shutil.rmtree(cache_folder() / "tables", ignore_errors=True)
