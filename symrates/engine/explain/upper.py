"""That the tuning is admissible and attains the rate, by putting it in."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

import sympy as sp

from symrates.engine.explain.expansion import Expansion, undominated
from symrates.engine.explain.ground import Ground
from symrates.engine.explain.operators import estimates
from symrates.engine.explain.refutation import leaves_of as leaves_of_proof
from symrates.engine.explain.refutation import sub_cases
from symrates.engine.explain.view import View
from symrates.growth.forms import Extreme, Form, Order, largest, leaves_of, mapped
from symrates.growth.terms import sides
from symrates.kernel.branch import Checked, Hypotheses, Statement
from symrates.kernel.facts import Facts
from symrates.kernel.literal import Comparison
from symrates.kernel.recursion.kinds import scheduled
from symrates.kernel.recursion.reading import first_index
from symrates.kernel.taylor import raised
from symrates.kernel.theorem import attained
from symrates.obstacles import Obstacle
from symrates.problem.model import Formula
from symrates.problem.nodes import conjuncts, node
from symrates.problem.operators import UpToConstant
from symrates.prose import (
    ALIKE,
    AT_LEAST,
    AT_MOST,
    EQUAL,
    GE,
    LE,
    TENDS,
    Chain,
    Display,
    Paragraph,
    Quantity,
    Words,
    capitalised,
    chain,
    displayed,
    length,
    listed,
    sentences,
    times,
    words,
)
from symrates.regions.space import NewAtoms

_MOST_SUB_CASES, _MOST_LEAVES, _LONGEST_FORMULA, _FEW_TERMS = 3, 6, 55, 3
# A longer value of a condition is displayed.
_INLINE = 12


class Substitution:
    def __init__(self, ground: Ground, steps: Mapping[Statement, Checked]) -> None:
        self._ground, self._steps, self._setting = ground, steps, ground.setting
        theorem, free = ground.theorem, ground.setting.free
        self._is_min = ground.problem.goal == "min"
        self._rate = theorem.rate if theorem.rate is not None else free ** (1 - 2 * self._is_min)
        self._name = self._rate if theorem.rate is None else ground.letters.rate
        *self._conditions, self._goal = attained(
            ground.setting, self._rate, theorem.tuning, theorem.regime
        )
        self._has_large = any(x.has(self._setting.large) for x in theorem.tuning.values())
        self._attains = chain(
            ground.letters.bound, AT_MOST if self._is_min else AT_LEAST, self._name
        )

    def paragraphs(self, expansion: Expansion) -> list[Paragraph]:
        first, *rest = self._values(expansion)
        signs = words("It has {}.", listed(expansion.given)) if expansion.given else ()
        opening = sentences([self._choice(), self._admissible(), signs])
        found = [Paragraph(opening), first, *rest]
        if not first.given:
            found = [Paragraph(sentences([opening, first.text])), *rest]
        if self._ground.theorem.rate is None:
            limit = chain(self._setting.free, TENDS, sp.oo)
            found.append(Paragraph(words("Now let {} with all else fixed.", limit)))
        return [paragraph for paragraph in found if paragraph.words]

    def _choice(self) -> Words:
        ground, large = self._ground, self._setting.large
        choices = [chain(x, EQUAL, value) for x, value in ground.theorem.tuning.items()]
        for i, (x, choice) in enumerate(ground.case.tuning.items()):
            if choice.rescaling:
                choices[i] = chain(x, EQUAL, times(large**choice.rescaling, choice.order))
        if not choices:
            return ()
        text = words("Take {}", listed(choices))
        if ground.theorem.rate is None:
            text = words("For any {}, take {}", _positive(self._setting.free), listed(choices))
        return text + (
            words(", where {} is a large constant.", large) if self._has_large else (".",)
        )

    # The conditions.

    def _admissible(self) -> Words:
        problem = self._ground.problem
        if not problem.require:
            return ()
        every = self._at_every_step()
        proofs = {s.goal: self._steps[s] for s in self._conditions}
        reasons = [
            reason
            for formula in problem.require
            for condition in conjuncts(formula.value)
            if condition in proofs
            for reason in self._reason(formula, condition, proofs[condition])
        ]
        verdict: Words = ("this choice is admissible",)
        if problem.scale is not None and (reasons or not problem.keep):
            size = "large" if problem.scale_grows else "small"
            verdict += words(" for all {} {}", size, problem.scale_symbol)
        if self._has_large:
            verdict += words(", provided that {} is large enough", self._setting.large)
        if every := every or self._taylor_bound():
            verdict = words("{}, since {}", verdict, every)
        if not reasons:
            return capitalised((*verdict, "."))
        rows = [(reason, ()) for reason in dict.fromkeys(reasons)]
        shown = displayed(rows, ",")
        if len(rows) == 1 and length(reasons[0].parts[1]) > _INLINE:
            shown = (Display(reasons[0], ","),)
        return words("Then {} so {}.", shown, verdict)

    def _taylor_bound(self) -> Words:
        """The lemma that decides a condition such as exp(x) <= 1 + x + x^2."""
        if not any(_needs_taylor(self._steps[s].branch.facts) for s in self._conditions):
            return ()
        w = self._ground.problem.fresh_symbol("w", "u", "z")
        error = node(sp.Add, [sp.exp(w), sp.S.NegativeOne, -w, -(w**2) / 2])
        size = node(sp.Abs, [w])
        bound = chain(node(sp.Abs, [error]), LE, node(sp.Pow, [size, sp.Integer(3)]))
        return words("{} for {}", bound, chain(size, LE, sp.S.One))

    def _at_every_step(self) -> Words:
        problem, tuning = self._ground.problem, self._ground.theorem.tuning
        heads = [schedule.func for schedule in problem.schedules]
        met = [scheduled(f.value, tuning) for f in problem.require if f.value.has(*heads)]
        if not met:
            return ()
        return words("{} for every {}", listed(met), chain(problem.index, GE, first_index(problem)))

    def _reason(self, formula: Formula, condition: sp.Basic, proof: Checked) -> Iterator[Chain]:
        """The value of each tuned side, or only its order where that decides."""
        if not condition.is_Relational or not self._setting.tuned.isdisjoint(condition.args):
            return
        is_whole = formula.value == condition and formula.written.is_Relational
        trees = formula.written.args if is_whole else condition.args
        is_by_order = condition.has(UpToConstant) or all(
            leaf.goals for leaf in leaves_of_proof(self._ground, proof)
        )
        found = []
        with suppress(Obstacle, NewAtoms):
            view = View.of(self._ground, self._goal)
            if is_by_order and not condition.has(UpToConstant):
                # Sides of one order, as in x/(1 + x) >= 1 - eps, say nothing of which is larger.
                terms = [view.algebra.term(side) for side in condition.args]
                sizes = [{*map(view.unfolded, view.orders.size(t))} for t in terms if t.sign > 0]
                is_by_order = len(sizes) < 2 or sizes[0] != sizes[1]
            for side, tree in zip(condition.args, trees, strict=True):
                if self._setting.varying(side) & self._setting.tuned:
                    shown = Formula(tree, side) if is_whole else side
                    exact = self._setting.expression(*view.algebra.terms(side))
                    if is_by_order and (term := view.algebra.term(side)).sign > 0:
                        size = map(view.unfolded, view.orders.size(term))
                        found.append(chain(shown, ALIKE, view.total(size)))
                    elif not exact.has(sp.Min, sp.Max):
                        found.append(chain(shown, EQUAL, exact))
            if view.is_sound and all(_is_short(line.parts[1]) for line in found):
                yield from found

    # The bound.

    def _values(self, expansion: Expansion) -> list[Paragraph]:
        """In the kernel's sub-cases if they are few, and else all at once."""
        checked = self._steps[self._goal]
        ends = [
            (cuts, end.branch.hypotheses)
            for cuts, end in sub_cases(checked)
            if any(leaf.goals or leaf.holds_by_signs for leaf in leaves_of_proof(self._ground, end))
        ]
        if len(ends) <= 1:
            ends = [((), hypotheses) for _, hypotheses in ends]
        for parts in ([ends] if 0 < len(ends) <= _MOST_SUB_CASES else []) + [[((), ())]]:
            found = [self._sub_case(expansion, *part) for part in parts]
            if all(paragraph.words for paragraph in found):
                return found
        return [Paragraph(words("putting it into the bound gives {}.", self._attains))]

    def _sub_case(self, expansion: Expansion, cuts: Hypotheses, known: Hypotheses) -> Paragraph:
        for terms in [expansion.terms] * (self._is_min and bool(expansion.terms)) + [()]:
            with suppress(Obstacle, NewAtoms):
                view = View.of(self._ground, self._goal, known)
                text = self._term_by_term(view, terms) if terms else self._whole(view)
                if text and view.is_sound:
                    return Paragraph(text, given=tuple(map(view.comparison, cuts)))
        return Paragraph(())

    def _order(self, view: View, formula: sp.Expr) -> Order:
        if (term := view.algebra.term(self._ground.problem.evaluate(formula))).sign <= 0:
            raise Obstacle("only a positive quantity has an order")
        return largest(
            mapped(view.unfolded(f), view.without_constant) for f in view.orders.size(term)
        )

    def _whole(self, view: View) -> Words:
        bound, letter = self._ground.problem.bound.value, self._ground.letters.bound
        term = view.algebra.term(bound)
        if term.sign <= 0 and self._is_min:
            return words("{}.", chain(letter, "<=" if term else EQUAL, sp.S.Zero))
        exact = self._setting.expression(*view.algebra.terms(bound))
        size = view.expression(self._order(view, bound))
        shown = chain(letter)
        if sides(view.algebra.terms(bound))[1] and _is_short(exact):
            shown = shown.then(EQUAL, exact)
        if _is_short(size):
            shown = shown.then(ALIKE, size)
        relation = EQUAL if shown.parts[-1] == self._rate else self._attains.relations[0]
        text = words("we get {}", Display(shown.then(relation, self._name), "."))
        operators = estimates(view, [term])
        first, *rest = [*operators, text]
        return sentences([first, *map(capitalised, rest)])

    def _term_by_term(self, view: View, terms: Sequence[sp.Expr]) -> Words:
        rate = self._order(view, self._rate)
        values = {term: self._order(view, term) for term in terms}
        plain = _plainly_smaller(view, [*values.values()], rate) if len(terms) > _FEW_TERMS else []
        lines = [self._line(view, term, value, rate, plain) for term, value in values.items()]
        shown = [line for line in lines if line is not None]
        if len(shown) == len(lines) and all(line.parts[1:] == (self._name,) for line in shown):
            subject = {1: "the bound is", 2: "both terms are"}.get(len(lines), "all terms are")
            most = "at most " * any(line.relations != (ALIKE,) for line in shown)
            then = "then " * bool(self._ground.theorem.tuning)
            return words("{} {}{}of order {}.", subject, then, most, self._name)
        if not shown:
            return words("every term is then at most of order {}.", self._name)
        rows = [(line, ()) for line in self._joined(shown)]
        how = "term by term" if len(shown) == len(lines) else "omitting dominated terms"
        text = words("{}, {}", how, displayed(rows, "."))
        if factors := sum(line.parts[-1] != self._name for line in shown):
            here = "The" if self._ground.case.when is sp.true else "In this case the"
            noun, verb = ("factors", "are") if factors > 1 else ("factor", "is")
            bounded = f" {here} {noun} before {{}} {verb} bounded, so {{}}."
            return text + words(bounded, self._name, self._attains)
        return text + words(" So {}.", self._attains)

    def _joined(self, lines: Sequence[Chain]) -> list[Chain]:
        """The terms that have the order of the rate come first, in one chain if it is short."""
        alike = [line for line in lines if line == chain(line.parts[0], ALIKE, self._name)]
        terms = [line.parts[0] for line in alike]
        if len(terms) < 2 or length(tuple(terms)) > _LONGEST_FORMULA:
            return list(lines)
        joined = Chain((*terms, self._name), (ALIKE,) * len(terms))
        return [joined, *(line for line in lines if line not in alike)]

    def _is_tied(self, value: Order, rate: Order) -> bool:
        """On a boundary such as k = 2, n^k is n^2."""
        if not (isinstance(value, Form) and isinstance(rate, Form) and (value - rate).is_known):
            return False
        point = self._ground.point.fork()
        return not point.compare(value - rate) and self._ground.case_lies_in([point.cube])

    def _line(
        self, view: View, term: sp.Expr, value: Order, rate: Order, plain: Sequence[Order]
    ) -> Chain | None:
        """None for a term whose value is among the `plain` ones, which need no line."""
        if _is_same(value, rate) or self._is_tied(value, rate):
            return chain(term, ALIKE, self._name)
        if value in plain:
            return None
        if (
            isinstance(value, Form)
            and isinstance(rate, Form)
            and all(v.kind in ("level", "kept") or v in rate for v in value)
        ):
            return chain(term, ALIKE, times(view.monomial(value - rate), self._name))
        simpler = _below(view, value, rate)
        line, size = chain(term), view.expression(simpler)
        if (
            not _is_same(simpler, rate)
            and len([*leaves_of(simpler)]) <= _MOST_LEAVES
            and _is_short(size)
        ):
            line = line.then(ALIKE if simpler == value else AT_MOST, size)
        return line.then(AT_MOST, self._name)


