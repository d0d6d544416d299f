"""The search for a proof by monotonicity that no tuning beats an exponential rate."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress

import sympy as sp

from symrates.engine.prover import Prover
from symrates.kernel.branch import Statement
from symrates.kernel.exponent import stirling, terms_of
from symrates.kernel.monotone import Part, Stretch, Stretches, is_smooth, obligations
from symrates.obstacles import Obstacle
from symrates.problem.nodes import exponents_in, is_exponential_in, node, substituted


def by_stretches(
    prover: Prover, x: sp.Symbol, best: sp.Expr, statement: Statement
) -> Stretches | None:
    """Cut at the tuning. On a side where that fails, cut again where slow factors start to move."""
    if not _is_in_logs(prover.setting.problem.bound.value, x):
        low, high = best / 2, 2 * best
    else:
        is_large = prover.find(Statement((), node(sp.Ge, [best, sp.S.One])))
        low, high = (sp.sqrt(best), best**2)[:: 1 if is_large else -1]

    def proved(outer: sp.Expr | None, inner: sp.Expr, is_left: bool) -> list[Part]:
        formulas = _formulas(prover, x, inner, may_freeze=(outer, inner) != (None, best))
        start, stop = (outer, inner) if is_left else (inner, outer)
        stretches = (Stretch(start, stop, formula, is_left) for formula in formulas)
        return _first_proved(prover, statement, x, stretches)

    def side(is_left: bool, mark: sp.Expr) -> list[Part]:
        if whole := proved(None, best, is_left):
            return whole
        near = proved(mark, best, is_left)
        far = near and proved(None, mark, is_left)
        return [*far, *near][:: 1 if is_left else -1] if far else []

    left = side(True, low)
    right = left and side(False, high)
    return Stretches(x, (*left, *right)) if right else None


def _first_proved(
    prover: Prover, statement: Statement, x: sp.Symbol, stretches: Iterator[Stretch]
) -> list[Part]:
    for stretch in stretches:
        proofs = []
        with suppress(Obstacle):
            for needed in obligations(prover.setting, statement, x, stretch):
                if (proof := prover.find(needed, prover.exponents_at(needed))) is None:
                    break
                proofs.append(proof)
            else:
                return [(stretch, tuple(proofs))]
    return []


def _formulas(prover: Prover, x: sp.Symbol, end: sp.Expr, *, may_freeze: bool) -> Sequence[sp.Expr]:
    """Each term of the bound; then with its slow factors fixed at the end, or left out."""
    problem = prover.setting.problem
    bound = problem.bound.value
    terms = terms_of(bound) if problem.goal == "min" else [bound]
    in_logs, found = _is_in_logs(bound, x), []
    for term in (branch for t in terms if t.has(x) for branch in _branches(t, x)):
        slow, fast = sp.sift(
            sp.Mul.make_args(term),
            lambda f: (
                f.has(x)
                and not is_exponential_in(f, x)
                and not (in_logs and f.as_base_exp()[0] == x)
            ),
            binary=True,
        )
        found.append(term)
        if may_freeze:
            found += [sp.Mul(*fast, *(substituted(f, {x: end}) for f in slow)), sp.Mul(*fast)]
    return [f for f in dict.fromkeys(found) if f.has(x) and is_smooth(f, x)]


def _branches(term: sp.Expr, x: sp.Symbol) -> list[sp.Expr]:
    """Smooth formulas that may follow the term on a stretch."""
    for kink in sp.preorder_traversal(term):
        if isinstance(kink, sp.Max | sp.Min | sp.Abs) and kink.has(x):
            members = (*kink.args, -kink.args[0]) if isinstance(kink, sp.Abs) else kink.args
            return [f for member in members for f in _branches(term.xreplace({kink: member}), x)]
    return [term.replace(sp.factorial, stirling)]


def _is_in_logs(bound: sp.Expr, x: sp.Symbol) -> bool:
    """Whether exponents hold x only under logs, so that a power of x is itself fast."""
    exponents = [w.replace(sp.log, lambda _: sp.Dummy()) for w in exponents_in(bound) if w.has(x)]
    return not bound.has(sp.factorial) and not any(w.has(x) for w in exponents)
