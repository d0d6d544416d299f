"""Exact regularized least squares."""
