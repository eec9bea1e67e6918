"""Woodelf, which is made for batches."""

import pandas as pd
from woodelf import WoodelfExplainer

from benchmarks.contenders.job import ROWS_COMPARED, Job, Step


def contributions_batch(job: Job) -> Step:
    model = job.model
    reference, batch = (pd.DataFrame(rows, columns=job.names) for rows in (job.small_reference, job.batch))
    # A forest's first output is the chance of class 0, and that is the one that Woodelf explains.
    sign = 1 if job.is_lightgbm else -1

    def step(_: int) -> object:
        explainer = WoodelfExplainer(model, reference, feature_perturbation="interventional")
        return (sign * explainer.shap_values(batch, verbose=False)[:ROWS_COMPARED]).tolist()

    return step
