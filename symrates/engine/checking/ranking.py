"""Which of two orders is the worse, on one cell of the parameters. Either way it is proved."""

from __future__ import annotations

from collections.abc import Mapping

import sympy as sp

from symrates.engine.checking.instances import Instance, Instances
from symrates.engine.context import Context
from symrates.engine.prover import Prover
from symrates.growth.rows import rows_of
from symrates.kernel.branch import Statement
from symrates.kernel.theorem import no_worse
from symrates.obstacles import Obstacle
from symrates.problem.nodes import exponents_in, looks_negative, node, power
from symrates.problem.operators import Lesssim, Prod
from symrates.prose import Reason
from symrates.regions.point import Point

Pair = tuple[sp.Expr, sp.Expr]


def log_of_size(size: sp.Expr) -> sp.Expr:
    """The log that grows as a quantity goes to infinity, or as a positive one goes to 0."""
    return sp.log(2 + size + 1 / size if size.is_positive else 2 + size**2)


def _subtracts(tree: sp.Expr) -> bool:
    """Whether it is a difference, or an absolute value, which is written max(x, -x)."""
    return isinstance(tree, sp.Add | sp.Min | sp.Max) and any(map(looks_negative, tree.args))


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

    def without_logs(self, tree: sp.Expr, direction: int = 1, *, least: bool = False) -> sp.Expr:
        """Each fixed power of a log as 1. log(1 + 1/n) and log(1 + 2^n) are powers in disguise.

        So is log(1 + x) while x is small. In a divisor that always counts. Elsewhere an author may
        take it to be large, so it counts only for the `least` that the formula may mean.
        A difference stays whole, since log(n) - log(d) is not 1 - 1.
        """
        varies = self.varying
        if isinstance(tree, sp.log):
            if varies(tree) and (count := self._log_of_count(tree.args[0])):
                return self.without_logs(count, direction, least=least)
            is_small = varies(tree) and self.holds(Statement(self._regime, Lesssim(tree, 1)))
            if is_small or self._is_steep(tree) or self.is_positive(sp.S.Half - tree):
                return tree
            counts = varies(tree) and (least or direction < 0)
            if counts and not self.holds(Statement(self._regime, Lesssim(1, tree))):
                return node(sp.Min, [sp.S.One, tree])
            return sp.S.One
        if _subtracts(tree):
            return tree
        if tree.is_Pow and not varies(tree.exp):
            direction *= -1 if looks_negative(tree.exp) else 1
            return power(self.without_logs(tree.base, direction, least=least), tree.exp)
        if tree.is_Add or tree.is_Mul or isinstance(tree, sp.Min | sp.Max):
            members = [self.without_logs(member, direction, least=least) for member in tree.args]
            return node(tree.func, members)
        return tree

    def _is_steep(self, tree: sp.Expr) -> bool:
        """Whether it may grow like an exponential, so that its log is a power."""
        parts = (*exponents_in(tree), *tree.atoms(sp.factorial, sp.binomial, Prod))
        return any(map(self.varying, parts))

    def _log_of_count(self, count: sp.Expr) -> sp.Expr | None:
        """Up to logs, log(k!) is k and log(binomial(n, k)) is min(k, n - k), unless they are 0."""
        if isinstance(count, sp.factorial):
            sizes, least = [count.args[0]], sp.Integer(2)
        elif isinstance(count, sp.binomial):
            sizes, least = [count.args[1], count.args[0] - count.args[1]], sp.S.One
        else:
            return None
        if self._is_steep(count.args[0]):
            return None
        limits = (Statement(self._regime, node(sp.Ge, [size, least])) for size in sizes)
        return node(sp.Min, sizes) if all(map(self.holds, limits)) else None

    def in_powers(self, first: sp.Expr, second: sp.Expr) -> tuple[Pair, Pair]:
        """Stand-ins by which the first is above the second by more than logs; and below it."""
        low, high = (
            [self.without_logs(formula, least=least) for formula in (first, second)]
            for least in (True, False)
        )
        above = low[0], high[1] * self.logs_left(low[0], high[1])
        return above, (high[0] * self.logs_left(high[0], low[1]), low[1])

    def logs_left(self, *stand_ins: sp.Expr) -> sp.Expr:
        """A factor that outweighs the logs which they still hold.

        log(1 + n^d) holds log(n), and so does K if `assume` says that K <= log(n).
        """
        whole = sp.Tuple(*stand_ins)
        kept = whole.free_symbols & {*self._context.problem.keep}
        limits = {x: sp.Tuple(*(c for c in self._context.assumed if c.has(x))) for x in kept}
        logs = sp.Tuple(whole, *limits.values()).atoms(sp.log)
        symbols = sorted(self.varying(sp.Tuple(*logs)), key=str)
        degree = self.degree(whole, {x: self.degree(limit) for x, limit in limits.items()})
        return sp.Add(1, *map(log_of_size, symbols)) ** degree

    def degree(self, tree: sp.Basic, known: Mapping[sp.Symbol, sp.Expr] | None = None) -> sp.Expr:
        """At least the power of its logs, all taken together. Some symbols' may be `known`."""
        if tree.is_Symbol or not self.varying(tree):
            return (known or {}).get(tree, sp.S.Zero)
        if tree.is_Pow and not self.varying(tree.exp):
            return abs(tree.exp) * self.degree(tree.base, known)
        return sp.Add(int(isinstance(tree, sp.log)), *(self.degree(x, known) for x in tree.args))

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
