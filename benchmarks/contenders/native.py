"""The library that trained the model."""

from benchmarks.contenders.job import ROWS_COMPARED, Job, Step


def scoring(job: Job) -> Step:
    job.predict(job.batch[:1])  # Loads the model.
    return lambda _: job.predict(job.batch)[:ROWS_COMPARED].tolist()
