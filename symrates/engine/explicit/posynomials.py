"""A problem in powers of the tuned symbols alone, whose answer serves for the given one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import sympy as sp
from flint import fmpq

from symrates.engine.explicit.draft import Draft
from symrates.growth.exponents import ONE, POSITIVE, Exponent
from symrates.growth.forms import Form, Variable
from symrates.growth.terms import UNIT, Term, Terms, collected, is_difference, scaled, sides
from symrates.kernel.explicit.means import Small
from symrates.kernel.explicit.proof import Stage
from symrates.obstacles import Obstacle
from symrates.problem.nodes import conjuncts, node
from symrates.problem.plain import plain

_HALF = fmpq(1, 2)
_MOST_TERMS = 60


@dataclass(frozen=True)
class Shell:
    """The bound as `flat + factor*core^power`, so that it is enough to make the core small."""

    flat: Terms = ()
    factor: Term = UNIT
    power: Exponent = ONE

    @classmethod
    def of(cls, draft: Draft, bound: sp.Expr) -> tuple[Shell, Terms]:
        """The shell, and the terms of the core."""
        terms = draft.algebra.terms(bound)
        moving = tuple(t for t in terms if draft.is_tuned(t) or not draft.setting.tuned)
        flat = tuple(t for t in terms if t not in moving)
        if draft.problem.goal == "max" or all(t.sign < 0 for t in moving):
            if draft.problem.goal == "max" and all(t.sign < 0 for t in moving):
                return cls(flat, -UNIT), scaled(moving, -1)
            if (
                not moving
                or (whole := draft.algebra.summed(moving)).sign
                * (1 if draft.problem.goal == "max" else -1)
                < 0
            ):
                raise Obstacle("the bound is not seen to be positive")
            return cls(flat, UNIT * whole.sign, -ONE), (UNIT / abs(whole),)
        inside = [
            v
            for v in moving[0].form
            if draft.is_tuned(v) or (v.symbols and not draft.setting.tuned)
        ]
        if len(moving) == len(inside) == 1 and inside[0].kind == "sum":
            bracket, power = inside[0], moving[0].form[inside[0]]
            if draft.point.peek(power) > 0 and not is_difference(bracket.arguments):
                factor = moving[0] / Term(ONE, Form.of(bracket, power))
                return cls(flat, factor, power), bracket.arguments
        return cls(), terms

    def around(self, draft: Draft, core: Sequence[Term], is_max: bool = False) -> sp.Expr:
        if is_max:
            rises = draft.point.peek(self.power) * self.factor.sign > 0
            members = [self.factor * member**self.power for member in core]
            return draft.formula(*self.flat, draft.algebra.extreme(members, rises))
        if self.power == 1 and self.factor.form == Form():
            return draft.formula(*collected([*self.flat, *scaled(core, self.factor)]))
        return draft.formula(*self.flat, self.factor * draft.algebra.positive(core) ** self.power)


@dataclass
class System:
    """Make the sum of the terms small, while no limit exceeds 1."""

    terms: Terms
    limits: list[Small]
    #: Conditions that are no monomials, and that name no tuned symbol.
    others: list[sp.Basic] = field(default_factory=list)
    #: Whether the largest of the terms counts, and not their sum.
    is_max: bool = False


class Relaxation:
    """Bounds each operator on a tuned symbol by powers, under further limits on the tuning."""

    def __init__(self, draft: Draft, start: Stage) -> None:
        self._draft, self._limits = draft, list[Small]()
        self._logs: list[sp.Basic] = []
        #: Whether each step loses a constant factor at most.
        self.keeps_order = True
        self.shell, core = Shell.of(draft, start.bound)
        terms = collected(part for t in core if t.sign > 0 for part in self._above(t))
        self.keeps_order &= not is_difference(core)
        is_max = len(terms) == 1 or _is_max_of_powers(draft, core, terms)
        others = []
        for condition in (c for whole in start.given for c in conjuncts(whole)):
            if draft.setting.varying(condition) & draft.setting.tuned or _is_monomial(condition):
                for gap, strict in draft.literal_signs(condition):
                    self._meet(gap, strict)
            else:
                others.append(condition)
        done: set[Terms] = set()
        while hopes := [gap for gap, is_open in draft.hoped.items() if is_open and gap not in done]:
            done.add(hopes[0])
            self._meet(hopes[0], strict=True)
        terms = draft.like_terms_joined(terms) if terms == core else terms
        self.system = System(terms, list(dict.fromkeys(self._limits)), others, is_max)

    def stages(self, stage: Stage) -> list[Stage]:
        """The way from the problem to the stage of this system."""
        if self._logs:
            return [Stage((), (*stage.given, *self._logs), stage.bound), stage]
        return [stage]

    def _meet(self, gap: Terms, strict: bool) -> None:
        """Limits under which the sum is not negative. Each of k terms gets a share of 1/k."""
        draft = self._draft
        if not any(map(draft.is_tuned, gap)):
            self._limits.append(draft.positivity(gap, strict))
            return
        if any(v.kind in ("log", "exp") and draft.is_tuned(v) for t in gap for v in t.form):
            gap = min(draft.algebra.same_sign(gap), key=self._curvature)
        fixed = [t for t in gap if not draft.is_tuned(t)]
        if is_difference(fixed):
            gap = collected([draft.algebra.summed(fixed), *filter(draft.is_tuned, gap)])
        if not sides(gap)[1]:
            return
        parts = draft.like_terms_joined(collected(self._above(draft.positivity(gap).term)))
        for part in parts:
            self._limits += draft.apart(Small(part * (len(parts) * (2 if strict else 1))))

    def _curvature(self, gap: Terms) -> int:
        return sum(self._draft.is_tuned(v) for t in gap for v in t.form if v.kind in ("log", "exp"))

    def _above(self, p: Term) -> list[Term]:
        """Monomials in the tuned symbols whose sum is at least p."""
        draft = self._draft
        x = next((v for v in p.form if v.arguments and draft.is_tuned(v)), None)
        if x is None:
            return [p]
        rises = draft.point.peek(p.form[x]) > 0
        rest = p / Term(ONE, Form.of(x, p.form[x]))
        if x.kind == "sum" and is_difference(x.arguments):
            plus = draft.algebra.positive(sides(x.arguments)[0])
            if not rises:
                self._meet(x.arguments, strict=True)
            self.keeps_order = False
            options = [(rest * (plus if rises else plus * _HALF) ** p.form[x],)]
        elif x.kind == "log":
            options = [(rest * self._frozen(x, rises) ** p.form[x],)]
        elif x.kind == "exp":
            raise Obstacle(f"{plain(x.quantity)} is no power of a tuned symbol")
        else:
            options = [bound.terms for bound in draft.shares.bounds(p, x)]
        if not options:
            raise Obstacle(f"{plain(x.quantity)} is not bounded by powers")
        if x.kind in ("ceil", "floor"):
            self.keeps_order &= rises and x.kind == "ceil"
        elif len(options) > 1:
            self.keeps_order = False
            options.sort(key=draft.sizes.rank)
        found = [part for member in options[0] for part in self._above(member)]
        if len(found) > _MOST_TERMS:
            raise Obstacle("the bound has too many terms")
        return found

    def _frozen(self, log: Variable, above: bool) -> Term:
        """A multiple of the log of the scale that bounds this log near the case's tuning."""
        draft, (y,) = self._draft, log.arguments
        if draft.problem.keep:
            raise Obstacle("the log of a tuned symbol depends on the kept symbols")
        k, scale = log_multiple(draft, y, above)
        self.keeps_order = False
        self._meet(scaled([scale**k, -y], 1 if above else -1), strict=False)
        bound = draft.algebra.constant(k) * draft.algebra.log(scale)
        lemma = node(sp.Le if above else sp.Ge, [log.quantity, draft.formula(bound)])
        self._logs += [] if lemma in self._logs else [lemma]
        return bound


def _is_max_of_powers(draft: Draft, core: Terms, terms: Terms) -> bool:
    """Whether the core is one max, and the terms are its members."""
    extremes = [v for member in core for v in member.form if v.kind == "max" and draft.is_tuned(v)]
    return len(core) == len(extremes) == 1 and len(terms) == len(extremes[0].arguments)


def log_multiple(draft: Draft, y: Term, above: bool) -> tuple[Exponent, Term]:
    """k and the scale n, such that y is at most n^k for large n, or else at least that."""
    power = draft.sizes.growth(y)[0]
    if draft.point.space.possible_signs(power) != POSITIVE:
        raise Obstacle("a log does not grow like the log of the scale")
    scale = draft.algebra.term(draft.problem.scale)
    for k in (ONE / 2, ONE, ONE * 2) if above else (ONE, ONE / 2):
        if draft.sizes.vanishes_as_a_power((y / scale**k) ** (1 if above else -1)):
            return k, scale
    return power * (2 if above else _HALF), scale


def _is_monomial(condition: sp.Basic) -> bool:
    return bool(condition.is_Relational) and condition.rel_op in ("<", "<=", ">", ">=")
