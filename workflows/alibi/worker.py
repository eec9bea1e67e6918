"""Runs inside alibi's environment, which has neither this program nor the model.

It reads one job as a line of JSON. It then writes {"rows": …} whenever it wants outcomes and reads them back, and
ends by writing the anchor.
"""

import json
import sys
from typing import Any

import numpy as np


def main() -> None:
    channel, sys.stdout = sys.stdout, sys.stderr  # Whatever a library prints must not be taken for a message.
    import alibi  # type: ignore[import-not-found]

    def outcomes(rows: Any) -> Any:
        print(json.dumps({"rows": np.rint(rows).astype(int).tolist()}), file=channel, flush=True)
        return np.array(json.loads(input()), int)

    job = json.loads(input())
    names = [f"f{at}" for at in range(len(job["case"]))]
    categories = {int(at): list(map(str, range(count))) for at, count in job["categories"].items()}
    explainer = alibi.explainers.AnchorTabular(outcomes, names, categories, dtype=np.float64, seed=0)
    explainer.fit(np.array(job["rows"], np.float64), disc_perc=tuple(range(10, 100, 10)))
    found = explainer.explain(np.array(job["case"], np.float64), threshold=job["target"], max_anchor_size=job["size"])
    answer = {"conditions": found.anchor, "precision": float(found.precision), "version": alibi.__version__}
    print(json.dumps(answer), file=channel, flush=True)


if __name__ == "__main__":
    main()
