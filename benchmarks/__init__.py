"""ridged beside the fastest libraries, on the same data, folds and λ."""
