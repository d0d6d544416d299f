"""That no choice does better than the rate, or that none is admissible."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product

import sympy as sp

from symrates.engine.explain.expansion import Expansion
from symrates.engine.explain.ground import Ground
from symrates.engine.explain.refutation import Leaf, impossible, leaves_of, paragraphs, proviso
from symrates.engine.explain.view import total
from symrates.kernel.branch import Checked, Statement
from symrates.kernel.setting import conjuncts
from symrates.problem.model import Formula
from symrates.problem.nodes import node
from symrates.problem.operators import Lesssim
from symrates.prose import (
    AT_LEAST,
    AT_MOST,
    GT,
    LE,
    Display,
    Paragraph,
    Words,
    chain,
    listed,
    words,
)

# A longer refutation is summarised.
_MOST_LEAVES, _MOST_FACTS, _LONGEST_FORMULA = 8, 4, 40


def optimality(
    ground: Ground, statement: Statement, checked: Checked, expansion: Expansion
) -> list[Paragraph]:
    letters, is_min = ground.letters, ground.problem.goal == "min"
    large, small = (letters.bound, letters.rate)[:: 1 if is_min else -1]
    leaves = leaves_of(ground, checked)
    conclusion = chain(letters.bound, AT_LEAST if is_min else AT_MOST, letters.rate)
    found = paragraphs(leaves, large, small) if _is_plain(leaves) else None
    if found is None and is_min:
        found = _term_by_term(ground, statement, expansion)
    if found is None and _is_short(leaves):
        found = paragraphs(leaves, large, small)
    if found is None:
        return [Paragraph(words("{} for every admissible choice. {}", conclusion, summary(leaves)))]
    if len(found) > 1:
        found.append(Paragraph(words("Together these give {}.", conclusion)))
    return found


def infeasibility(ground: Ground, checked: Checked) -> list[Paragraph]:
    leaves = leaves_of(ground, checked)
    if not _is_short(leaves):
        return [Paragraph(words("The conditions contradict each other. {}", summary(leaves)))]
    opening = Paragraph(("Suppose that some choice is admissible.",))
    found = list(dict.fromkeys(map(impossible, leaves)))
    return [
        opening,
        *proviso(leaves),
        *(p if p.given else replace(p, words=("Then ", *p.words)) for p in found),
    ]


def summary(leaves: Sequence[Leaf]) -> Words:
    """What the kernel's proof consists of."""
    rows = [row for leaf in leaves for _, row in leaf.facts]
    tools = ["the weighted AM–GM inequality"] * any(len(leaf.goals) > 1 for leaf in leaves)
    tools += ["the conditions"] * any(row.role == "given" for row in rows)
    tools += ["the monotonicity and slow growth of the logarithm"] * any(
        row.role == "axiom" for row in rows
    )
    tools += ["exact inequalities"] * any(not (leaf.goals or leaf.facts) for leaf in leaves)
    count = f"distinguishes {len(leaves)} sub-cases" if len(leaves) > 1 else "has a single case"
    rests = words(" and rests on {}", listed(tools)) if tools else ()
    return words("The proof was checked by machine and is not reproduced: it {}{}.", count, rests)


def _is_short(leaves: Sequence[Leaf]) -> bool:
    return len(leaves) <= _MOST_LEAVES and all(
        len(leaf.facts) <= _MOST_FACTS
        and all(
            sp.count_ops(leaf.view.monomial(side)) <= _LONGEST_FORMULA
            for _, row in leaf.goals + leaf.facts
            for side in (row.left, row.right)
        )
        for leaf in leaves
    )


def _is_plain(leaves: Sequence[Leaf]) -> bool:
    """Whether it is AM-GM and the conditions, with no argument about logs."""
    rows = (row for leaf in leaves for _, row in leaf.facts)
    return all(row.role != "axiom" for row in rows) and _is_short(leaves)


# With logs and exponentials, an author compares the tuned symbol with a threshold instead.


