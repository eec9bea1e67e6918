"""A workload as every contender sees it. This file imports only what all their environments have."""

import json
import warnings
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Step = Callable[[int], Any]

SMALL_REFERENCE = 1000
BATCH = 5000
MOST_CASES = 200
ROWS_COMPARED = 20
OUT_OF_TIME = 124
"""The exit status of a contender that used up its time."""


class Job:
    """Categories are numbered. A case is approved when its probability is below the cut-off."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        settings = json.loads((folder / "job.json").read_text())
        self.model_file: Path = folder / settings["model"]
        self.cutoff: float = settings["cutoff"]
        self.features: list[dict[str, Any]] = list(settings["features"].values())
        self.names: list[str] = list(settings["features"])
        self.categories = [at for at, feature in enumerate(self.features) if feature.get("unit") == "category"]
        self.fixed = [at for at, feature in enumerate(self.features) if "change" not in feature]
        with np.load(folder / "job.npz") as arrays:
            self.reference: Floats = arrays["reference"]
            self.labels: NDArray[np.int64] = arrays["labels"]
            self.unseen: Floats = arrays["unseen"]
            """Real rows outside the reference."""
            self.is_declined: NDArray[np.bool_] = arrays["is_declined"]
        self.declines: Floats = self.unseen[self.is_declined]
        self.batch: Floats = self.unseen[:BATCH]
        self.small_reference: Floats = self.reference[:SMALL_REFERENCE]

    @property
    def is_lightgbm(self) -> bool:
        return self.model_file.suffix == ".txt"

    def levels(self, category: int) -> list[str]:
        highest = max(self.reference[:, category].max(), self.unseen[:, category].max())
        return [str(code) for code in range(int(highest) + 1)]

    @cached_property
    def model(self) -> Any:
        if self.is_lightgbm:
            import lightgbm

            return lightgbm.Booster(model_file=self.model_file)
        import skops.io

        warnings.filterwarnings("ignore", "X does not have valid feature names")
        return skops.io.load(self.model_file, trusted=["sklearn.tree._tree.Tree"])

    def predict(self, rows: Floats) -> Floats:
        model = self.model
        return np.asarray(model.predict(rows, num_threads=1) if self.is_lightgbm else model.predict_proba(rows)[:, 1])

    def predict_proba(self, rows: Any) -> Floats:
        """Two classes that part at one half, as libraries for classifiers expect: approved, then declined."""
        risk = self.predict(np.asarray(rows, np.float64))
        declined = risk * (1 - self.cutoff) / (risk * (1 - self.cutoff) + (1 - risk) * self.cutoff)
        return np.column_stack([1 - declined, declined])

    def remedy(self, case: int, changed: Any, proved: bool = False) -> dict[str, Any]:
        """The answer for a changed row, or for None if the search found none."""
        if changed is None:
            return {"changes": None, "proved": proved}
        row = np.asarray(changed, np.float64)
        return {"changes": [(int(at), row[at]) for at in np.flatnonzero(row != self.declines[case])], "proved": proved}
