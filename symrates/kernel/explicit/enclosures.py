"""A formula with a closed form in place of each sum, integral, factorial and term of a sequence."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import sympy as sp
from sympy.core.function import AppliedUndef

from symrates.kernel import ranged, recursion
from symrates.kernel.algebra import Algebra
from symrates.obstacles import Obstacle
from symrates.problem.nodes import looks_negative, node
from symrates.problem.operators import Ranged
from symrates.problem.plain import plain

_OPAQUE = (Ranged, AppliedUndef, sp.factorial, sp.binomial)
_SIGN_KEEPING = (sp.Add, sp.Mul, sp.Min, sp.Max, sp.Pow)
_NOT_MONOTONE = "the bound is not seen to be monotone in its sums"
_LONGEST_PRODUCT = 8


class ClosedForm(NamedTuple):
    node: sp.Expr
    above: bool
    formula: sp.Expr
    why: str


@dataclass
class Enclosure:
    algebra: Algebra
    #: The enclosed formulas are right where these hold.
    conditions: list[sp.Basic] = field(default_factory=list)
    steps: list[ClosedForm] = field(default_factory=list)

    def is_plain(self, tree: sp.Basic) -> bool:
        return not isinstance(tree, _OPAQUE) and all(map(self.is_plain, tree.args))

    def condition(self, tree: sp.Basic, *, stronger: bool) -> sp.Basic:
        """A condition that implies this one, or else one that follows from it."""
        if self.is_plain(tree):
            return tree
        if not tree.is_Relational:
            return node(tree.func, [self.condition(c, stronger=stronger) for c in tree.args])
        if tree.rel_op[0] not in "<>":
            raise Obstacle(f"no rule decides {plain(tree)} with explicit constants")
        up = (tree.rel_op[0] == "<") == stronger
        return node(tree.func, [self.side(tree.lhs, up), self.side(tree.rhs, not up)])

    def side(self, tree: sp.Expr, above: bool) -> sp.Expr:
        """A formula that is at least this one, or else at most it."""
        if self.is_plain(tree):
            return tree
        if isinstance(tree, _OPAQUE):
            return self._leaf(tree, above)
        if (
            tree.is_Add
            and tree.has(AppliedUndef)
            and (split := recursion.joint_part(self.algebra, tree))
        ):
            parts = [self._leaf(split[0], above), *(self.side(x, above) for x in split[1])]
            return node(sp.Add, parts)
        if isinstance(tree, sp.Add | sp.Min | sp.Max | sp.log | sp.exp | sp.ceiling | sp.floor):
            return node(tree.func, [self.side(member, above) for member in tree.args])
        if tree.is_Pow and self.is_plain(tree.exp):
            rises = self.algebra.sign(self.algebra.terms(tree.exp)) >= 0
            return node(sp.Pow, [self._factor(tree.base, above == rises), tree.exp])
        if tree.is_Mul:
            factors = [f for f in tree.args if self.is_plain(f)]
            others = [f for f in tree.args if not self.is_plain(f)]
            rises = self.algebra.term(sp.Mul(*factors)).sign >= 0
            enclosed = self.side if len(others) == 1 else self._factor
            return node(sp.Mul, [*factors, *(enclosed(f, above == rises) for f in others)])
        raise Obstacle(_NOT_MONOTONE)

    def _factor(self, tree: sp.Expr, above: bool) -> sp.Expr:
        """As `side`, under conditions that keep the smaller of the two from being negative."""
        enclosed = self.side(tree, above)
        if above:
            self._keep_from_being_negative(tree)
        elif not any(member.is_positive for member in sp.Max.make_args(enclosed)):
            self._require([node(sp.Gt, [enclosed, sp.S.Zero])])
        return enclosed

    def _require(self, conditions: Iterable[sp.Basic]) -> None:
        self.conditions += [c for c in conditions if c not in self.conditions]

    def _keep_from_being_negative(self, tree: sp.Expr) -> None:
        if self.is_plain(tree):
            if self.algebra.term(tree).sign < 0:
                raise Obstacle(_NOT_MONOTONE)
        elif isinstance(tree, _SIGN_KEEPING) and not any(map(looks_negative, _parts(tree))):
            for member in _parts(tree):
                self._keep_from_being_negative(member)
        elif not isinstance(tree, (*_OPAQUE, sp.exp)):
            self._require([node(sp.Gt, [self.side(tree, above=False), sp.S.Zero])])

    def _leaf(self, tree: sp.Expr, above: bool) -> sp.Expr:
        if isinstance(tree, sp.factorial | sp.binomial):
            if not all(map(self.is_plain, tree.args)):
                raise Obstacle(f"no rule bounds {plain(tree)} with explicit constants")
            formula, conditions, why = _counting(tree, above)
        else:
            owner = recursion if tree.has(AppliedUndef) else ranged
            formula, conditions, why = owner.explicit_bound(self.algebra, tree, above)
        self._require(conditions)
        self.steps.append(ClosedForm(tree, above, formula, why))
        return formula


def _parts(tree: sp.Expr) -> tuple[sp.Expr, ...]:
    return (tree.base,) if tree.is_Pow else tree.args


def _counting(tree: sp.Expr, above: bool) -> tuple[sp.Expr, tuple[sp.Basic, ...], str]:
    """These hold for real arguments too, by way of the gamma function."""
    if isinstance(tree, sp.factorial):
        (z,) = tree.args
        root = sp.E * sp.sqrt(z) if above else sp.sqrt(2 * sp.pi * z)
        return root * z**z * sp.exp(-z), (node(sp.Ge, [z, sp.S.One]),), "Stirling's bounds"
    n, k = tree.args
    conditions = node(sp.Ge, [k, sp.S.One]), node(sp.Ge, [n, k])
    if above and k in range(1, _LONGEST_PRODUCT + 1):
        return n**k / sp.factorial(k), conditions, "bounding each factor"
    ratio = sp.E * n / k if above else n / k
    return ratio**k, conditions, "the usual bounds on a binomial coefficient"
