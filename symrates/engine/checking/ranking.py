"""Which of two orders is the worse, on one cell of the parameters. Either way it is proved."""

from __future__ import annotations

import sympy as sp

from symrates.engine.checking.instances import Instance, Instances
from symrates.engine.context import Context
from symrates.engine.prover import Prover
from symrates.growth.rows import rows_of
from symrates.kernel.branch import Statement
from symrates.kernel.theorem import no_worse
from symrates.obstacles import Obstacle
from symrates.problem.nodes import exponents_in, node, power
from symrates.problem.operators import Lesssim, Prod
from symrates.prose import Reason
from symrates.regions.point import Point


class Ranking:
    def __init__(self, context: Context, point: Point, when: sp.Basic = sp.true) -> None:
        self._context, self._point, self._when = context, point, when
        self._regime = context.split_when(when)[1]
        self.goal, self.varying = context.problem.goal, context.varying
        self.prover = Prover(context, point)

    def instances(self) -> Instances:
        return Instances(self._context, self._point, self._when)

    def is_void(self) -> bool:
        """Whether no values lie in the regime."""
        return self.holds(Statement(self._regime, sp.false))

    def without_logs(self, tree: sp.Expr) -> sp.Expr:
        """Each fixed power of a log as 1, where the log is large.

        log(1 + 1/n) and log(1 + 2^n) are powers in disguise, and so is log(1 + x) while x is small.
        """
        varies = self.varying
        if isinstance(tree, sp.log):
            is_steep = any(map(varies, exponents_in(tree)))
            is_steep |= any(map(varies, tree.atoms(sp.factorial, sp.binomial, Prod)))
            if is_steep or self.is_positive(sp.S.Half - tree):
                return tree
            is_large = not varies(tree) or self.holds(Statement(self._regime, Lesssim(1, tree)))
            return sp.S.One if is_large else node(sp.Min, [sp.S.One, tree])
        if tree.is_Pow and not varies(tree.exp):
            return power(self.without_logs(tree.base), tree.exp)
        if tree.is_Add or tree.is_Mul or isinstance(tree, sp.Min | sp.Max):
            return node(tree.func, [*map(self.without_logs, tree.args)])
        return tree

    def is_positive(self, formula: sp.Expr) -> bool:
        return self.holds(Statement(self._regime, node(sp.Gt, [formula, sp.S.Zero])))

    def holds(self, statement: Statement) -> bool:
        """If not, the point's cell narrows to where the attempt fails in the same way."""
        if self.prover.prove(statement):
            return True
        if stuck := self.prover.stuck:
            known = (r.form for r in rows_of(stuck.rows) if r.role == "goal" and r.form.is_known)
            for form in known:
                self._point.compare(form)
            self._point.remember(stuck.point.cube)
        return False

    def worse(self, first: sp.Expr, second: sp.Expr) -> Instance | None:
        """Values at which the first is worse by an unbounded factor. None proves there are none."""
        goal = no_worse(self._context, first, second)
        if self.holds(Statement(self._regime, goal)):
            return None
        if instance := self.instances().where_outgrows(*goal.args):
            return instance
        stuck = self.prover.stuck
        raise next(iter(stuck.facts.obstacles if stuck else ()), None) or Obstacle(
            Reason.of("neither a proof of {} nor a counterexample was found", goal)
        )
