"""`plain`, under the name by which the manual of 0.1.0 imports it."""

from symrates.problem.plain import plain

__all__ = ["plain"]
