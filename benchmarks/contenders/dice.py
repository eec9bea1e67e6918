"""DiCE's random search, its fastest, asked for one counterfactual and told which features are fixed."""

from typing import Any

import dice_ml
import pandas as pd
from raiutils.exceptions import UserConfigValidationException

from benchmarks.contenders.job import Floats, Job, Step


def remedy(job: Job) -> Step:
    categories = [job.names[at] for at in job.categories]

    def framed(rows: Floats) -> pd.DataFrame:
        return pd.DataFrame(rows, columns=job.names).astype(dict.fromkeys(categories, str))

    data = dice_ml.Data(
        dataframe=framed(job.reference).assign(declined=job.labels),
        continuous_features=[name for name in job.names if name not in categories],
        outcome_name="declined",
    )
    explainer = dice_ml.Dice(data, dice_ml.Model(model=job, backend="sklearn"), method="random")
    free = [name for at, name in enumerate(job.names) if at not in job.fixed]

    def step(case: int) -> dict[str, Any]:
        try:
            found = explainer.generate_counterfactuals(
                framed(job.declines[case, None]), total_CFs=1, desired_class=0, features_to_vary=free, random_seed=0
            ).cf_examples_list[0]
        except UserConfigValidationException as error:
            if "No counterfactuals found" not in str(error):
                raise
            return job.remedy(case, None)
        return job.remedy(case, found.final_cfs_df_sparse[job.names].iloc[0])

    return step
