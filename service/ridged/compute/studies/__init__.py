"""Simulations: fit many samples from a known target, and see how the fits err.

A run is one sample of n points. Arrays have a run on their first axis, so that NumPy fits a batch
at once: terms are runs × p × n, the constant first, and responses are runs × m × n.
"""
