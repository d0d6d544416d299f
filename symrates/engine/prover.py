"""The search for proofs at one point of the parameter space: where to cut, and what to refute."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import product

import sympy as sp
from flint import fmpq

from symrates.growth.exponents import NEGATIVE, NULL, ONE, POSITIVE, SINGLE_SIGNS
from symrates.growth.forms import LOG, SCALE, Form
from symrates.growth.rows import rows_of
from symrates.growth.terms import Term, Terms, collected, is_difference
from symrates.kernel.branch import Absurd, Branch, Cut, Hypotheses, Kernel, Proof, Statement
from symrates.kernel.facts import Dominated
from symrates.kernel.literal import Comparison, variables_of
from symrates.kernel.setting import Setting
from symrates.obstacles import Obstacle, Rejected
from symrates.regions.point import Point
from symrates.regions.refutation import Search

_MOST_BRANCHES, _MOST_PIECES = 120, 243
# An exponent that exceeds another by this share of itself outweighs every power of it.
_SHARE = fmpq(1, 100)


class Prover:
    def __init__(self, setting: Setting, point: Point) -> None:
        self.setting, self.point = setting, point
        self.kernel = Kernel(setting, point)
        #: The sub-case in which the last failed search got stuck.
        self.stuck: Branch | None = None
        self._proofs: dict[tuple[Statement, tuple[sp.Expr, ...]], Proof | Branch] = {}

    def prove(
        self,
        *statements: Statement,
        hints: Sequence[sp.Expr] = (),
        on_every_tuning: Callable[[Statement], Proof | None] | None = None,
    ) -> list[Proof] | None:
        """Checked proofs of all of them, or None. The point remembers the signs that they need.

        `hints` are quantities whose sign may be worth cutting on. `on_every_tuning` takes over the
        search where no tuning is put in.
        """
        proofs = []
        for statement in statements:
            if on_every_tuning and not statement.values:
                proof = on_every_tuning(statement)
            else:
                proof = self.find(statement, hints)
            if proof is None:
                return None
            proofs.append(proof)
        cubes = []
        for statement, proof in zip(statements, proofs, strict=True):
            try:
                cubes.append(self.kernel.verify(statement, proof))
            except Rejected:
                # The search has a number for epsilon, which a long chain of logs can outrun.
                self.stuck = self.kernel.branch(statement)
                if not _uses_epsilon(self.stuck):
                    raise
                return None
        for cube in cubes:
            self.point.remember(cube)
        return proofs

    def find(self, statement: Statement, hints: Sequence[sp.Expr] = ()) -> Proof | None:
        """A proof that is not yet checked."""
        key = statement, tuple(hints)
        if (found := self._proofs.get(key)) is None:
            self._budget = _MOST_BRANCHES
            found = self._proofs[key] = self._search(statement, (), hints)
        if isinstance(found, Branch):
            self.stuck = found
            return None
        return found

    def exponents_at(self, statement: Statement) -> list[sp.Expr]:
        """The exponents of the ratios in a goal, once a tuning is put in, each with a unit of
        slack.
        """
        gaps = self._gaps(self.kernel.branch(statement), with_powers=True)
        return [self.setting.expression(*gap) + slack for gap, _ in gaps for slack in (1, -1)]

    def pieces(self, statement: Statement, hypotheses: Hypotheses = ()) -> list[Branch]:
        """The sub-cases that are not seen to be empty, cut until each formula can be read."""
        branch = self.kernel.branch(statement, hypotheses)
        # Where no cut is needed, constants are taken to allow a tuning until a first answer fails.
        facts = branch.facts
        is_plain = not (hypotheses or branch.needed or facts.obstacles or facts.algebra.units)
        if self.closed(branch, exactly=not is_plain):
            return []
        if not branch.needed:
            return [branch]
        terms, found = branch.questions[0], []
        if _is_settled(terms, hypotheses):
            return [branch]
        for signs in _single(branch.facts.signs(terms)):
            found += self.pieces(statement, (*hypotheses, Comparison(terms, signs)))
            if len(found) > _MOST_PIECES:
                raise Obstacle(
                    "too many differences and logs have no known sign: add conditions that fix them"
                )
        return found

    def closed(self, branch: Branch, *, exactly: bool = True) -> Proof | None:
        """A proof that the sub-case is empty, if one needs no cut. `exactly` counts constants."""
        if refutation := Search(branch.point, branch.constraints).refutation:
            return refutation
        return Absurd() if exactly and branch.is_absurd else None

    def _search(
        self, statement: Statement, hypotheses: Hypotheses, hints: Sequence[sp.Expr]
    ) -> Proof | Branch:
        """A proof, or else a sub-case for which none was found."""
        branch = self.kernel.branch(statement, hypotheses)
        self._budget -= 1
        if proof := self.closed(branch):
            return proof
        if self._budget < 0 or (cut := self._next_cut(branch, hints)) is None:
            return branch
        question, terms, parts = cut
        cases = []
        for signs in parts:
            found = self._search(statement, (*hypotheses, Comparison(terms, signs)), hints)
            if isinstance(found, Branch):
                return found
            cases.append((signs, found))
        return Cut(question, tuple(cases))

    def _next_cut(
        self, branch: Branch, hints: Sequence[sp.Expr]
    ) -> tuple[int | sp.Expr, Terms, list[int]] | None:
        for i, terms in enumerate(branch.questions):
            if not _is_settled(terms, branch.hypotheses):
                signs = branch.facts.signs(terms)
                return i, terms, _single(signs) if i < branch.needed else _halves(signs)
        open_: list[tuple[int | sp.Expr, Terms, list[int]]] = []
        exact, rough = self._exponent_gaps(branch)
        exact = [*self._against_inner_logs(branch), *exact]
        likely = [*hints, *exact] if len(hints) > 4 else [*exact, *hints]
        # A bounded amount in an exponent is a constant factor.
        slack = [gap + 1 for gap in exact if gap.has(sp.log) and not branch.facts.algebra.values]
        for formula in dict.fromkeys([*likely, *rough, *slack]):
            with suppress(Obstacle):
                terms = branch.asked(formula)
                if not terms or any(h.terms == terms for h in branch.hypotheses):
                    continue
                signs = branch.facts.signs(terms)
                if not (signs & NEGATIVE and signs & POSITIVE):
                    return formula, terms, [signs] if signs else []  # a lemma, with no split
                if formula not in rough:
                    open_.append((formula, terms, _halves(signs)))
        return next(iter(open_), None)

    def _against_inner_logs(self, branch: Branch) -> Iterator[sp.Expr]:
        """At x = 2*log(M)/T, the exponent of (1 + x)^T is to be compared with log(M)."""
        algebra = branch.facts.algebra
        for monomial, unit in algebra.units.items() if algebra.values else ():
            sums = (v for log in monomial if log.kind == "log" for v in log.arguments[0].form)
            for member in (t for v in sums if v.kind == "sum" for t in v.arguments if t.sign > 0):
                for inner in (v for v in member.form if v.kind == "log" and v.symbols):
                    yield self.setting.expression(unit * Term(ONE, monomial), -Term.of(inner))

    def _exponent_gaps(self, branch: Branch) -> tuple[list[sp.Expr], list[sp.Expr]]:
        """The exponent in the ratio of two terms of the goal: as it is, and with a margin."""
        level = self.setting.levels.get(LOG)
        # An exponent such as log(n)/k competes with plain powers of n.
        exponents = (Comparison((Term(ONE, m),), POSITIVE) for m in branch.facts.algebra.units)
        competes = level in variables_of(exponents)
        gaps = self._gaps(branch, with_powers=False)
        gaps += self._gaps(branch, with_powers=True) if competes else []
        written = self.setting.expression
        rough = [written(*gap, *(abs(t) * -_SHARE for t in large)) for gap, large in gaps]
        return [written(*gap) for gap, _ in gaps], rough

    def _gaps(self, branch: Branch, *, with_powers: bool) -> list[tuple[Terms, Terms]]:
        """For each two terms of the goal, the log of their ratio, and that of the larger one."""
        algebra, size = branch.facts.algebra, branch.facts.orders.size

        # Against exp(c/log(x)), a power of x counts as exp(log(x)).
        logs = (v for monomial in algebra.units for v, c in monomial.items() if c == -1)
        logged = {inner for v in logs if v.kind == "log" for inner in v.arguments[0].form}

        def log(form: Form) -> Terms:
            counted = form.only(
                lambda v: (
                    v.kind == "exp"
                    or (with_powers and (v.height in (SCALE, LOG) or (v in logged and v.symbols)))
                )
            )
            return collected(algebra.log(Term(ONE, Form.of(v, c))) for v, c in counted.items())

        goals = (r for r, role, _ in branch.facts.known if role == "goal")
        return [
            (gap, log(large))
            for goal in goals
            if isinstance(goal, Dominated)
            for small, large in product(size(goal.small), size(goal.large))
            if any(v.kind == "exp" for v in small - large)
            and is_difference(gap := log(small - large))
        ]


def _uses_epsilon(branch: Branch) -> bool:
    return bool(branch.questions) or any(row.role == "axiom" for row in rows_of(branch.constraints))


def _is_settled(terms: Terms, hypotheses: Iterable[Comparison]) -> bool:
    return any(h.terms == terms and h.signs in SINGLE_SIGNS for h in hypotheses)


def _single(signs: int) -> list[int]:
    return [sign for sign in (POSITIVE, NEGATIVE, NULL) if sign & signs]


def _halves(signs: int) -> list[int]:
    return [signs - NEGATIVE, NEGATIVE] if signs & NEGATIVE and signs & POSITIVE else _single(signs)
