"""From the recursion as it is given to the step that the rules take."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import sympy as sp

from symrates.kernel.recursion.kinds import Spare, Step
from symrates.kernel.recursion.reading import (
    floor_of,
    has_exact_start,
    recursion_of,
    sequence_terms,
)
from symrates.problem.model import Problem
from symrates.problem.nodes import node
from symrates.prose import EQUAL, GE, Display, Words, chain, listed, sentences, words


def reduction(problem: Problem, terms: Sequence[sp.Basic], *, above: bool, below: bool) -> Words:
    """All that an upper bound on the terms needs, or a lower bound, or both."""
    if not any(sequence_terms(problem, term) for term in terms):
        return ()
    text = []
    if floor := floor_of(problem):
        text.append(words("Since {}, write the recursion for {}, under the same name.", *floor))
    step = recursion_of(problem)
    # The start rests on no step, so for it the kernel proves no sign.
    if isinstance(step, Step) and any(term != step.sequence(step.first) for term in terms):
        text += [_spare(step, spare, above) for spare in step.spares]
        if implied := [x.implied for x in step.spares if x.implied is not None]:
            text.append(words("Term by term, this keeps {}.", listed(implied)))
        if above:
            text += _net_weights(step)
        if step.is_relaxed and below:
            text.append(_scaling(problem, step))
    return sentences(text)


def _spare(step: Step, spare: Spare, above: bool) -> Words:
    term = spare.sequence(step.t)
    if spare.lemma is None and spare.is_bounded:
        return words("Bound the term in {} as given.", term)
    if spare.lemma is None:
        template = "Drop the term in {}, which is taken off." if above else "Let {} be 0."
        return words(template, term)
    if not all(side.has(spare.sequence) for side in spare.lemma.args):
        if above:
            return words("At worst {} meets {} with equality, so put that in.", term, spare.lemma)
        return words("Let {} meet {} with equality, and put that in.", term, spare.lemma)
    if step.drain and step.drain.sequence == spare.sequence:
        return words("Put in Young's inequality {}, and go on with the new step.", spare.lemma)
    return words("Put in Young's inequality {}, which is sharp.", spare.lemma)


def _net_weights(step: Step) -> Iterator[Words]:
    """Those whose sign does not show in their form. The kernel has proved it."""
    weights = {step.drain.sequence: step.drain.weight} if step.drain else {}
    for sequence, weight in (weights | {x.sequence: x.weight for x in step.spares}).items():
        if any(x.could_extract_minus_sign() for total in weight.atoms(sp.Add) for x in total.args):
            sign = chain(weight, GE, sp.S.Zero)
            yield words("Here the net weight of {} is {} at each step.", sequence(step.t), sign)


def _scaling(problem: Problem, step: Step) -> Words:
    """The lemma of `absorbed`. After it, every sentence on attainment is about the new step."""
    assert step.drain is not None
    spare = next(x for x in step.spares if x.sequence == step.drain.sequence)
    assert spare.lemma is not None
    index, high = step.t + step.drain.shift, step.drain.power
    e, u = spare.sequence(index), sp.Function(problem.fresh_symbol("w", "z", "E").name)(index)
    (a, power), c = spare.lemma.lhs.as_independent(e, as_Add=False), spare.weight
    low = power.as_base_exp()[1]
    p = low / high
    share, top = 2 ** (-p / (1 - p)), (p * a / sp.factor_terms(c)) ** (1 / (1 - p))
    excess = spare.lemma.rhs.xreplace({e: sp.S.Zero})
    new = node(sp.Mul, [share, excess - c * e**high / 2])
    return words(
        "That step raises the worst case of each term by at most a constant factor. Indeed, let {} "
        "and {} obey it, and put {}. Then {} and no added term is negative. So {} and {} obey the "
        "given step{}.{} From here on, the steps, their worst case and the sequences that attain "
        "it are those of the new recursion.",
        step.sequence(step.t),
        e,
        chain(u**high, EQUAL, top + share * e**high / 2),
        Display(chain(a * u**low - c * u**high, GE, new), ","),
        share ** (1 / step.degree) * step.sequence(step.t),
        u,
        ", with each further sequence as above" * (len(step.spares) > 1),
        " The start may stay as it is, since its factor is not negative."
        * has_exact_start(problem),
    )
