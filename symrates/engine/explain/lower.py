"""That no choice does better than the rate, or that none is admissible."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import sympy as sp

from symrates.engine.explain.expansion import Expansion
from symrates.engine.explain.ground import Ground
from symrates.engine.explain.operators import estimates
from symrates.engine.explain.refutation import (
    Leaf,
    impossible,
    leaves_of,
    merged,
    paragraphs,
    proviso,
)
from symrates.engine.explain.thresholds import Comparer
from symrates.engine.explain.view import View
from symrates.kernel.branch import Checked, Statement
from symrates.kernel.monotone import Stretch, Stretches
from symrates.obstacles import Obstacle
from symrates.problem.operators import Lesssim
from symrates.prose import (
    AT_LEAST,
    AT_MOST,
    GE,
    LE,
    Chain,
    Display,
    Paragraph,
    Words,
    chain,
    listed,
    words,
)
from symrates.regions.space import NewAtoms

# A longer refutation is summarised.
_MOST_LEAVES, _MOST_FACTS, _LONGEST_FORMULA = 8, 4, 40


def optimality(
    ground: Ground, statement: Statement, checked: Checked, expansion: Expansion
) -> list[Paragraph]:
    letters, rate, is_min = ground.letters, ground.theorem.rate, ground.problem.goal == "min"
    conclusion = chain(letters.bound, AT_LEAST if is_min else AT_MOST, letters.rate)
    if isinstance(proof := checked.step, Stretches):
        parts = (_on_stretch(ground, proof.symbol, stretch) for stretch, _ in proof.parts)
        return [*parts, Paragraph(words("together these give {}.", conclusion))]
    leaves = leaves_of(ground, checked)
    found = paragraphs(leaves, rate) if _is_plain(leaves) else None
    if found is None and is_min:
        found = _term_by_term(ground, statement, expansion)
    if found is None and _is_short(leaves):
        found = paragraphs(leaves, rate)
    if found is None:
        always = " for every admissible choice" * bool(ground.theorem.tuning)
        return [Paragraph(words("we have {}{}. {}", conclusion, always, summary(leaves)))]
    if len(found) > 1:
        found.append(Paragraph(words("together these give {}.", conclusion)))
    return [*_for_every_schedule(ground, statement), *found]


def _on_stretch(ground: Ground, x: sp.Symbol, stretch: Stretch) -> Paragraph:
    low, high, formula, is_best_at_high = stretch
    is_min, letters = ground.problem.goal == "min", ground.letters
    ends = [part for part in (low, x, high) if part is not None]
    relation, end = AT_LEAST if is_min else AT_MOST, stretch.best_end
    steps = chain(letters.bound, relation, formula)
    steps = steps.then(GE if is_min else LE, formula.xreplace({x: end}))
    text = words(
        "{} since the second member {} with {} there, by the sign of its derivative.",
        Display(steps.then(relation, letters.rate), ","),
        "falls" if is_best_at_high == is_min else "rises",
        x,
    )
    return Paragraph(text, given=(Chain(tuple(ends), (LE,) * (len(ends) - 1)),))


def _for_every_schedule(ground: Ground, statement: Statement) -> list[Paragraph]:
    if ground.problem.schedules:
        with suppress(Obstacle, NewAtoms):
            view = View.of(ground, statement)
            found = estimates(view, [view.algebra.term(ground.problem.bound.value)])
            return [Paragraph(text) for text in found if view.is_sound]
    return []


def infeasibility(ground: Ground, checked: Checked) -> list[Paragraph]:
    leaves = leaves_of(ground, checked)
    if not _is_short(leaves):
        return [Paragraph(words("The conditions contradict each other. {}", summary(leaves)))]
    opening = Paragraph(("Suppose that some choice is admissible.",))
    found = merged([*map(impossible, leaves)])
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
        # A mean whose weights hold the small exponent is not for reading.
        and not (len(leaf.goals) > 1 and leaf.root)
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


def _term_by_term(
    ground: Ground, statement: Statement, expansion: Expansion
) -> list[Paragraph] | None:
    """Each term of the rate by itself, and by monotonicity where AM-GM does not serve."""
    rate, comparer = ground.theorem.rate, Comparer(ground, statement, expansion)
    if forced := comparer.by_conditions(rate):
        return forced
    parts, found = _summands(rate), []
    for part in parts:
        text = []
        if len(parts) > 1:
            alone = replace(statement, goal=Lesssim(part, ground.problem.bound.value))
            if (checked := ground.proof(alone)) and _is_plain(leaves := leaves_of(ground, checked)):
                text = paragraphs(leaves, part)
        if not (text := text or comparer.by_threshold(part) or comparer.by_conditions(part)):
            return None
        found += text
    return found


def _summands(rate: sp.Expr) -> list[sp.Expr]:
    """The terms of a sum, with the factor that they share."""
    sums = [factor for factor in sp.Mul.make_args(rate) if factor.is_Add]
    return [member * (rate / sums[0]) for member in sums[0].args] if len(sums) == 1 else [rate]
