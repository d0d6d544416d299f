"""The limit of a rate's exponent as one parameter grows.

`sympy.limit` assumes that leading coefficients do not vanish, and knows nothing of cases. Here both
beta and the conditions are rational in the parameter, so for large values their signs and limits
are read off their coefficients, and z3 discards the branches that `assume` rules out.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import sympy as sp

import symrates
from symrates.deadline import Deadline
from symrates.errors import InputError, Undecided
from symrates.problem import Problem
from symrates.problem.messages import suggestion
from symrates.problem.plain import plain
from symrates.regions.atoms import atoms_of
from symrates.regions.space import Space
from symrates.results import Derivation
from symrates.theory.formulas import Formulas


@dataclass(frozen=True)
class Limit:
    """Where the other parameters meet `when` and `assume`, beta tends to `beta`."""

    when: sp.Basic
    beta: sp.Expr


def limit_of_beta(
    problem: Problem | Derivation, parameter: Any, timeout: float = 30
) -> tuple[Limit, ...]:
    """The limit of beta as `parameter` goes to infinity, for the cases that it ends up in.

    >>> kde = symrates.build_problem("h^(2*s) + 1/(n*h)", tune="h", scale="n")
    >>> limit_of_beta(kde, "s")
    (Limit(when=True, beta=1),)
    """
    result = (
        problem if isinstance(problem, Derivation) else symrates.derive(problem, timeout=timeout)
    )
    posed, name = result.problem, Formulas().symbol(parameter, "parameter").name
    parameters = {x.name: x for x in posed.parameters}
    if name not in parameters:
        raise InputError(f"{name} is not a parameter{suggestion(name, parameters, 'parameters')}")
    if posed.keep:
        raise InputError("an answer that is uniform in kept symbols has no beta")
    x, deadline = parameters[name], Deadline(timeout)
    ours = {theirs: symbol for symbol, theirs in posed.own_symbols.items()}
    stated = (fact.value for fact in posed.assume)
    facts = [_eventually(f, x) for f in stated if f.free_symbols & set(posed.parameters)]

    def possible(*conditions: sp.Basic) -> bool:
        both = sp.And(*conditions).to_nnf()
        space = Space(atoms_of([both]), facts, deadline)
        return space.reals.find(space.condition(both)) is not None

    def tidied(condition: sp.Basic, given: sp.Basic) -> sp.Basic:
        """Without the comparisons that are settled by `assume` and by what is given."""
        if isinstance(condition, sp.And | sp.Or):
            return condition.func(*(tidied(part, given) for part in condition.args))
        if not possible(given, condition):
            return sp.false
        return condition.canonical if possible(given, ~condition) else sp.true

    limits: dict[sp.Expr, sp.Basic] = {}
    try:
        if not possible():
            raise InputError(f"assume does not let {name} grow without limit")
        for case in result.cases:
            if case.beta is None:
                continue
            region = tidied(_eventually(case.when.xreplace(ours), x), sp.true)
            for branch, value in _branches(case.beta.xreplace(ours), x):
                if possible(region, branch):
                    when = region & tidied(branch, region)
                    limits[value] = tidied(limits.get(value, sp.false) | when, sp.true)
        everywhere = [value for value, when in limits.items() if not possible(~when)]
    except TimeoutError:
        raise Undecided(f"the limit was not found within {timeout:g} s") from None
    if everywhere:
        limits = {everywhere[0]: sp.true}
    own = posed.own_symbols
    return tuple(Limit(when.xreplace(own), value.xreplace(own)) for value, when in limits.items())


def _coefficients(ratio: sp.Expr, x: sp.Symbol) -> tuple[sp.Poly, sp.Poly]:
    above, below = (part.as_poly(x) for part in sp.fraction(sp.cancel(ratio)))
    if above is None or below is None:
        raise Undecided(f"{plain(ratio)} is not a ratio of polynomials in {x}")
    return above, below


def _eventually(condition: sp.Basic, x: sp.Symbol) -> sp.Basic:
    """The condition on the other symbols under which `condition` holds for all large x."""
    if not condition.has(x):
        return condition
    if not condition.is_Relational:
        return condition.func(*(_eventually(part, x) for part in condition.args))
    above, below = _coefficients(condition.lhs - condition.rhs, x)
    # The first coefficient that is not zero has the sign.
    first, *rest = reversed((above * below).all_coeffs())
    outcome = condition.func(sp.factor(first), 0)
    for c in map(sp.factor, rest):
        outcome = (sp.Ne(c, 0) & condition.func(c, 0)) | (sp.Eq(c, 0) & outcome)
    return outcome


def _branches(beta: sp.Expr, x: sp.Symbol) -> Iterator[tuple[sp.Basic, sp.Expr]]:
    """The limit for each degree that the denominator may really have."""
    above, below = _coefficients(beta, x)

    def at_most(polynomial: sp.Poly, degree: int) -> sp.Basic:
        return sp.And(*(sp.Eq(c, 0) for (k,), c in polynomial.terms() if k > degree))

    for (degree,), leading in below.terms():
        exact, finite = at_most(below, degree) & sp.Ne(leading, 0), at_most(above, degree)
        yield exact & finite, sp.factor(above.nth(degree) / leading)
        for side, infinity in ((sp.Gt, sp.oo), (sp.Lt, -sp.oo)):
            yield exact & ~finite & _eventually(side(beta, 0, evaluate=False), x), infinity
