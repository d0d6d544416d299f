"""Questions to z3 about regions of the parameter space, always within `assume`.

z3 is quick on strict inequalities. It can take minutes on a closed corner between curves of high
degree, where it must compute with algebraic numbers. So such a region is first widened to an open
one: if even that is empty, the answer is exact and cheap.
"""

from __future__ import annotations

import math
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import Any

import sympy as sp
import z3
from flint import fmpq_mpoly

from symrates.certificate.exponents import (
    ANY_SIGN,
    NEGATIVE,
    NULL,
    POSITIVE,
    Cube,
    Factor,
    Junction,
)

_EXACT = {
    0: "false",
    NEGATIVE: "(< {0} 0)",
    NULL: "(= {0} 0)",
    POSITIVE: "(> {0} 0)",
    NEGATIVE | NULL: "(<= {0} 0)",
    POSITIVE | NULL: "(>= {0} 0)",
    NEGATIVE | POSITIVE: "(not (= {0} 0))",
    ANY_SIGN: "true",
}
# Each coefficient of a widened polynomial moves by one part in this many.
_WIDENING = 4096
# The most that an optional question may take. Ordinary ones take a millisecond.
_OPTIONAL_SECONDS = 1.0

_local = threading.local()


def outside_of(cube: Cube) -> Junction:
    return Junction(False, tuple({factor: ANY_SIGN - signs} for factor, signs in cube.items()))


class Reals:
    def __init__(
        self, generators: Sequence[sp.Expr], assume: Junction, remaining: Callable[[], float]
    ) -> None:
        """`remaining` gives the seconds that are left, or raises TimeoutError."""
        self._names = [f"g{i}" for i in range(len(generators))]
        self._is_positive = [bool(g.is_Symbol and g.is_positive) for g in generators]
        self._remaining = remaining
        self._literal = cache(self._literal_text)
        declarations = "".join(f"(declare-const {name} Real)" for name in self._names)
        self._preamble = f"{declarations}(assert {self._text(assume, False)})"
        self._stalls = 0

    def is_plainly_positive(self, polynomial: fmpq_mpoly) -> bool:
        used = zip(self._is_positive, polynomial.degrees(), strict=True)
        return min(polynomial.coeffs()) > 0 and all(known for known, degree in used if degree)

    def find(self, inside: Cube | Junction, outside: Iterable[Cube] = ()) -> list[Any] | None:
        """The coordinates of a point in `inside` and in no cube of `outside`, if there is one."""
        solver = self._solver(_rest(inside, outside), False, math.inf)
        if (answer := solver.check()) == z3.unknown:
            raise TimeoutError
        if answer == z3.unsat:
            return None
        model = solver.model()
        return [model.eval(z3.Real(name, model.ctx), True) for name in self._names[:-1]]

    def is_empty(
        self, inside: Cube | Junction, outside: Iterable[Cube] = (), *, insist: bool = False
    ) -> bool:
        """Whether `inside` lies within the cubes `outside`. True is always a proof.

        Unless the caller insists, a hard question may be answered False.
        """
        region = _rest(inside, outside)
        if any(isinstance(m, Junction) and not (m.every or m.members) for m in region.members):
            return True
        if self.is_hard(region):
            if (insist or self._stalls < 3) and self._is_refuted(region, True, insist):
                return True
            if not insist:
                return False
        return self.find(region) is None if insist else self._is_refuted(region, False, False)

    def is_hard(self, region: Cube | Junction) -> bool:
        degrees = sorted((int(f.polynomial.total_degree()) for f in set(_factors(region))), reverse=True)
        curved = [degree for degree in degrees if degree > 1]
        return len(curved) > 2 and (curved[0] * curved[1] > 6 or self._stalls > 0)

    def _is_refuted(self, region: Junction, widen: bool, patiently: bool) -> bool:
        answer = self._solver(region, widen, math.inf if patiently else _OPTIONAL_SECONDS).check()
        self._stalls += answer == z3.unknown
        return bool(answer == z3.unsat)

    def _solver(self, region: Junction, widen: bool, seconds: float) -> z3.Solver:
        # A context takes milliseconds to make, and may serve one thread only.
        if not hasattr(_local, "tactic"):
            context = z3.Context()
            steps = (z3.Tactic(name, context) for name in ("simplify", "tseitin-cnf", "nlsat"))
            _local.tactic = z3.Then(*steps, ctx=context)
        solver = _local.tactic.solver()
        solver.set("timeout", math.ceil(1000 * min(seconds, self._remaining(), 1e6)))
        # z3 reads text far faster than it builds terms through Python.
        solver.from_string(f"{self._preamble}(assert {self._text(region, widen)})")
        return solver

    def _text(self, region: Cube | Junction, widen: bool) -> str:
        if isinstance(region, Junction):
            members = (self._text(member, widen) for member in region.members)
            return f"({'and true' if region.every else 'or false'} {' '.join(members)})"
        return f"(and true {' '.join(self._literal(f, s, widen) for f, s in region.items())})"

    def _literal_text(self, factor: Factor, signs: int, widen: bool) -> str:
        polynomial = factor.polynomial
        if not widen or not signs & NULL or polynomial.total_degree() == 1:
            return _EXACT[signs].format(self._polynomial(polynomial))
        ring = polynomial.context()
        margin = ring.from_dict({powers: abs(c) for powers, c in polynomial.terms()})
        margin = (margin if self.is_plainly_positive(margin) else ring.constant(1)) / _WIDENING
        above = "" if signs & NEGATIVE else f"(> {self._polynomial(polynomial + margin)} 0)"
        below = "" if signs & POSITIVE else f"(< {self._polynomial(polynomial - margin)} 0)"
        return f"(and true {above}{below})"

    def _polynomial(self, polynomial: fmpq_mpoly) -> str:
        common = math.lcm(*(int(c.q) for c in polynomial.coeffs()))
        terms = []
        for powers, c in (polynomial * common).terms():
            symbols = "".join(f" {x}" * int(k) for x, k in zip(self._names, powers, strict=True))
            terms.append(f"(* 1 {c if c > 0 else f'(- {-c})'}{symbols})")
        return f"(+ 0 {' '.join(terms)})"


def _rest(inside: Cube | Junction, outside: Iterable[Cube]) -> Junction:
    """`inside` less the cubes. A border that they share with it is no border of what is left."""
    if isinstance(inside, dict):
        outside = (
            {f: signs for f, signs in cube.items() if inside.get(f, ANY_SIGN) & ~signs}
            for cube in outside
            if all(inside.get(f, ANY_SIGN) & signs for f, signs in cube.items())
        )
    return Junction(True, (inside, *map(outside_of, outside)))


def _factors(region: Cube | Junction) -> Iterator[Factor]:
    if isinstance(region, Junction):
        for member in region.members:
            yield from _factors(member)
    else:
        yield from region
