"""shap's interventional TreeExplainer, told to keep every reference row: by default it samples 100."""

import shap

from benchmarks.contenders.job import Floats, Job, Step


def contributions(job: Job) -> Step:
    return _against(job, job.small_reference)


def contributions_large(job: Job) -> Step:
    return _against(job, job.reference)


def _against(job: Job, reference: Floats) -> Step:
    background = shap.maskers.Independent(reference, max_samples=len(reference))
    explainer = shap.TreeExplainer(job.model, background, feature_perturbation="interventional")

    def step(case: int) -> object:
        values = explainer.shap_values(job.declines[case, None], check_additivity=False)[0]
        return (values if job.is_lightgbm else values[:, 1]).tolist()

    return step
