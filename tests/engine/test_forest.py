import numpy as np
import pytest

from engine.pack import Pack
from tests.support import loans


@pytest.mark.parametrize("leaves", [2, 8, 70])
def test_a_model_too_large_for_masks_is_walked_to_the_same_scores(tmp_path, monkeypatch, leaves):
    lender = loans(tmp_path, rows=2500, params={"num_leaves": leaves, "min_data_in_leaf": 3})
    model = Pack.open(lender.folder).explainer().policy.model
    by_masks = model.forest.raw(model.reference_cells)
    monkeypatch.setattr("engine.forest.MOST_MASK_BYTES", 0)
    monkeypatch.setattr("engine.forest.raw_scores", None)
    walked = model.forest.raw(model.reference_cells)
    np.testing.assert_array_equal(walked, by_masks)
    np.testing.assert_allclose(walked, lender.booster.predict(model.reference, raw_score=True), atol=1e-12)
