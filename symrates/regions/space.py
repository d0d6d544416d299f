"""The parameter space: exact exponents, and questions about its regions.

A region is a union of *cubes*, each of which fixes the signs of some irreducible polynomials.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import reduce

import sympy as sp
from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from symrates.deadline import Deadline
from symrates.growth.exponents import (
    ANY_SIGN,
    NEGATIVE,
    NULL,
    ONE,
    POSITIVE,
    Cube,
    Exponent,
    Factor,
    Junction,
    RationalFunction,
    ratio,
)
from symrates.obstacles import Obstacle, Undefined
from symrates.problem.nodes import is_plainly_positive
from symrates.regions.atoms import arguments_of, atoms_of, facts_about, is_rational_power
from symrates.regions.polynomials import Factorisation, Polynomials, check_size
from symrates.regions.polynomials import bit as bit
from symrates.regions.polynomials import mirror as mirror
from symrates.regions.reals import Reals, outside_of
from symrates.regions.trees import ALL, NOTHING, Tree, as_junction, cubes_of, literal, mapped

EPSILON = sp.Dummy("epsilon", positive=True)
SIGNS = {"<": 1, "==": 2, "<=": 3, ">": 4, "!=": 5, ">=": 6}

# The sign of a polynomial of higher degree can take z3 seconds, and is seldom fixed by `assume`.
_HIGHEST_DEGREE = 3
# Of a polynomial that the user wrote, once it is expanded.
_MOST_TERMS, _MOST_DEGREE = 1000, 150


class NewAtoms(Exception):
    """The ring lacks generators. The caller starts again with them."""

    def __init__(self, atoms: Iterable[sp.Expr]) -> None:
        self.atoms = list(atoms)


def intersection(*cubes: Cube) -> Cube:
    common: Cube = {}
    for cube in cubes:
        for factor, signs in cube.items():
            common[factor] = common.get(factor, signs) & signs
    return common


def _flattened(*regions: Cube | Junction) -> Junction:
    """Their intersection, in the form in which a point is tested soonest."""
    return as_junction(mapped(Junction(True, regions), literal))


def _sum(first: Exponent, second: Exponent) -> Exponent:
    return _small(first + second)


def _product(first: Exponent, second: Exponent) -> Exponent:
    return _small(first * second)


def _small(exponent: Exponent) -> Exponent:
    """Checked after each step, since flint cannot be stopped within a product of large ones."""
    if isinstance(exponent, RationalFunction):
        check_size(exponent.num, _MOST_TERMS, _MOST_DEGREE)
        check_size(exponent.den, _MOST_TERMS, _MOST_DEGREE)
    return exponent


def _signs_of_product(first: int, second: int) -> int:
    possible = [[s for s in (-1, 0, 1) if signs & bit(s)] for signs in (first, second)]
    return sum({bit(a * b) for a in possible[0] for b in possible[1]})


class Space:
    def __init__(
        self, atoms: Iterable[sp.Expr], assume: Sequence[sp.Basic], deadline: Deadline
    ) -> None:
        self.deadline = deadline
        self.atoms = tuple(dict.fromkeys([*atoms, *atoms_of(assume)]))
        self.generators = (*self.atoms, EPSILON)
        self.ring = fmpq_mpoly_ctx.get(("g", len(self.atoms) + 1), "deglex")
        self.unit = self.ring.constant(1)
        *generators, self.epsilon = (RationalFunction(g, self.unit) for g in self.ring.gens())
        self._generators = dict(zip(self.atoms, generators, strict=True))
        self.polynomials = Polynomials.of(self.generators)
        #: Nodes that have one value everywhere, with nothing to decide.
        self.settled = {a: g for a, g in self._generators.items() if not a.args}
        self._known: dict[Factor, int] = {}
        self._signs_seen: Callable[[Factor], int] = lambda factor: 0
        #: What the user assumes; `assume` adds what is known of the atoms.
        self.stated = Junction(True, tuple(map(self.condition, assume)))
        self.assume = _flattened(*map(self._facts, self.atoms), self.stated)
        self.reals = Reals(self.generators, self.assume, deadline.remaining, self.polynomials)

    def _facts(self, atom: sp.Expr) -> Junction | Cube:
        if atom.is_Symbol:
            ((factor, _),) = self.factorise(self._generators[atom])[1]
            return {factor: POSITIVE} if atom.is_positive else {}
        # Where an argument has a pole the atom may be anything, or the pole would leave the space.
        arguments = (self.exponent(a) for a in arguments_of(atom) if isinstance(a, sp.Expr))
        poles = [{f: NULL} for a in arguments for f, power in self.factorise(a)[1] if power < 0]
        facts = Junction(True, tuple(map(self.condition, facts_about(atom))))
        return Junction(False, (facts, *poles))

    def exponent(
        self, node: sp.Expr, decide: Callable[[sp.Expr], Exponent] | None = None
    ) -> Exponent:
        """`decide` gives the value of each Min and Max, and of whatever may be undefined."""
        if node.is_Rational:
            return fmpq(node.p, node.q)
        if (known := self.settled.get(node)) is not None:
            return known
        exponent = self._read(node, decide)
        is_power = is_rational_power(node) and (node.exp.p > 0 or is_plainly_positive(node.base))
        is_structure = node.is_Add or node.is_Mul or is_power
        if is_structure and all(a.is_Rational or a in self.settled for a in node.args):
            self.settled[node] = exponent
        return exponent

    def _read(self, node: sp.Expr, decide: Callable[[sp.Expr], Exponent] | None) -> Exponent:
        if node.is_Add or node.is_Mul:
            members = [self.exponent(member, decide) for member in node.args]
            return reduce(_sum if node.is_Add else _product, members)
        if decide and arguments_of(node) and not (is_rational_power(node) and node.exp.p > 0):
            return decide(node)
        if is_rational_power(node):
            return self.power(self.exponent(node.base, decide), int(node.exp))
        if node not in self._generators:
            raise NewAtoms(atoms_of([node]))
        return self._generators[node]

    def power(self, base: Exponent, power: int) -> Exponent:
        if power < 0 and not base:
            raise Undefined("an exponent divides by zero")
        return reduce(_product, [base if power > 0 else ONE / base] * abs(power)) if power else ONE

    def condition(self, node: sp.Basic) -> Junction:
        if node.is_Relational:
            difference = _sum(self.exponent(node.lhs), -self.exponent(node.rhs))
            return self.where(difference, SIGNS[node.rel_op])
        if not (isinstance(node, sp.And | sp.Or) or node in (sp.true, sp.false)):
            raise Obstacle(f"the condition {node} is not made of comparisons, `and` and `or`")
        every = node is sp.true or isinstance(node, sp.And)
        return Junction(every, tuple(map(self.condition, node.args)))

    def where(self, exponent: Exponent, signs: int) -> Junction:
        """Where `exponent` is defined and has one of the signs."""
        return as_junction(self.polynomials.where(self.factorise(exponent), signs))

    def cubes(self, region: Junction) -> list[Cube]:
        """Cubes whose union is the region, within `assume`."""

        def decided(factor: Factor, signs: int) -> Tree:
            known = self.known(factor)
            if not known & signs:
                return NOTHING
            return literal(factor, signs) if known & ~signs else ALL

        return list(cubes_of(mapped(region, decided)))

    def exclude(self, cubes: Iterable[Cube]) -> None:
        """Narrow `assume` to the outside of the cubes."""
        self.assume = _flattened(self.assume, *map(outside_of, cubes))
        self.reals = Reals(self.generators, self.assume, self.deadline.remaining, self.polynomials)
        self._known.clear()

    def factorise(self, exponent: Exponent) -> Factorisation:
        """A sign, and factors with their powers: negative for those of the denominator."""
        if not isinstance(exponent, RationalFunction):
            return (exponent > 0) - (exponent < 0), []
        above, upper = self.polynomials.factorise(exponent.num)
        if exponent.den.is_one():
            return above, upper
        below, lower = self.polynomials.factorise(exponent.den)
        return above * below, upper + [(factor, -power) for factor, power in lower]

    def polynomial(self, polynomial: fmpq_mpoly) -> Exponent:
        return ratio(polynomial, self.unit)

    def learn_signs_from(self, signs_seen: Callable[[Factor], int]) -> None:
        """Let sample points answer most questions about signs before z3 is asked."""
        self._signs_seen = signs_seen

    def known(self, factor: Factor) -> int:
        """Signs that include all those which `assume` allows the factor."""
        if factor not in self._known:
            self._known[factor] = self._find_signs(factor)
        return self._known[factor]

    def _find_signs(self, factor: Factor) -> int:
        if self.reals.is_plainly_positive(factor.polynomial):
            return POSITIVE
        if factor.polynomial.degrees()[-1] or factor.polynomial.total_degree() > _HIGHEST_DEGREE:
            return ANY_SIGN
        signs = self._signs_seen(factor)
        if signs & NEGATIVE and signs & POSITIVE:
            return ANY_SIGN
        if signs and self.reals.is_empty({factor: ANY_SIGN - signs}):
            return signs
        unseen = (sign for sign in (NEGATIVE, NULL, POSITIVE) if not sign & signs)
        return signs + sum(sign for sign in unseen if not self.reals.is_empty({factor: sign}))

    def possible_signs(self, exponent: Exponent) -> int:
        unit, factors = self.factorise(exponent)
        signs = bit(unit)
        for factor, power in factors:
            known = self.known(factor)
            if power < 0 and known & NULL:
                return ANY_SIGN
            squared = (known & NULL) | (POSITIVE if known & ~NULL else 0)
            signs = _signs_of_product(signs, known if power % 2 else squared)
        return signs
