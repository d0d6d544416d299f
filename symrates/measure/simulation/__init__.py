"""`simulate`: hold a bound on the excess risk of RLS against RLS itself.

`scope` decides whether the bound is about the test problem, `plan` picks the sizes and the
lambdas, `bound` evaluates the full bound, `exponents` turns the measured risks into slopes and a
verdict, and `run` joins them into a `Simulation`.
"""

from symrates.measure.simulation.result import Coverage, Exponent, Simulation, SizeRow
from symrates.measure.simulation.run import simulate

__all__ = ["Coverage", "Exponent", "Simulation", "SizeRow", "simulate"]
