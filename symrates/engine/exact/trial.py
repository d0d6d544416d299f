"""Premises at one sample of the symbols. A sign that they leave open is read there and noted."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Self

import sympy as sp
from flint import arb, fmpq_mpoly

from symrates.engine.exact.numerics import NoValue, Values, evaluate, holds, sign_of
from symrates.engine.exact.writing import comparison
from symrates.growth.exponents import NEGATIVE, NULL, POSITIVE
from symrates.kernel.exact.optimum import Argument, Point
from symrates.kernel.exact.premises import Premises
from symrates.kernel.exact.ratios import Ratio
from symrates.obstacles import Obstacle
from symrates.regions.space import SIGNS

_ONLY = {-1: NEGATIVE, 0: NULL, 1: POSITIVE}


class Trial(Premises):
    values: Values
    #: The conditions that were read at the sample. Copies add to the same list.
    notes: list[sp.Basic]
    #: Whether to read every open sign at the sample, and not just those that are needed.
    is_eager: bool = False

    @classmethod
    def at(cls, premises: Premises, values: Values) -> Self:
        trial = cls(premises.deadline)
        vars(trial).update(vars(premises.copy()))
        trial.values, trial.notes = values, []
        return trial

    def fork(self, *, is_eager: bool = False) -> Self:
        """A copy whose further notes are its own."""
        other = self.copy()
        other.notes, other.is_eager = list(self.notes), is_eager
        return other

    def _number(self, source: sp.Expr) -> arb | None:
        try:
            return evaluate(source, self.values)
        except NoValue:
            return None

    def sign_here(self, ratio: Ratio) -> int | None:
        """None if it depends on a tuned symbol."""
        top, bottom = (self.ball(part, self._number) for part in (ratio.num, ratio.den))
        if top is None or bottom is None or not (top.is_finite() and sign_of(bottom)):
            return None
        return sign_of(top) * sign_of(bottom)

    def needed_sign(self, ratio: Ratio) -> int | None:
        if (sign := self.sign_here(ratio)) is None:
            return super().sign(ratio)
        self.require(ratio, _ONLY[sign])
        return sign

    def sign(self, ratio: Ratio) -> int | None:
        return self.needed_sign(ratio) if self.is_eager else super().sign(ratio)

    def has_sign(self, ratio: Ratio, signs: int) -> bool:
        if (sign := self.sign_here(ratio)) is not None:
            if not _ONLY[sign] & signs:
                return False
            if self.is_eager:
                self.require(ratio, signs)
                return True
        return super().has_sign(ratio, signs)

    def require(self, ratio: Ratio, signs: int) -> None:
        """Note conditions under which it has one of these signs, as it has at the sample."""
        if (sign := self.sign_here(ratio)) is None or not _ONLY[sign] & signs:
            raise Obstacle("it is not the optimum at the sample")
        if super().has_sign(ratio, signs):
            return
        unit, factors = self.reduced(ratio).factors()
        wanted = 1 if signs & POSITIVE else -1
        here = [self.sign_here(Ratio(factor)) or 0 for factor, _ in factors]
        # A factor that is 0 at the sample may move to the side on which the product is right.
        turn = wanted * (1 if unit > 0 else -1)
        for s, (_, power) in zip(here, factors, strict=True):
            turn *= (s or 1) ** abs(power)
        for s, (factor, power) in zip(here, factors, strict=True):
            if s and signs != NULL and (power % 2 or not signs & NULL):
                self._note(factor, _ONLY[s] | (signs & NULL if power > 0 else 0))
            elif not s:
                self._note(factor, NULL | (_ONLY[turn] if signs != NULL and power % 2 else 0))
                turn = 1 if power % 2 else turn
        self.grant(ratio, signs)

    def _note(self, factor: fmpq_mpoly, signs: int) -> None:
        if super().has_sign(Ratio(factor), signs):
            return
        twin = self.twin(factor)
        if twin is not None and self._intricacy(twin) < min(self._intricacy(Ratio(factor)), (1, 0)):
            self.require(twin, signs)
        else:
            self.notes.append(comparison(self, factor, signs))
        self.grant(Ratio(factor), signs)

    def _intricacy(self, ratio: Ratio) -> tuple[int, int]:
        """How many roots, exponentials and the like it holds, and how many logs."""
        kinds = [self.atoms[i].kind for i in ratio.unknowns]
        return len(kinds) - kinds.count("symbol") - kinds.count("log"), kinds.count("log")

    def meet(self, condition: sp.Basic, *, or_tie: bool = False) -> None:
        """Note what it takes for a condition to hold, as it does at the sample."""
        if isinstance(condition, sp.And):
            for member in condition.args:
                self.meet(member, or_tie=or_tie)
        elif isinstance(condition, sp.Or):
            member = next((m for m in condition.args if holds(m, self.values)), condition.args[0])
            self.meet(member, or_tie=or_tie)
        elif condition.is_Relational:
            gap, signs = (
                self.value(condition.lhs) - self.value(condition.rhs),
                SIGNS[condition.rel_op],
            )
            if condition.rel_op != "!=":
                self.require(gap, signs | (NULL if or_tie else 0))
            elif not or_tie and not self.needed_sign(gap):
                raise Obstacle("it is not the optimum at the sample")


@dataclass
class Candidate:
    """A tuning that is optimal at the sample, and perhaps wherever the trial's notes hold."""

    trial: Trial
    tuning: Point
    value: sp.Expr
    attained: bool
    arguments: list[Argument]
    inner: Point = field(default_factory=dict)
