"""NICE with its defaults, which ask for few changes. It takes no constraints."""

from nice import NICE

from benchmarks.contenders.job import Job, Step


def remedy(job: Job) -> Step:
    explainer = NICE(job.predict_proba, job.reference.copy(), cat_feat=job.categories, y_train=job.labels)
    return lambda case: job.remedy(case, explainer.explain(job.declines[case, None].copy())[0])
