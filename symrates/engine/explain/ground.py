"""The parameters for which a printed argument must hold."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

import sympy as sp

from symrates.certificate import Cell
from symrates.certificate.checker import Checker
from symrates.engine.context import Context, within_context
from symrates.engine.domain import restrict
from symrates.engine.prover import Prover
from symrates.growth.exponents import Cube, Junction
from symrates.kernel.branch import Checked, Statement
from symrates.obstacles import Obstacle
from symrates.problem.nodes import conjuncts
from symrates.prose import Letters
from symrates.regions.space import NewAtoms
from symrates.results import Case

# A count, and not a time, so that the text is the same on every machine.
_MOST_ATTEMPTS = 50


class Ground:
    """The part of a case that lies in one cell of its certificate."""

    def __init__(self, checker: Checker, letters: Letters, case: Case, cell: Cell) -> None:
        self.setting, self.case = checker.setting, case
        self.problem, self.letters = self.setting.problem, letters
        self.theorem, self.point = checker.theorem(case), checker.point(cell)
        self.cube = checker.cube(cell)
        fixed = (c for c in conjuncts(case.when) if not self.setting.varying(c))
        self._case = Junction(True, tuple(map(self.setting.space.condition, fixed)))
        self._checker, self._cell = checker, cell
        self._attempts = 0

    def steps(self) -> dict[Statement, Checked]:
        return dict(self._checker.steps(self.case, self._cell))

    def lies_in(self, cube: Cube) -> bool:
        inside = Junction(True, (self._case, self.cube))
        return not cube or self.setting.space.reals.is_empty(inside, [cube])

    def is_assumed(self, cube: Cube) -> bool:
        """Whether the cube holds in every case."""
        return not cube or self.setting.space.reals.is_empty({}, [cube])

    def case_lies_in(self, cubes: Sequence[Cube]) -> bool:
        return self.setting.space.reals.is_empty(self._case, cubes)

    def proof(self, statement: Statement) -> Checked | None:
        """The kernel's proof of a step that the certificate does not hold, if one is found."""
        with suppress(NewAtoms):
            return self._proof(statement)
        return None

    def holds(self, statement: Statement) -> Checked | bool:
        """As `proof`, or True if it is proved only once further constants count as parameters."""

        def everywhere(context: Context) -> bool:
            restrict(context)
            points = context.points(context.split_when(self.case.when)[0])
            return all(Prover(context, point).prove(statement) for point in points)

        try:
            return self._proof(statement) or False
        except NewAtoms:
            with suppress(Obstacle):
                return within_context(self.problem, self.setting.deadline, everywhere)
        return False

    def _proof(self, statement: Statement) -> Checked | None:
        if self._attempts == _MOST_ATTEMPTS:
            return None
        self._attempts += 1
        prover = Prover(self.setting, self.point.fork())
        with suppress(Obstacle):
            if (proofs := prover.prove(statement)) and self.lies_in(prover.point.cube):
                return prover.kernel.check(prover.point, statement, proofs[0])
        return None


def needed(grounds: Sequence[Ground]) -> list[Ground]:
    """Enough of them to cover their case."""
    kept = list(grounds)
    for ground in reversed(grounds):
        others = [other for other in kept if other is not ground]
        if others and ground.case_lies_in([other.cube for other in others]):
            kept = others
    return kept


def region_of(grounds: Sequence[Ground]) -> sp.Basic:
    """Where they lie, less what their case says already."""
    cubes = [
        {f: signs for f, signs in ground.cube.items() if not ground.case_lies_in([{f: signs}])}
        for ground in grounds
    ]
    return grounds[0].setting.notation.region(cubes)
