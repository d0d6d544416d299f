"""Finite sizes: the exact optimum, sweeps, slopes and their verdicts."""
