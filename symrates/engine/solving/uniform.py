"""The answer at one point of the parameter space, uniformly in the kept symbols.

The logs of the kept symbols are unknowns that only `assume` restricts. Elimination proposes a sum
of monomials for each way of resolving the mins, and refutations prove both directions.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, product

from symrates.certificate import Cell, Program, Substitution
from symrates.engine.context import Context
from symrates.engine.linear import (
    at_most,
    equal,
    exceeds,
    extreme,
    negation,
    requirements_of,
    strengthened,
)
from symrates.engine.reduction.pieces import ByRegion, reduce_problem
from symrates.engine.reduction.sums import largest
from symrates.engine.solving.answers import Answer, Regime, Solution, terms_used
from symrates.engine.solving.elimination import Elimination, System, undominated
from symrates.engine.solving.lower import explain_failure, feasibility, lower_bound
from symrates.engine.solving.refutation import is_contradictory, refute
from symrates.engine.solving.rescaling import direction
from symrates.engine.solving.witness import holds
from symrates.growth.forms import (
    FREE,
    Choice,
    Constraint,
    Extreme,
    Form,
    Order,
    Row,
    Variable,
    is_void,
    leaves_of,
    rows_of,
)
from symrates.obstacles import Obstacle
from symrates.problem.model import Formula
from symrates.problem.plain import plain
from symrates.regions.point import Point

_MOST_BRANCHES = 64
#: A rate and a tuning for one regime of the kept symbols. No rate means that it is infeasible.
_Proposal = tuple[Order | None, dict[Variable, Order], Regime | None]


@dataclass(frozen=True)
class _Programs:
    #: One for each piece, for the lower bound.
    pieces: tuple[Program, ...]
    #: The one piece that is not empty, with the definitions that minimising needs.
    minimised: Program
    #: The same, with the definitions that testing a tuning needs.
    tested: Program


class UniformSolver:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._programs = ByRegion(self._reduce)

    def _reduce(self, point: Point) -> _Programs:
        context = self._context
        pieces = tuple(reduced.program() for reduced in reduce_problem(context, point))
        testing = reduce_problem(context, point, testing=True)
        live = [
            r for r in testing if len(testing) == 1 or not refute(point, feasibility(r.program()))
        ]
        reduced = (live or testing)[0]
        if obstacle := next((r.obstacle for r in live if r.obstacle), None):
            raise obstacle
        if len(live) > 1 or Choice(()) in reduced.reduction.piece.guards:
            cuts = reduced.reduction.piece.cuts
            unsigned = plain(cuts[0].quantity) if cuts else "each"
            raise Obstacle(
                "with keep, each difference and log must have one sign: "
                f"add a condition that fixes the sign of {unsigned}"
            )
        # That a tuning lies in this piece has to be proved, like any other condition.
        piece = reduced.reduction.piece
        reduced.require += filter(self._is_tuned, piece.conditions)
        piece.conditions = [c for c in piece.conditions if not self._is_tuned(c)]
        minimised = reduced.program()
        for link in minimised.links:
            if context.is_tuned(link.variable.quantity):
                raise Obstacle(
                    f"with keep, a tuned symbol may not stand in {plain(link.variable.quantity)}; "
                    "drop keep, or define each kept symbol as a power of the scale"
                )
        reversed_rows = [Row(Form(), term.form) for term in reduced.terms]
        tested = reduced.program([*reversed_rows, *negation(reduced.require)])
        return _Programs(pieces, minimised, tested)

    def _is_tuned(self, constraint: Constraint) -> bool:
        variables = (v for row in rows_of([constraint]) for v in row.form)
        return any(self._context.is_tuned(variable.quantity) for variable in variables)

    def _background(self, program: Program) -> list[Constraint]:
        return [c for c in (*program.facts, *program.axioms) if not self._is_tuned(c)]

    def solve(self, point: Point) -> list[Solution]:
        programs = self._programs.at(point)
        if (empty := self._infeasible(point, programs, None)) is not None:
            return [empty]
        for expand in (True, False):
            for answers in self._proposals(point, programs, expand):
                attempt = point.fork()
                solutions = [self._prove(attempt, programs, *answer) for answer in answers]
                if all(solutions):
                    point.remember(attempt.cube)
                    return [replace(s, point=point) for s in solutions if s]
        if any(isinstance(c, Choice) for c in programs.minimised.require):
            raise Obstacle("which alternative of require can be met depends on the kept symbols")
        raise Obstacle(explain_failure(self._context, point, programs.pieces, False))

    def confirm(self, point: Point, answer: Answer) -> Solution | None:
        if answer.outcome != "rate" or answer.regime:
            return None
        found = self._prove(point, self._programs.at(point), answer.rate, dict(answer.tuning), None)
        return found if found and found.answer == answer else None

    def is_shortest(self, point: Point, answer: Answer) -> bool:
        facts = self._background(self._programs.at(point).tested)
        sums = [] if answer.rate is None else _sums(answer.rate)
        return all(len(undominated(point, terms, facts)) == len(terms) for terms in sums)

    def _proposals(
        self, point: Point, programs: _Programs, expand: bool
    ) -> Iterator[list[_Proposal]]:
        """Answers to try, simplest first. Each is a rate and a tuning for every regime.

        With `expand`, sums and mins of kept symbols are taken apart into monomials too.
        """
        facts = self._background(programs.tested)
        branches = self._eliminate(point, programs.minimised, facts, expand)
        free = [branch for branch in branches if not branch.result.limits]
        conditions = {frozenset(branch.result.limits) for branch in branches}
        regime = None
        if not free and len(conditions) == 1:
            free = branches
            regime = Regime(_canonical(branches[0].result.limits), Form(), True)
        sums = {_canonical(branch.result.terms): branch for branch in reversed(free)}
        for total in list(sums):
            rest = extreme((other for other in sums if other != total), largest=False)
            if len(sums) > 1 and is_contradictory(point, [*exceeds(rest, total), *facts]):
                del sums[total]
        if not sums:
            return
        rate = extreme(sorted(sums, key=repr), largest=False)
        otherwise: list[_Proposal] = (
            [(None, {}, Regime(regime.left, regime.right, False))] if regime else []
        )
        tunings = {total: branch.tuning(total) for total, branch in sums.items()}
        for tuning in tunings.values():
            yield [(rate, tuning, regime), *otherwise]
        tuned = self._context.variables.tuned
        for sides in islice(product((True, False), repeat=len(tuned)), 16) if len(sums) > 1 else ():
            blend = {
                x: extreme((tuning[x] for tuning in tunings.values()), largest=side)
                for x, side in zip(tuned, sides, strict=True)
            }
            yield [(rate, blend, regime), *otherwise]
        if len(sums) > 1 and regime is None:
            yield [
                (rate, tuning, Regime(total, extreme(set_aside, largest=False), True))
                for total, tuning in tunings.items()
                for set_aside in [[other for other in sums if other != total]]
            ]

    def _eliminate(
        self, point: Point, program: Program, facts: list[Constraint], expand: bool
    ) -> list[Elimination]:
        def is_unknown(v: Variable) -> bool:
            return v.kind == "part" and (expand or self._context.is_tuned(v.quantity))

        definitions = [
            c
            for c in program.facts
            if self._is_tuned(c)
            or all(r.role == "part" and any(map(is_unknown, r.form)) for r in rows_of([c]))
        ]
        terms = tuple(term.form for term in program.terms)
        branches = list(islice(_branches([*program.require, *definitions]), _MOST_BRANCHES + 1))
        if len(branches) > _MOST_BRANCHES:
            if expand:
                return []
            raise Obstacle(f"with keep, the mins give more than {_MOST_BRANCHES} branches")
        eliminations = []
        for rows in branches:
            if is_contradictory(point, [*rows, *facts]):
                continue
            limits = tuple(row.form for row in rows)
            parts = dict.fromkeys(v for form in terms + limits for v in form if is_unknown(v))
            unknowns = [*parts, *self._context.variables.tuned]
            # A fact that defines an unknown would make that unknown's own limits look redundant.
            known = [c for c in facts if all(parts.keys().isdisjoint(r.form) for r in rows_of([c]))]
            found = Elimination(point, System(terms, limits), unknowns, known)
            if not found.result.terms:
                floor = -self._context.variables.level(FREE)
                return [Elimination(point, System((*terms, floor), limits), unknowns, known)]
            eliminations.append(found)
        return eliminations

    def _infeasible(
        self, point: Point, programs: _Programs, regime: Regime | None
    ) -> Solution | None:
        given = _constraints(regime)
        attempt = point.fork()
        if (lower := lower_bound(attempt, programs.pieces, None, given)) is None:
            return None
        point.remember(attempt.cube)
        answer = Answer("infeasible", up_to_constants=regime is not None, regime=regime)
        return Solution(answer, Cell({}, programs.pieces, None, {}, None, lower, given), point)

    def _prove(
        self,
        point: Point,
        programs: _Programs,
        rate: Order | None,
        tuning: dict[Variable, Order],
        regime: Regime | None,
    ) -> Solution | None:
        if rate is None:
            return self._infeasible(point, programs, regime)
        tuning = {x: tuning[x] for x in self._context.variables.tuned}
        tested, given = programs.tested, _constraints(regime)
        known = [c for x, order in tuning.items() for c in equal(Form.of(x), order, "tuning")]
        known += [*given, *tested.facts, *tested.axioms]
        orders = [rate, *tuning.values()]
        if any(map(is_void, orders)) or not point.are_defined(orders):
            return None
        attained = refute(point, [*exceeds(largest(tested.terms), rate), *known])
        feasible = attained and refute(point, [*negation(tested.require), *known])
        if attained is None or feasible is None:
            return None
        vanishes = any(v.height == FREE for leaf in leaves_of(rate) for v in leaf)
        lower = () if vanishes else lower_bound(point, programs.pieces, rate, given)
        if lower is None:
            return None
        binding, up_to_constants = self._binding(point, programs, known)
        upper = Substitution(tested, attained, feasible)
        cell = Cell({}, programs.pieces, rate, tuning, upper, lower, given)
        if vanishes:
            return Solution(
                Answer("vanishing", up_to_constants=up_to_constants, regime=regime), cell, point
            )
        terms = terms_used((term for piece in programs.pieces for term in piece.terms), lower)
        answer = Answer("rate", rate, tuple(tuning.items()), (), (), up_to_constants, regime)
        return Solution(answer, cell, point, tuple(terms), binding)

    def _binding(
        self, point: Point, programs: _Programs, known: list[Constraint]
    ) -> tuple[tuple[Formula, ...], bool]:
        """The conditions that bind for some kept values, and whether no rescaling meets them."""
        binding: list[Row] = []
        for constraint in programs.tested.require:
            if refute(point, [*negation(strengthened([constraint])), *known]) is None:
                binding += rows_of([constraint])
        steady = list(rows_of(c for c in programs.minimised.facts if self._is_tuned(c)))

        def can_lower(rows: list[Row]) -> bool:
            lowered, not_raised = (
                [
                    Form({v: c for v, c in r.form.items() if self._context.is_tuned(v.quantity)})
                    for r in group
                ]
                for group in (rows, steady if rows else [])
            )
            shift = direction(self._context, point, lowered, not_raised)
            return (
                shift is not None
                and point.are_defined(shift.values())
                and all(
                    holds(
                        point,
                        form.at(shift),
                        strictly=strictly,
                    )
                    for forms, strictly in ((lowered, True), (not_raised, False))
                    for form in forms
                )
            )

        is_exact = can_lower(binding)
        if not is_exact and not can_lower([row for row in binding if row.role != "require"]):
            raise Obstacle("no constant in the tuning keeps a difference away from 0")
        return requirements_of(binding), not is_exact


def _constraints(regime: Regime | None) -> tuple[Constraint, ...]:
    if regime is None:
        return ()
    if regime.holds:
        return tuple(at_most(regime.left, regime.right, "assume"))
    return tuple(at_most(regime.right, regime.left, "assume", strict=True))


def _canonical(terms: Sequence[Form]) -> Order:
    def key(term: Form) -> list[tuple[str, str]]:
        return sorted((repr(variable), str(exponent)) for variable, exponent in term.items())

    return extreme(sorted(terms, key=key), largest=True)


def _sums(rate: Order) -> list[list[Form]]:
    alternatives = rate.members if isinstance(rate, Extreme) and not rate.largest else [rate]
    return [list(leaves_of(alternative)) for alternative in alternatives]


def _branches(constraints: Sequence[Constraint]) -> Iterator[list[Row]]:
    """The rows under each way of taking the choices."""
    rows = [c for c in constraints if isinstance(c, Row)]
    choices = [c for c in constraints if isinstance(c, Choice)]
    if not choices:
        yield rows
        return
    for alternative in choices[0].alternatives:
        yield from _branches([*rows, *alternative, *choices[1:]])
