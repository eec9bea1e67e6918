"""shapiq's interventional TreeExplainer, with its own backend: Woodelf is measured by itself."""

import shapiq

from benchmarks.contenders.job import Floats, Job, Step


def contributions(job: Job) -> Step:
    return _against(job, job.small_reference)


def contributions_large(job: Job) -> Step:
    return _against(job, job.reference)


def _against(job: Job, reference: Floats) -> Step:
    explainer = shapiq.TreeExplainer(
        job.model, mode="interventional", reference_dataset=reference, index="SV", max_order=1, backend="shapiq"
    )
    return lambda case: explainer.explain(job.declines[case]).get_n_order_values(1).tolist()
