"""What every stage of one run shares."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

import sympy as sp

from symrates.deadline import Deadline
from symrates.engine.reduction.margins import Margins, conjuncts
from symrates.engine.variables import Variables
from symrates.problem.model import Formula, Problem
from symrates.regions.notation import Notation
from symrates.regions.sampling import Sampler
from symrates.regions.space import NewAtoms, Space

T = TypeVar("T")


class Context:
    def __init__(self, problem: Problem, atoms: Iterable[sp.Expr], deadline: Deadline) -> None:
        self.problem = problem
        self.variables = Variables(problem)
        self._varying: dict[sp.Basic, frozenset[sp.Symbol]] = {}
        facts = [(c, f) for f in problem.assume for c in conjuncts(f.value)]
        #: What `assume` says of the scale and the kept symbols.
        self.growth: list[tuple[sp.Basic, Formula]] = [e for e in facts if self.varying(e[0])]
        self.space = Space(
            [*problem.parameters, *atoms], [c for c, _ in facts if not self.varying(c)], deadline
        )
        self.sampler = Sampler(self.space)
        self.notation = Notation(self.space)
        self.margins = Margins(problem, deadline)

    def meaning(self, symbol: sp.Basic) -> sp.Basic | None:
        """What a `define` name or a fixed symbol stands for."""
        if symbol in self.problem.fixed:
            return self.problem.fixed[symbol]
        return self.problem.define[symbol].written if symbol in self.problem.define else None

    def varying(self, node: sp.Basic) -> frozenset[sp.Symbol]:
        """Which of the scale, the tuned and the kept symbols stand in the node."""
        if node not in self._varying:
            meaning = self.meaning(node) if node.is_Symbol else None
            members = node.args if meaning is None else [meaning]
            own = [node] if node in self.variables.logs else []
            self._varying[node] = frozenset(own).union(*map(self.varying, members))
        return self._varying[node]

    def is_tuned(self, node: sp.Basic) -> bool:
        return not self.varying(node).isdisjoint(self.problem.tune)


def within_context(
    problem: Problem, deadline: Deadline, run: Callable[[Context], T], atoms: Sequence[sp.Expr] = ()
) -> T:
    """Call `run`, again and with a larger ring if a constant turns out to decide the answer."""
    while True:
        try:
            return run(Context(problem, atoms, deadline))
        except NewAtoms as missing:
            atoms = [*atoms, *missing.atoms]
