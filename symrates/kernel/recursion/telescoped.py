"""The left side of a telescoped descent lemma: the last term, plus a sum of what was taken off.

Both are paid for from one stock, so their worst cases do not add up. Say that a unit which is taken
off at step t adds `worth(t)` to the sum, and that a unit which is left at the end adds `kept`.

- If `kept <= worth` at the last step, that step may as well take off all that is left. So the worst
  case is that of the sum alone.
- If the factor is 1, no ceiling holds and `worth <= kept` at every step, nothing need be taken off.
  So the worst case is that of the last term alone.
"""

from __future__ import annotations

from dataclasses import dataclass

import sympy as sp
from sympy.core.function import AppliedUndef

from symrates.kernel.recursion.kinds import Drawing, Step, drawing_of
from symrates.kernel.recursion.reading import sequence_terms
from symrates.obstacles import Obstacle
from symrates.problem.model import Problem
from symrates.problem.nodes import node
from symrates.problem.operators import Ranged, Sum


@dataclass(frozen=True)
class Telescoped:
    """`kept*last + share*total`, where `last` is the term after the steps of `drawing`."""

    kept: sp.Expr
    last: sp.Expr
    share: sp.Expr
    total: Sum
    drawing: Drawing
    #: What a step takes off for each unit of the second sequence.
    cost: sp.Expr
    #: The same parts as they were written, and the other parts of the sum that they stand in.
    written: sp.Expr
    others: tuple[sp.Expr, ...]

    @property
    def worth(self) -> sp.Expr:
        return sp.factor_terms(self.share * self.drawing.weight / self.cost)

    @property
    def gain(self) -> sp.Expr:
        """It has the sign of `worth - kept`, and no divisor whose sign may be open."""
        return self.share * self.drawing.weight - self.kept * self.cost


def telescoped_in(step: Step, tree: sp.Basic) -> Telescoped | None:
    """If the tree is a sum with such parts."""
    drain = step.drain
    if not tree.is_Add or drain is None or drain.rivals or step.pull != 0 or step.is_equality:
        return None
    groups: dict[sp.Expr, dict[int, sp.Expr]] = {}
    for i, part in enumerate(tree.args):
        opaque = AppliedUndef, Ranged, sp.factorial, sp.binomial
        multiple, rest = part.as_independent(*opaque, as_Add=False)
        groups.setdefault(rest, {})[i] = multiple
    for total in (x for x in groups if isinstance(x, Sum)):
        try:
            drawing = drawing_of(step, total)
        except Obstacle:
            continue
        last = step.sequence(drawing.end) ** step.degree
        if last in groups and drawing.power == drain.power:
            kept, share = (sp.Add(*groups[x].values()) for x in (last, total))
            places = sorted({*groups[last], *groups[total]})
            written = node(sp.Add, [tree.args[i] for i in places])
            others = tuple(part for i, part in enumerate(tree.args) if i not in places)
            return Telescoped(kept, last, share, total, drawing, drain.weight, written, others)
    return None


def telescoped_bound(problem: Problem, step: Step, bound: sp.Expr) -> Telescoped | None:
    """If the bound speaks of the sequences through one such sum alone."""
    for tree in bound.atoms(sp.Add):
        if found := telescoped_in(step, tree):
            rest = sp.Tuple(bound.xreplace({tree: sp.Dummy()}), *found.others)
            is_indexed = tree.free_symbols - bound.free_symbols
            return None if is_indexed or sequence_terms(problem, rest) else found
    return None
