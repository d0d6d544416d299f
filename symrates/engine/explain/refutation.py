"""A checked refutation, read forwards.

The kernel supposes each term of the larger side to be far below the smaller side, and adds up
weighted rows to something false. The reader is told instead that a weighted mean of those terms is
at least the smaller side.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import sympy as sp

from symrates.engine.explain.ground import Ground
from symrates.engine.explain.view import View, epsilon_root, has_exp
from symrates.growth.exponents import ONE, ZERO, Exponent, RationalFunction
from symrates.growth.forms import Form, Variable
from symrates.growth.rows import Row, rows_of
from symrates.kernel import farkas
from symrates.kernel.branch import Absurd, Checked, Hypotheses, SubCases
from symrates.kernel.facts import FALSE
from symrates.prose import (
    AT_LEAST,
    AT_MOST,
    EQUAL,
    FAR_BELOW,
    GE,
    GT,
    LE,
    LT,
    Chain,
    Display,
    Paragraph,
    Powers,
    Words,
    chain,
    listed,
    plural,
    sentences,
    words,
)

_UNIONS = {frozenset([GT, EQUAL]): GE, frozenset([LT, EQUAL]): LE}
Weighted = tuple[tuple[Exponent, Row], ...]


@dataclass(frozen=True)
class Leaf:
    """One sub-case, and the rows that close it. It has none if exact facts or signs close it."""

    view: View
    #: The hypotheses: of the cuts that have other outcomes, and the rows of the alternatives.
    cuts: Hypotheses
    supposed: tuple[Row, ...] = ()
    #: Rows of the denial, with weights that sum to 1. With none, the sub-case cannot occur.
    goals: Weighted = ()
    facts: Weighted = ()

    @cached_property
    def root(self) -> int:
        rows = self.goals + self.facts
        return epsilon_root(
            e for w, row in rows for e in (w, *row.left.values(), *row.right.values())
        )

    @property
    def given(self) -> tuple[Chain, ...]:
        rows = (self.view.inequality(row, self.root or 1) for row in self.supposed)
        return tuple(dict.fromkeys([*map(self.view.comparison, self.cuts), *rows]))

    @property
    def holds_by_signs(self) -> bool:
        return any(fact[:2] == (FALSE, "goal") for fact in self.view.branch.facts.known)


def sub_cases(checked: Checked, cuts: Hypotheses = ()) -> Iterator[tuple[Hypotheses, Checked]]:
    """The ends of the tree of cuts. A cut with one outcome is a fact, and no hypothesis."""
    if not isinstance(checked.step, SubCases):
        yield cuts, checked
        return
    for _, inner in checked.step.cases:
        more = inner.branch.hypotheses[-1:] if len(checked.step.cases) > 1 else ()
        yield from sub_cases(inner, cuts + more)


def leaves_of(ground: Ground, checked: Checked) -> list[Leaf]:
    return [
        leaf
        for cuts, end in sub_cases(checked)
        for leaf in _leaves(View(ground, end.branch), cuts, end.step, ())  # type: ignore[arg-type]
    ]


def _leaves(
    view: View, cuts: Hypotheses, step: Absurd | farkas.Checked, taken: tuple[Row, ...]
) -> Iterator[Leaf]:
    if isinstance(step, farkas.Weighed):
        used = [(weight, row) for weight, row in step.rows if weight]
        unit = sum((weight for weight, row in used if row.role == "goal"), ZERO)
        if not unit:
            # Any common factor will do, so take one that leaves no denominators.
            whole = (w for w, _ in used if all(_is_polynomial(other / w) for other, _ in used))
            unit = next((w for w in whole if not isinstance(w, RationalFunction)), ONE)
        goals = tuple((w / unit, row) for w, row in used if row.role == "goal")
        facts = tuple((w / unit, row) for w, row in used if row.role != "goal")
        supposed = tuple(row for _, row in facts if any(row is other for other in taken))
        yield _chosen(Leaf(view, cuts, supposed, goals, facts))
    elif isinstance(step, Absurd) or not step.branches:
        yield Leaf(view, cuts)
    else:
        for alternative, branch in zip(step.choice.alternatives, step.branches, strict=True):
            yield from _leaves(view, cuts, branch, (*taken, *rows_of(alternative)))


def _chosen(leaf: Leaf) -> Leaf:
    """Where min(a, b) is supposed to have the order of a, write a for it and suppose a = O(b)."""
    for row in leaf.supposed:
        order = leaf.view.parts.get(row.source) if row.role == "definition" else None
        if order is None or Form.of(row.source) not in (row.left, row.right):
            continue
        member = row.right if order.largest else row.left
        if member not in order.members or not all(isinstance(m, Form) for m in order.members):
            continue

        def changed(old: Row, values: dict[Variable, Form] = {row.source: member}) -> Row:  # noqa: B006
            return replace(
                old, left=old.left.substitute(values), right=old.right.substitute(values)
            )

        others = (
            Row(m, member) if order.largest else Row(member, m)
            for m in order.members
            if isinstance(m, Form) and m != member
        )
        supposed = (*others, *(changed(other) for other in leaf.supposed if other is not row))
        goals, facts = (
            tuple((w, changed(other)) for w, other in rows if changed(other).form or other.strict)
            for rows in (leaf.goals, leaf.facts)
        )
        if len(goals) == len(leaf.goals) > 0:
            return _chosen(replace(leaf, supposed=supposed, goals=goals, facts=facts))
    return leaf


def _is_polynomial(exponent: Exponent) -> bool:
    return not isinstance(exponent, RationalFunction) or exponent.den.is_one()


def paragraphs(leaves: Sequence[Leaf], rate: sp.Expr) -> list[Paragraph]:
    """That the bound is no better than `rate`, one paragraph to a sub-case."""
    found = proviso(leaves)
    # Sub-cases that use the same mean get the same words, so that they can be merged.
    first = next((leaf.goals for leaf in leaves if len(leaf.goals) > 1), ())
    for leaf in leaves:
        if leaf.goals:
            again = [(w, r.left) for w, r in leaf.goals] != [(w, r.left) for w, r in first]
            found.append(Paragraph(_mean(leaf, rate, again), given=leaf.given))
        elif leaf.holds_by_signs and leaf.view.ground.problem.goal == "max":
            text = words("{}.", chain(leaf.view.ground.letters.bound, LE, sp.S.Zero))
            found.append(Paragraph(text, given=leaf.given))
        else:
            found.append(impossible(leaf))
    return merged(found)


def merged(paragraphs: Sequence[Paragraph]) -> list[Paragraph]:
    """One paragraph for `x > 1` and `x = 1`, where they say the same."""
    found: list[Paragraph] = []
    for new in dict.fromkeys(paragraphs):
        if found and new.given and (old := found[-1]).given and old.words == new.words:
            (*before, first), (*again, second) = old.given, new.given
            relation = _UNIONS.get(frozenset(first.relations + second.relations))
            if relation and before == again and first.parts == second.parts:
                found[-1] = replace(old, given=(*before, Chain(first.parts, (relation,))))
                continue
        found.append(new)
    return found


def impossible(leaf: Leaf) -> Paragraph:
    """Why no admissible choice lies in the sub-case."""
    view, root = leaf.view, leaf.root or 1
    if not leaf.facts:
        clash = "the conditions cannot all hold at a point where the bound has a value."
        return Paragraph((clash,), given=leaf.given, is_absurd=True)
    false = chain(
        view.monomial(sum((row.form * weight for weight, row in leaf.facts), Form()), root),
        FAR_BELOW if any(row.strict for _, row in leaf.facts) else AT_MOST,
        sp.S.One,
    )
    text = words("multiplying {} gives {}", _raised(leaf), false)
    if len(leaf.facts) == 1:
        text = words("we would have {}", view.inequality(leaf.facts[0][1], root))
    text += (", which is false.",)
    return Paragraph(text, given=leaf.given, is_absurd=True)


def _raised(leaf: Leaf) -> Words:
    """The facts, each with the power to which it is raised. A hypothesis need not be repeated."""
    view, root = leaf.view, leaf.root or 1
    facts: list[Words] = []
    for weight, row in leaf.facts:
        fact: Chain | sp.Basic = view.inequality(row, root)
        if leaf.goals and has_exp(row.form) and row.role in ("cut", "given"):
            # The row is the exponential of an inequality, which reads better.
            fact, weight = view.comparison(row.source) if row.role == "cut" else row.source, ONE
        if fact not in leaf.given or not leaf.goals or (weight != 1 and len(leaf.facts) > 1):
            power = view.exponent(weight, root)
            facts.append((fact,) if power == 1 else words("{} (to the power {})", fact, power))
    return listed(dict.fromkeys(facts))


def proviso(leaves: Sequence[Leaf]) -> list[Paragraph]:
    """In what sense the sub-cases are all that there are."""
    small = sp.Gt(leaves[0].view.ground.letters.small, 0, evaluate=False) if leaves else sp.true
    has_small = any(leaf.root for leaf in leaves)
    if any(leaf.supposed for leaf in leaves):
        text = words(
            "along a subsequence{} one of the following cases holds.",
            words(", and for every small enough {},", small) if has_small else (),
        )
        return [Paragraph(text)]
    return [Paragraph(words("let {} be small.", small))] * has_small


def _mean(leaf: Leaf, rate: sp.Expr, again: bool) -> Words:
    """The larger side is at least a mean of its terms, from which the facts remove the tuning."""
    view, root, ground = leaf.view, leaf.root or 1, leaf.view.ground
    factors = tuple((view.monomial(row.left), view.exponent(w, root)) for w, row in leaf.goals)
    mean = sum((row.left * weight for weight, row in leaf.goals), Form())
    reached = sum((row.form * weight for weight, row in leaf.facts), mean)
    target = sum((row.right * weight for weight, row in leaf.goals), Form())

    is_min = ground.problem.goal == "min"
    name = ground.letters.rate if rate == ground.theorem.rate else rate
    large, small = (ground.letters.bound, name)[:: 1 if is_min else -1]
    shown = chain(large)
    if len(factors) > 1:
        shown = shown.then(AT_LEAST, Powers(factors)).then(EQUAL, view.monomial(mean, root))
    elif is_min or view.monomial(mean) != rate:
        shown = shown.then(AT_LEAST, view.summand(mean))
    if reached != mean:
        shown = shown.then(AT_LEAST, view.monomial(reached, root))
    if not _is_whole(leaf) and reached != target:
        shown = shown.then(AT_LEAST, view.monomial(target, root))
    if _is_whole(leaf):
        is_equal = shown.parts[-1] == (rate if is_min else ground.problem.bound.value)
        shown = shown.then(EQUAL if is_equal else AT_LEAST, small)
    shown = shown if is_min else shown.mirrored()

    goal_rows = {row.left for row in rows_of(view.branch.rows) if row.role == "goal"}
    opening: Words = ("keeping a single term," if is_min and len(goal_rows) > 1 else "we have",)
    if leaf.given:
        opening = ()
    facts = _raised(leaf)
    if len(factors) > 1:
        # The display shows the weights.
        opening = ("with other weights," if again else "by the weighted AM–GM inequality,",)
        tuned = [x for x in ground.problem.tune if any(base.has(x) for base, _ in factors)]
        if tuned and not (leaf.facts or again or ground.setting.is_tuned(mean)):
            opening += words(" in which {} {},", listed(tuned), plural(tuned, "cancels", "cancel"))
    closing = words("using {}.", facts) if facts else ()
    return sentences([opening, (Display(shown, "," if closing else "."),), closing])


def _is_whole(leaf: Leaf) -> bool:
    """Whether the leaf reaches all of the smaller side, and not just one of its terms."""
    rows = (row for row in rows_of(leaf.view.branch.rows) if row.role == "goal")
    return len({row.right for row in rows}) == 1
