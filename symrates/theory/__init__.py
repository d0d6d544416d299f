"""Tail inversion and effective dimension: where the bounds of the talk come from."""
