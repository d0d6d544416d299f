"""The problems whose rate is a complexity: the least scale at which the bound meets a target."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef

from symrates.problem.model import Formula, Problem, formulas_of
from symrates.problem.nodes import conjuncts, looks_negative, node
from symrates.problem.operators import Lesssim, Ranged


def least_scale(problem: Problem, target: sp.Symbol, rate: sp.Expr) -> Iterator[Problem]:
    """The scale is tuned. What `assume` says of it becomes a condition."""
    scale, size = problem.scale, problem.scale_symbol
    assert scale is not None and size is not None
    assume = [c for formula in problem.assume for c in conjuncts(formula.value)]
    on_scale = [c for c in assume if c.has(size)]
    # A rate says nothing of small scales, where a log or a divisor may vanish.
    large = [node(sp.Ge, [scale, sp.Integer(16)])]
    roles: dict[str, Any] = {"scale": None, "keep": (*problem.keep, target)}
    if not problem.keep:
        roles = {"scale": 1 / target}
    elif not any(part.has(size) for part in _vanishing(problem.bound.value, rate)):
        large = []
    others = formulas_of(*(c for c in assume if c not in on_scale))
    least = replace(problem, bound=formulas_of(scale)[0], assume=others, **roles)
    require = formulas_of(Lesssim(rate, target), *on_scale, *large)
    alone = replace(least, tune=(size,), recursion=(), schedules=(), index=None)
    # An error that starts at D and decays takes about log(D/target) steps only if target < D.
    # Likewise min(D, C/n) is about C/target only then.
    members = rate.args if isinstance(rate, sp.Min) else (rate,)
    falling = [t for member in members if member.has(size) for t in sp.Add.make_args(member)]
    starts = [*_starts(rate, size), *(x for x in members if falling and not x.has(size))]
    # With the factor 0, as in (1 - mu/L)^n at mu = L, one step is still needed.
    floors = [(), formulas_of(node(sp.Ge, [scale, sp.S.One]))]
    is_steady = all(t.has(size) and _is_steady(t, size, problem.keep) for t in falling)
    is_contraction = bool(problem.tune and starts) and len(falling) == 1 and is_steady
    if not (starts and problem.keep):
        yield replace(alone, require=require)
    choices = list(product(_levels(problem, size, starts), floors))
    if not (is_contraction or problem.bound.value.atoms(AppliedUndef, Ranged)):
        # Where the bound falls as slowly as n^(-1/K), the factor that an O(...) hides counts.
        at_most = Lesssim if problem.hides_constants and not is_steady else sp.Le
        reached = formulas_of(node(at_most, [problem.bound.value, target]), *on_scale, *large)
        tune, require = (*problem.tune, size), (*problem.require, *reached)
        for levels, floor in choices:
            below = formulas_of(*(node(sp.Le, [2 * target, level]) for level in levels))
            yield replace(least, tune=tune, assume=(*others, *below), require=require + floor)
    elif is_steady:
        # Only the order of the optimum is used. Once C is large that is enough, for a constant
        # factor in the target then changes the answer by a constant factor.
        # C stands in the values alone, so that the kernel takes it for its own large constant.
        c = problem.large_constant
        reached = formulas_of(node(sp.Le, [rate, target]), *on_scale, *large)
        for levels, floor in choices[: len(floors)]:
            below = tuple(Formula(Lesssim(target, s), node(sp.Le, [c * target, s])) for s in levels)
            yield replace(alone, assume=(*others, *below), require=reached + floor)


def _levels(problem: Problem, size: sp.Symbol, starts: list[sp.Expr]) -> list[tuple[sp.Expr, ...]]:
    """Choices of what the target is assumed to lie below. The first is the true starts."""
    # The rate has lost the constants of a start, and log(1 + n)/n hides that of exp(-x*n) + x.
    typed = [x for x in _starts(problem.bound.value, size) if not x.has(*problem.tune)]
    if not starts or (len(typed) == len(starts) and any(x.has(*problem.constants) for x in typed)):
        starts = typed
    # In 9^d*exp(-n) the first factor counts cases, and the target is a probability.
    plain = [
        sp.Mul(*(f for f in sp.Mul.make_args(start) if not f.as_base_exp()[1].has(*problem.keep)))
        for start in starts
    ]
    return list(dict.fromkeys([(*starts,), (*plain,)])) if starts and problem.keep else []


def _vanishing(bound: sp.Expr, rate: sp.Expr) -> set[sp.Expr]:
    """The logs and the divisors that may be 0 at a small scale. In a rate, log(1 + K*n) is not."""
    logs = {log for log in rate.atoms(sp.log) if not (log.args[0] - 1).is_positive}
    divisors = {x.base for x in bound.atoms(sp.Pow) if x.base.is_Add and looks_negative(x.exp)}
    return logs | bound.atoms(sp.log) | {x for x in divisors if not x.is_positive}


def _is_steady(tree: sp.Expr, size: sp.Symbol, keep: Sequence[sp.Symbol]) -> bool:
    """It has no plateau, as min(1, K/n) has, and no slow part, as 1/log(n) and n^(-1/K) are."""
    if tree == size or not tree.has(size):
        return True
    base, exponent = tree.as_base_exp()
    if exponent.has(size):
        pace = exponent.as_independent(size)[1]
        return not (base.has(size) or pace.has(sp.log, sp.Min)) and _is_steady(pace, size, keep)
    if exponent != 1:
        is_plain = base == size or (bool(exponent.is_positive) and _is_steady(base, size, keep))
        return is_plain and not exponent.has(*keep)
    if tree.is_Add or tree.is_Mul:
        return all(_is_steady(member, size, keep) for member in tree.args)
    return isinstance(tree, sp.log)


def _starts(rate: sp.Expr, size: sp.Symbol) -> Iterator[sp.Expr]:
    """The factors in front of the rate's exponentials in the scale."""
    for term in sp.Add.make_args(rate):
        start, rest = term.as_independent(size, as_Add=False)
        if rest.as_base_exp()[1].has(size):
            yield start
