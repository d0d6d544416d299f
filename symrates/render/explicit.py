"""The explicit inequality of a case, for the terminal."""

from __future__ import annotations

import sympy as sp

from symrates.problem.model import Problem
from symrates.problem.nodes import conjuncts
from symrates.problem.plain import plain
from symrates.render.gathering import gathered, has_awkward_powers, in_decimals
from symrates.render.page import Fields, Line, Math, Row, Strong, continued
from symrates.results import Case


def explicit_fields(case: Case, problem: Problem) -> list[Fields]:
    """One block: the inequality, or why there is none. Nothing, if none was asked for."""
    where = [] if case.when is sp.true else [" if ", Math(plain(case.when))]
    heading = ["With all constants", *where]
    if (explicit := case.explicit) is None:
        return [Fields([("none", [case.no_explicit])], heading)] if case.no_explicit else []
    attained, unbeaten = explicit.sides(problem.goal)
    at_most, at_least = ("<=", ">=")[:: 1 if problem.goal == "min" else -1]
    tuning = ([Math(f"{plain(x)} = {gathered(v)}"), *_about(v)] for x, v in explicit.tuning.items())
    rows: list[Row] = continued("take", tuning)
    reached = [Strong(f"{at_most} {gathered(attained)}"), *_about(attained)]
    rows.append(("then", ["bound ", *reached]) if rows else ("bound", reached))
    if unbeaten is not None:
        limit = [Math(f"{at_least} {gathered(unbeaten)}"), *_about(unbeaten)]
        rows.append(("any tuning", ["bound ", *limit]) if explicit.tuning else ("", limit))
    rows += continued("for", _sizes(explicit.valid, problem))
    if explicit.tuning and attained != unbeaten:
        rows.append(("constants", ["suffice, and need not be the best"]))
    return [Fields(rows, heading)]


def _about(formula: sp.Expr) -> Line:
    return [Math(f" ~= {in_decimals(formula)}")] if has_awkward_powers(formula) else []


def _sizes(valid: sp.Basic, problem: Problem) -> list[Line]:
    if valid is not sp.true:
        return [[Math(_condition(c))] for c in conjuncts(valid)]
    scale = problem.scale_symbol
    return [["all values"] if scale is None else ["every ", Math(plain(scale))]]


def _condition(condition: sp.Basic) -> str:
    if condition.is_Relational and condition.rel_op != "==":
        return f"{gathered(condition.lhs)} {condition.rel_op} {gathered(condition.rhs)}"
    return plain(condition)
