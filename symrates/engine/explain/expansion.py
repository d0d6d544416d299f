"""The bound as a sum of terms, up to constant factors, for every admissible choice."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import sympy as sp

from symrates.engine.explain.ground import Ground
from symrates.engine.explain.operators import estimates
from symrates.engine.explain.view import View, total
from symrates.growth.forms import Form, Variable
from symrates.growth.rows import exceeds
from symrates.growth.terms import Term, Terms, sides
from symrates.kernel import farkas
from symrates.kernel.algebra import UnknownSign
from symrates.kernel.branch import Hypotheses, Statement
from symrates.kernel.literal import Comparison
from symrates.kernel.theorem import feasible
from symrates.obstacles import Obstacle, Rejected
from symrates.problem.nodes import comparisons
from symrates.problem.operators import Ranged
from symrates.prose import (
    ALIKE,
    Chain,
    Display,
    Paragraph,
    Words,
    capitalised,
    chain,
    listed,
    sentences,
    words,
)
from symrates.regions.refutation import Search
from symrates.regions.space import NewAtoms, bit

# Among more terms than this, none is looked for that another dominates.
_MOST_TERMS = 40
_MOST_SIGNS, _STEPS = 2, 60


@dataclass(frozen=True)
class Expansion:
    """Empty if the bound is not positive, or if its order depends on too many signs."""

    terms: tuple[sp.Expr, ...] = ()
    paragraphs: tuple[Paragraph, ...] = ()
    #: The signs under which alone it holds. The tuning has them.
    given: tuple[Chain, ...] = ()


def expansion_of(ground: Ground) -> Expansion:
    """It leans on the case's conditions on kept symbols only if it must."""
    theorem, setting = ground.theorem, ground.setting
    if ground.problem.schedules:
        return Expansion()  # the order of the bound depends on the whole schedule
    for regime in dict.fromkeys([(), theorem.regime]):
        hypotheses: Hypotheses = ()
        with suppress(Obstacle, NewAtoms):
            while len(hypotheses) <= _MOST_SIGNS:
                view = View.of(ground, Statement(regime + feasible(setting), sp.false), hypotheses)
                try:
                    expansion = _expansion(view)
                except UnknownSign as unknown:
                    if regime != theorem.regime:
                        break
                    hypotheses += (_as_at_tuning(ground, unknown.terms),)
                else:
                    return expansion if view.is_sound else Expansion()
    return Expansion()


def _as_at_tuning(ground: Ground, terms: Terms) -> Comparison:
    theorem = ground.theorem
    view = View.of(ground, Statement(theorem.regime, sp.false, tuple(theorem.tuning.items())))
    sign = view.algebra.sign(view.algebra.terms(ground.setting.expression(*terms)))
    if not view.is_sound:
        raise Obstacle("the sign at the tuning depends on the parameters")
    return Comparison(terms, bit(sign))


def _expansion(view: View) -> Expansion:
    problem, letters = view.ground.problem, view.ground.letters
    bound = view.algebra.term(problem.bound.value)
    if bound.sign <= 0:
        return Expansion()
    forms = view.orders.size(bound)
    plainer = dict(_plainer(view, forms))
    forms = tuple(dict.fromkeys(form.substitute(plainer) for form in forms))
    kept = undominated(view, forms)
    terms = tuple(map(view.summand, kept))

    given = tuple(map(view.comparison, view.branch.hypotheses))
    opening: Words = (
        "for every admissible choice" if problem.require else "up to constant factors",
    )
    facts = [view.alike(Form.of(variable), form) for variable, form in plainer.items()]
    opening += words(" we have {}, so", listed(facts)) if facts else (",",)
    is_whole = len(kept) == len(forms)
    opening += (" omitting dominated terms,",) * (not is_whole)
    shown = Display(chain(letters.bound, ALIKE, total(terms)), ".")
    parts = estimates(view, [bound, *_sides_of_conditions(view)])
    is_estimate = parts and [v.kind for v in bound.form] == ["comparable"]
    if sp.Add(*terms) != problem.bound.value and not (is_estimate and is_whole):
        parts.append(sentences([opening, (shown,)]))
    text = sentences([*parts[:1], *map(capitalised, parts[1:])])
    return Expansion(terms, (Paragraph(text, given=given),) * bool(text), given)


def undominated(view: View, forms: Sequence[Form]) -> list[Form]:
    """Without each that is at most of the order of another, whatever the parameters are."""
    kept = list(forms)
    for form in reversed(forms) if len(forms) <= _MOST_TERMS else ():
        if any(other != form and _is_always_below(view, form, other) for other in kept):
            kept.remove(form)
    return kept


def _sides_of_conditions(view: View) -> Iterator[Term]:
    """Those with a sum or the like in them."""
    relations = (r for formula in view.ground.problem.require for r in comparisons(formula.value))
    for side in (
        side for r in relations for side in r.args if side.has(Ranged, sp.factorial, sp.binomial)
    ):
        with suppress(Obstacle):
            yield view.algebra.term(side)


def _plainer(view: View, forms: tuple[Form, ...]) -> Iterator[tuple[Variable, Form]]:
    """Each difference that the conditions keep at the order of its positive part."""
    for variable in dict.fromkeys(v for form in forms for v in form if v.kind == "sum"):
        size = view.orders.size(*sides(variable.arguments)[0])
        if len(size) == 1 and _is_always_below(view, size[0], Form.of(variable)):
            yield variable, size[0]


def _is_always_below(view: View, small: Form, large: Form) -> bool:
    """Whether `small = O(large)` follows from the conditions, whatever the parameters are."""
    point, denial = view.branch.point.fork(), exceeds(small, large)
    if (small - large).is_known:
        return point.is_never_positive(small - large)
    rows = [*denial, *view.branch.rows]
    rows += view.orders.background(rows)
    if (refutation := Search(point, rows, _STEPS).refutation) is None:
        return False
    with suppress(Rejected):
        farkas.check(point, rows, refutation)
        return view.ground.is_assumed(point.cube)
    return False