def _plainly_smaller(view: View, values: Sequence[Order], rate: Order) -> list[Order]:
    """Those that are within the rate, or within another value, whatever the parameters are."""
    if not isinstance(rate, Form):
        return []
    found = [value for value in values if _is_within(view, value, rate)]
    forms = [
        v for v in dict.fromkeys(values) if isinstance(v, Form) and (v == rate or v not in found)
    ]
    kept = undominated(view, forms)
    return [*found, *(form for form in forms if form not in kept)]


def _below(view: View, value: Order, rate: Order) -> Order:
    """The value, with each min replaced by a member that is plainly within the rate, if one is."""
    if isinstance(value, Form):
        return value
    members = [_below(view, member, rate) for member in value.members]
    if value.largest:
        return largest(members)
    return next((m for m in members if _is_within(view, m, rate)), Extreme(False, tuple(members)))


def _is_same(first: Order, second: Order) -> bool:
    if isinstance(first, Extreme) and isinstance(second, Extreme):
        return first.largest == second.largest and {*first.members} == {*second.members}
    return first == second


def _is_within(view: View, value: Order, rate: Order) -> bool:
    if isinstance(value, Extreme):
        return (all if value.largest else any)(_is_within(view, m, rate) for m in value.members)
    if isinstance(rate, Extreme):
        return (any if rate.largest else all)(_is_within(view, value, m) for m in rate.members)
    return (value - rate).is_known and view.branch.point.is_never_positive(value - rate)


def _is_short(formula: Quantity) -> bool:
    return length(formula) <= _LONGEST_FORMULA


def _positive(symbol: sp.Symbol) -> sp.Basic:
    return sp.Gt(symbol, 0, evaluate=False)


def _needs_taylor(facts: Facts) -> bool:
    """Whether the goal compares an exponential that tends to 1 with two terms or more."""
    goals = (r for r, role, _ in facts.known if role == "goal" and isinstance(r, Comparison))
    sums = (facts.algebra.cancelled(goal.terms)[1] for goal in goals)
    return any(len(s) > 2 and raised(facts.algebra, s, facts.vanishes) != s for s in sums)
