"""The least that a script can do to explain one row with shap: MODEL REFERENCE DECISIONS ID."""

import sys

import lightgbm
import pandas as pd
import shap

model, reference, decisions, identifier = sys.argv[1:]
booster = lightgbm.Booster(model_file=model)
row = pd.read_csv(decisions, index_col="id").loc[[int(identifier)], booster.feature_name()]
print(shap.TreeExplainer(booster, pd.read_csv(reference)).shap_values(row, check_additivity=False))
