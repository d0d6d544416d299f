"""The optimum in closed form. The engine proposes it, and `kernel.exact` proves it.

covering.py        cases that cover the assumptions, each found at a sample
line.py            the candidates for one tuned symbol
several.py         those for several, with their multipliers
roots.py           equations in one symbol
linear.py          linear equations and inequalities
trial.py           signs read at the sample, which become the condition of a case
writing.py         formulas as an author would write them
numerics.py        formulas at numbers
second_opinion.py  the numerical check of each result
joining.py         the exact cases together with the rates
words.py           the proof in words
"""

from __future__ import annotations

from collections.abc import Callable

import sympy as sp

from symrates.deadline import Deadline
from symrates.engine.proposing.crossings import contraction
from symrates.problem.model import Problem
from symrates.problem.nodes import parts_of, subtracts, symbols_in
from symrates.prose import length
from symrates.results import Derivation


def with_exact(problem: Problem, rates: Callable[[], Derivation], deadline: Deadline) -> Derivation:
    """The rates, with the exact optimum if the problem keeps every symbol and it is found.

    With a scale or with `keep`, the exact optimum is sought only where the rates fall short
    or cannot be read, and for a contraction or a Chernoff bound with a pole, in which every
    constant counts anyway.
    """
    if not problem.keeps_all and (contraction(problem) or _has_pole_in_exponent(problem)):
        from symrates.engine.exact.joining import in_place_of

        if (found := in_place_of(Derivation(problem, ()), deadline)).cases:
            return found
    derivation = None if problem.keeps_all and problem.tune else rates()
    if derivation and ((is_whole(derivation) and not _is_tangled(derivation)) or not problem.tune):
        return derivation
    from symrates.engine.exact.joining import in_place_of, joined

    return in_place_of(derivation, deadline) if derivation else joined(problem, rates, deadline)


def _has_pole_in_exponent(problem: Problem) -> bool:
    """Whether its tuned part is exponential in the scale, as `exp(-n*x + n*x^2/(1 - x))`."""
    factors = [x for x in sp.Mul.make_args(problem.bound.value) if x.has(*problem.tune)]
    if not all(isinstance(x, sp.exp) for x in factors):
        return False
    terms = (term for x in factors for term in sp.Add.make_args(x.args[0]))
    divisors = (x.base for f in factors for x in parts_of(f) if x.is_Pow and x.exp.is_negative)
    has_pole = any(subtracts(x) and x.has(*problem.tune) for x in divisors)
    return has_pole and all(problem.scale_symbol in symbols_in(term) for term in terms)


def _is_tangled(derivation: Derivation) -> bool:
    """Whether some case has a condition that is far longer than the problem.

    One on the parameters alone is a border between rates, which an exact optimum has too.
    """
    problem = derivation.problem
    longest = 2 * length(problem.stated)
    return any(
        length(case.when) > longest and not case.when.free_symbols <= {*problem.parameters}
        for case in derivation.cases
    )


def is_whole(derivation: Derivation) -> bool:
    return not derivation.gaps and all(case.optimal for case in derivation.cases)
