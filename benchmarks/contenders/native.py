"""The library that trained the model."""

from benchmarks.contenders.job import ROWS_COMPARED, Job, Step


def scoring(job: Job) -> Step:
    return lambda _: job.predict(job.batch)[:ROWS_COMPARED].tolist()
