"""What every stage of one run shares."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import TypeVar

import sympy as sp

from symrates.certificate import Cell
from symrates.deadline import Deadline
from symrates.growth.exponents import Cube, Junction
from symrates.growth.forms import Variable
from symrates.kernel.branch import Proof
from symrates.kernel.setting import Setting
from symrates.problem.model import Problem
from symrates.problem.nodes import conjuncts, node
from symrates.problem.operators import MIRRORED, RELATIONS
from symrates.regions.algebraic import exact_value
from symrates.regions.point import Point
from symrates.regions.sampling import Sampler
from symrates.regions.space import NewAtoms

T = TypeVar("T")
_SIGNS = {"<": {"<"}, "<=": {*"<="}, "==": {"="}, ">=": {*">="}, ">": {">"}, "!=": {*"<>"}}


class Context(Setting):
    def __init__(
        self,
        problem: Problem,
        atoms: Iterable[sp.Expr],
        deadline: Deadline,
        named: Iterable[sp.Symbol] = (),
    ) -> None:
        super().__init__(problem, atoms, deadline, named)
        self.sampler = Sampler(self.space)
        #: The log of each tuned symbol.
        self.unknowns: tuple[Variable, ...] = tuple(v for x in problem.tune for v in self.logs[x])
        #: The cells on which `assume` fails for every large scale.
        self.excluded: tuple[Cell, ...] = ()
        self._turn = threading.RLock()

    def put_off(self, work: Callable[[], T], seconds: float) -> Callable[[], T]:
        """`work`, to be done when it is first asked for. It then has that many seconds."""

        @cache
        def done() -> T:
            with self.deadline.renewed(seconds):
                return self.deadline.run(work)

        def in_turn() -> T:
            with self._turn:
                return done()

        return in_turn

    @property
    def is_uniform(self) -> bool:
        """Whether the answer must hold uniformly in some symbols, and not just along the scale."""
        return bool(self.problem.keep or self.named or self.problem.scale is None)

    def split_when(self, when: sp.Basic) -> tuple[Junction, tuple[sp.Basic, ...]]:
        """What a condition says of the parameters, and what it says of the kept symbols."""
        conditions = list(conjuncts(when))
        fixed = (self.space.condition(c) for c in conditions if not self.varying(c))
        return Junction(True, tuple(fixed)), tuple(filter(self.varying, conditions))

    def points(self, inside: Cube | Junction) -> Iterator[Point]:
        """A point for each cell of a region. Its cell is what the caller's argument there needs."""
        done: list[Cube] = []
        for point in self.sampler.explore(inside, done):
            yield point
            done.append(point.cube)


def within_context(
    problem: Problem,
    deadline: Deadline,
    run: Callable[[Context], T],
    atoms: Sequence[sp.Expr] = (),
    named: Sequence[sp.Symbol] = (),
) -> T:
    """Call `run`, again and with a larger ring if a constant turns out to decide the answer."""
    while True:
        try:
            return run(Context(problem, atoms, deadline, named))
        except NewAtoms as missing:
            deadline.remaining()
            atoms = [*atoms, *missing.atoms]


def cell_of(point: Point, region: Cube, proofs: Iterable[Proof]) -> Cell:
    polynomials = tuple(
        (tuple((tuple(map(int, k)), int(c.p), int(c.q)) for k, c in f.polynomial.terms()), signs)
        for f, signs in region.items()
    )
    return Cell(tuple(map(exact_value, point.coordinates)), polynomials, tuple(proofs))


def both(*conditions: sp.Basic) -> sp.Basic:
    flat = [member for condition in conditions for member in conjuncts(condition)]
    return node(sp.And, flat) if flat else sp.true


def tightened(condition: sp.Basic) -> sp.Basic:
    """With two comparisons of the same sides as one: L >= mu and mu < L is L > mu."""
    signs: dict[sp.Basic | tuple[sp.Basic, ...], set[str]] = {}
    for member in conjuncts(condition):
        if getattr(member, "rel_op", None) not in _SIGNS:
            signs[member] = set()
            continue
        sides, relation = member.args, member.rel_op
        if sides[::-1] in signs:
            sides, relation = sides[::-1], MIRRORED[relation]
        signs[sides] = signs.get(sides, {*"<=>"}) & _SIGNS[relation]
        if not signs[sides]:
            return condition
    heads = {frozenset(allowed): RELATIONS[relation] for relation, allowed in _SIGNS.items()}
    return both(*(node(heads[frozenset(s)], x) if s else x for x, s in signs.items()))
