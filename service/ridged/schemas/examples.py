"""Requests for the explorer, on invented data: flats and their rents, loans and their fates."""

from typing import Any

RENTS = {"dataset": "ds_example_regression", "target": "rent"}
_LATE = {"data": {"dataset": "ds_example_classification", "target": "late"}, "family": "binomial"}
_MATRIX = {
    "X": [[32, 2.5], [45, 6.0], [51, 1.2], [58, 8.5], [70, None], [77, 0.8], [96, 3.6], [112, 5.2]],
    "y": [690, 720, 1010, 760, 1090, 1400, 1560, 1640],
    "feature_names": ["area", "km_to_centre"],
}
_FLATS = [
    {"area": 48, "rooms": 2, "km_to_centre": 1.5, "district": "centre", "rent": 1050},
    {"area": 80, "rooms": 3, "km_to_centre": 6, "district": "north", "rent": 1200},
    {"area": 61, "rooms": 2, "km_to_centre": 3.5, "district": "north", "rent": 1010},
]

Examples = dict[str, dict[str, Any]]

STANDARDIZE: Examples = {
    "With correlations": {"data": _MATRIX, "include": ["correlations"]},
    "Rows with a text column": {"data": {"rows": _FLATS, "exclude": ["rent"]}},
}
FIT: Examples = {
    "Ridge at a given λ": {"data": RENTS, "lambda": 1},
    "Two degrees of freedom, with area unpenalised": {
        "data": RENTS,
        "df": 2,
        "penalty_factors": {"area": 0},
    },
    "Logistic, with uneven costs and a test set": {
        **_LATE,
        "lambda": 0.5,
        "costs": {"false_negative": 3},
        "test_fraction": 0.25,
    },
    "Standard errors and 90% intervals": {
        "data": RENTS,
        "lambda": 1,
        "include": ["inference"],
        "level": 0.9,
    },
    "A matrix of your own": {"data": _MATRIX, "lambda": 1},
}
PATH: Examples = {
    "Ridge down to least squares": {"data": RENTS, "lambdas": [1000, 100, 10, 0]},
    "Variance inflation": {"data": RENTS, "lambdas": [100, 10, 0], "include": ["vif"]},
    "Logistic on a grid": {**_LATE, "grid": {"min": 0.01, "max": 100, "count": 5}},
}
CV: Examples = {
    "Tune, and save the model as rents": {"data": RENTS, "save": {"name": "rents"}},
    "Leave-one-out on the logarithm": {
        "data": RENTS,
        "target_transform": "log",
        "lambdas": [100, 10, 1, 0.1, 0.01, 0],
        "validation": {"method": "loo"},
    },
    "Logistic, by AUC": {**_LATE, "measure": "auc", "select": "1se"},
    "ROC, precision-recall, calibration and cost": {
        **_LATE,
        "costs": {"false_negative": 3},
        "include": ["curves"],
    },
    "A matrix of your own": {"data": _MATRIX, "include": ["predictions"]},
}
LEARNING_CURVE: Examples = {
    "Would more flats help?": {"data": RENTS},
    "Logistic, at chosen sizes": {**_LATE, "sample_sizes": [40, 120, 360]},
}
PREDICT: Examples = {
    "Three flats": {"data": {"rows": _FLATS}},
    "What each feature adds": {"data": {"rows": _FLATS[:1]}, "include": ["contributions"]},
    "With prediction intervals": {"data": {"rows": _FLATS}, "include": ["intervals"]},
}
EVALUATE: Examples = {"Three flats": {"data": {"rows": _FLATS}}}
IMPORT: Examples = {
    "Rent by area alone": {
        "format_version": 1,
        "family": "gaussian",
        "name": "rent-by-area",
        "lambda": 1,
        "df": 0.99,
        "features": ["area"],
        "intercept": 300,
        "coefficients": [12],
        "standardized_coefficients": [240],
        "means": [65],
        "scales": [20],
        "inputs": [{"name": "area", "type": "numeric", "min": 20, "max": 140}],
        "missing": "impute",
        "roles": {"target": "rent"},
    }
}
