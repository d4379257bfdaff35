"""Solvers that only multiply by a sparse design."""
