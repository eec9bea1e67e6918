"""treecf, given the pack's fixed features, limits and steps."""

from typing import Any

from treecf import Counterfactual, Explainer, Freeze, Grid, Range, Target

from benchmarks.contenders.job import Job, Step


def remedy(job: Job) -> Step:
    """Its default, genetic search."""
    explainer, target = _explainer(job), _target(job)

    def step(case: int) -> dict[str, Any]:
        found = explainer.explain(job.declines[case], target, seed=0)
        return job.remedy(case, found.x_cf if isinstance(found, Counterfactual) else None)

    return step


def remedy_proved(job: Job) -> Step:
    """Its exact search over every set of one or two features."""
    explainer, target = _explainer(job), _target(job)

    def step(case: int) -> dict[str, Any]:
        menu = explainer.recourse_menu(job.declines[case], target, max_levers=2, seed=0)
        plans = [menu.entries[key] for key in menu.minimal]
        best = min(plans, key=lambda plan: (plan.n_changed, plan.distance)).x_cf if plans else None
        return job.remedy(case, best, menu.complete)

    return step


def _explainer(job: Job) -> Explainer:
    numbers = {name: feature for name, feature in zip(job.names, job.features, strict=True) if "step" in feature}
    constraints = [
        *(Freeze(job.names[at]) for at in job.fixed),
        *(Range(name, feature["min"], feature["max"]) for name, feature in numbers.items()),
    ]
    steps = {name: Grid(feature["step"]) for name, feature in numbers.items()}
    levels = {job.names[at]: job.levels(at) for at in job.categories}
    return Explainer(job.model, job.reference, constraints, value_policy=steps, categories=levels)


def _target(job: Job) -> Target:
    # It reads a random forest as having no link, so that the raw score is the probability.
    return (Target.probability if job.is_lightgbm else Target.raw)(op="<=", value=job.cutoff)
