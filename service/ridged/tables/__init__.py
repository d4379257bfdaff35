"""From a caller's rows to a sample that can be fitted. Nothing here imputes or scales."""
