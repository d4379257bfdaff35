"""Requests for the explorer, on invented data: flats and their rents, loans and their fates."""

from typing import Any

_FLATS = {
    "X": [
        [32, 1, 2.5],
        [45, 2, 6.0],
        [51, 2, 1.2],
        [58, 2, 8.5],
        [64, 3, 4.1],
        [70, 3, None],
        [77, 3, 0.8],
        [85, 4, 9.3],
        [96, 4, 3.6],
        [112, 5, 5.2],
    ],
    "y": [690, 720, 1010, 760, 1080, 1090, 1400, 1130, 1560, 1640],
    "feature_names": ["area", "rooms", "km_to_centre"],
}
_LOANS = {
    "X": [
        [28, 0.52],
        [33, 0.21],
        [35, 0.61],
        [41, 0.44],
        [46, 0.18],
        [48, 0.57],
        [55, 0.35],
        [61, 0.49],
        [68, 0.12],
        [74, 0.40],
    ],
    "y": ["late", "paid", "late", "late", "paid", "paid", "paid", "late", "paid", "paid"],
    "feature_names": ["income", "debt_ratio"],
}
_LATE = {"data": _LOANS, "family": "binomial", "positive_class": "late"}

Examples = dict[str, dict[str, Any]]

STANDARDIZE: Examples = {"With correlations": {"data": _FLATS, "include": ["correlations"]}}
FIT: Examples = {
    "Ridge at a given λ": {"data": _FLATS, "lambda": 1},
    "Two degrees of freedom, with area unpenalised": {
        "data": _FLATS,
        "df": 2,
        "penalty_factors": {"area": 0},
    },
    "Logistic, with uneven costs": {**_LATE, "lambda": 0.5, "costs": {"false_negative": 3}},
}
PATH: Examples = {
    "Ridge down to least squares": {"data": _FLATS, "lambdas": [100, 10, 1, 0]},
    "Logistic on a grid": {**_LATE, "grid": {"min": 0.01, "max": 100, "count": 5}},
}
CV: Examples = {
    "Leave-one-out": {
        "data": _FLATS,
        "lambdas": [100, 10, 1, 0.1, 0.01, 0],
        "validation": {"method": "loo"},
    },
    "Logistic, with out-of-fold predictions": {
        **_LATE,
        "grid": {"min": 0.01, "max": 100, "count": 9},
        "validation": {"method": "kfold", "k": 4},
        "include": ["predictions"],
    },
    "All defaults": {"data": _FLATS},
}
