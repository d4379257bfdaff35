"""Exact ridge and ridge-logistic regression as a REST service."""
