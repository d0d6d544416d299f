"""How a rate compares with a claim that holds `softO` or `polylog`.

In a + softO(b) the logs of a count, and polylog(d) hides no log of n.
"""

from __future__ import annotations

from collections.abc import Callable

import sympy as sp

from symrates.engine.checking.ranking import Pair, Ranking, log_of_size
from symrates.problem.model import Problem
from symrates.problem.nodes import looks_negative
from symrates.problem.operators import BigO, Polylog, SoftO


def stand_ins(
    problem: Problem, ranking: Ranking, rate: sp.Expr, written: sp.Expr
) -> tuple[list[Pair], list[Pair]]:
    """Pairs that stand for the rate and the claim: to see if the rate is above it, and if below."""
    claimed = problem.evaluate(written)
    higher, lower = ranking.in_powers(rate, claimed)
    in_logs = ranking.varying(sp.Tuple(*rate.atoms(sp.log), *claimed.atoms(sp.log)))
    if problem.up_to_logs or _hides_all(written, in_logs):
        return [higher], [lower]
    degree = ranking.degree(rate) + ranking.degree(claimed)

    def most(hiding: sp.Basic, power: sp.Expr) -> sp.Expr:
        """Enough logs to outweigh all that are in sight."""
        if isinstance(hiding, SoftO):
            logs = [log for log in rate.atoms(sp.log) if ranking.without_logs(log) != log]
            left = ranking.logs_left(*map(ranking.without_logs, (rate, claimed)))
            return sp.Add(1, *logs) ** (degree / power) * left ** (1 / power)
        sizes = filter(ranking.varying, map(problem.evaluate, hiding.args))
        return sp.Add(1, *map(log_of_size, sizes)) ** (degree / power)

    firm = _with_logs(problem, written, lambda *_: sp.S.Zero)
    below = [lower, (rate, firm)] if firm != 0 else [lower]
    return [higher, (rate, _with_logs(problem, written, most))], below


def _hides_all(tree: sp.Basic, symbols: frozenset[sp.Symbol]) -> bool:
    """Whether every term of it hides the logs of all the symbols."""
    if isinstance(tree, SoftO | Polylog):
        return isinstance(tree, SoftO) or symbols <= tree.free_symbols
    if isinstance(tree, BigO) or tree.is_Pow:
        return _hides_all(tree.args[0], symbols)
    found = (_hides_all(member, symbols) for member in tree.args)
    return all(found) if isinstance(tree, sp.Add | sp.Min | sp.Max) else tree.is_Mul and any(found)


def _with_logs(
    problem: Problem,
    tree: sp.Basic,
    factor: Callable[[sp.Basic, sp.Expr], sp.Expr],
    power: sp.Expr = sp.S.One,
) -> sp.Expr:
    """The value with a factor for each `softO` and `polylog`, which stands under some power."""
    if not tree.has(SoftO, Polylog) or (tree.is_Pow and looks_negative(tree.exp)):
        return problem.evaluate(tree)
    if isinstance(tree, SoftO | Polylog):
        return factor(tree, power) * problem.evaluate(tree)
    if isinstance(tree, BigO):
        return _with_logs(problem, tree.body, factor, power)
    if tree.is_Pow:
        exponent = problem.evaluate(tree.exp)
        return _with_logs(problem, tree.base, factor, power * exponent) ** exponent
    return tree.func(*(_with_logs(problem, member, factor, power) for member in tree.args))