def _term_by_term(
    ground: Ground, statement: Statement, expansion: Expansion
) -> list[Paragraph] | None:
    """Each term of the rate by itself."""
    rate, bound = ground.theorem.rate, ground.letters.bound
    parts, found = _summands(rate), []
    for part in parts:
        name = ground.letters.rate if len(parts) == 1 else part
        text = None
        if len(parts) > 1:
            alone = replace(statement, goal=Lesssim(part, ground.problem.bound.value))
            if (checked := ground.proof(alone)) and _is_plain(leaves := leaves_of(ground, checked)):
                text = paragraphs(leaves, bound, part)
        text = text or next(_comparisons(ground, statement, expansion, part, name), None)
        if text is None:
            return None
        found += text
    return found


def _summands(rate: sp.Expr) -> list[sp.Expr]:
    """The terms of a sum, with the factor that they share."""
    sums = [factor for factor in sp.Mul.make_args(rate) if factor.is_Add]
    return [member * (rate / sums[0]) for member in sums[0].args] if len(sums) == 1 else [rate]


def _comparisons(
    ground: Ground, statement: Statement, expansion: Expansion, part: sp.Expr, name: sp.Expr
) -> Iterator[list[Paragraph]]:
    problem = ground.problem

    def proof(goal: sp.Basic, *hypotheses: sp.Basic) -> Checked | None:
        return ground.proof(Statement(statement.given + hypotheses, goal))

    def reaching(candidates: Sequence[sp.Expr], *hypotheses: sp.Basic) -> Words:
        """The terms that are at least the part, one alone if possible."""
        for chosen in dict.fromkeys([*((term,) for term in candidates), tuple(candidates)]):
            value = sp.Add(*map(problem.evaluate, chosen))
            if not (chosen and (checked := proof(Lesssim(part, value), *hypotheses))):
                continue
            if expansion.is_general or proof(Lesssim(value, problem.bound.value), *hypotheses):
                shown = chain(ground.letters.bound, AT_LEAST, total(chosen)).then(AT_LEAST, name)
                if used := _conditions_in(ground, checked):
                    return words("{} using {}.", Display(shown, ","), listed(used))
                return (Display(shown, "."),)
        return ()

    for x in problem.tune:
        sides = {side: [] for side in (1, 0, -1)}
        for term in expansion.terms:
            sides[_direction(problem.evaluate(term), x)].append(term)
        tuning = ground.case.tuning[x].order
        for mark, side in product(_members(tuning), (1, -1)):
            limit = Lesssim(*(mark, x)[::side])
            if (checked := sides[side] and proof(limit)) and (
                used := _conditions_in(ground, checked)
            ):
                if text := reaching(sides[side], limit):
                    forced = chain(x, AT_LEAST if side > 0 else AT_MOST, mark)
                    end = (replace(text[0], end="."),)
                    yield [Paragraph(words("from {} we get {}, so {}", listed(used), forced, end))]
        for mark in (m * k for k in (1, sp.S.Half, 2) for m in _members(tuning)):
            # In an exponent, the tuning may have a constant to spare.
            below = reaching(sides[-1], node(sp.Le, [x, mark]))
            if above := below and reaching(sides[1], node(sp.Gt, [x, mark])):
                yield [
                    Paragraph(below, given=(chain(x, LE, mark),)),
                    Paragraph(above, given=(chain(x, GT, mark),)),
                ]
    for term in expansion.terms:
        if always := reaching([term]):
            yield [Paragraph(("for every admissible choice, ", *always))]


def _conditions_in(ground: Ground, checked: Checked) -> list[Formula]:
    sources = {row.source for leaf in leaves_of(ground, checked) for _, row in leaf.facts}
    return [f for f in ground.problem.require if not sources.isdisjoint(conjuncts(f.value))]


def _members(tuning: sp.Expr) -> tuple[sp.Expr, ...]:
    return (*tuning.args[::-1], tuning) if isinstance(tuning, sp.Min | sp.Max) else (tuning,)


def _direction(term: sp.Expr, x: sp.Symbol) -> int:
    """A guess whether the term rises with x. Nothing that is printed rests on it."""
    others = dict.fromkeys(term.free_symbols, sp.Float(0.7))
    with suppress(TypeError):
        low, high = (abs(term.xreplace(others | {x: sp.Float(at)})) for at in (0.01, 0.02))
        return int(sp.sign(high - low))
    return 0
