"""Our engine. Every step starts from a case's values, so that finding their cells is timed too."""

import shutil
from dataclasses import asdict
from typing import Any

import numpy as np

from benchmarks.contenders.job import ROWS_COMPARED, Floats, Job, Step
from engine.cache import cache_folder
from engine.contributions import Shapley
from engine.decisions import Decision
from engine.explainer import Explainer
from engine.forest import Forest
from engine.pack import Pack
from engine.remedy import RemedySearch
from engine.remedy_check import checked

MOST_CASES = 500


def scoring(job: Job) -> Step:
    model = _explainer(job).policy.model
    forest, link = model.forest, model.native.link
    return lambda _: link.output(forest.raw(forest.axes.locate(job.batch)))[:ROWS_COMPARED].tolist()


def contributions(job: Job) -> Step:
    return _against(job, job.small_reference)


def contributions_large(job: Job) -> Step:
    return _against(job, job.reference)


def contributions_batch(job: Job) -> Step:
    """From the pack's files, with no table cached."""

    def step(_: int) -> list[list[float]]:
        _forget_tables()
        forest = _explainer(job).policy.model.forest
        return _shapley(forest, job.small_reference)(forest.axes.locate(job.batch))[:ROWS_COMPARED].tolist()

    return step


def remedy(job: Job) -> Step:
    """The search for up to three options with their ranges, and the native library's check of them."""
    policy = _explainer(job).policy
    forest, search = policy.model.forest, RemedySearch(policy, max_changes=2)

    def step(case: int) -> dict[str, Any]:
        values = job.declines[case]
        cells = forest.axes.locate(values[None])
        found = search(values, cells[0], float(forest.raw(cells)[0]))
        found = checked(found, policy, _decision(job, case).facts, values)
        changes = (
            [(job.names.index(change.feature), change.to) for change in found.options[0]] if found.options else None
        )
        return {"changes": changes, "proved": found.proved}

    return step


remedy_proved = remedy


def anchor(job: Job) -> Step:
    explainer = _explainer(job)
    found = explainer.explain([_decision(job, case) for case in range(min(MOST_CASES, len(job.declines)))])
    return lambda case: asdict(explainer.anchor(found[case]))


def whole(job: Job) -> Step:
    """Reasons, remedy, holds and anchor. No table is cached, so the peak of memory includes building them."""
    _forget_tables()
    explainer = _explainer(job)

    def step(case: int) -> None:
        explainer.anchor(explainer.explain([_decision(job, case)])[0])

    return step


def _explainer(job: Job) -> Explainer:
    return Pack.open(job.folder).explainer()


def _decision(job: Job, case: int) -> Decision:
    return Decision(str(case), dict(zip(job.names, job.declines[case].tolist(), strict=True)))


def _shapley(forest: Forest, reference: Floats) -> Shapley:
    return Shapley(forest, np.arange(reference.shape[1]), forest.axes.locate(reference))


def _against(job: Job, reference: Floats) -> Step:
    forest = _explainer(job).policy.model.forest
    shapley = _shapley(forest, reference)
    return lambda case: shapley(forest.axes.locate(job.declines[case, None]))[0].tolist()


def _forget_tables() -> None:
    shutil.rmtree(cache_folder() / "tables", ignore_errors=True)
