"""The induction behind each rule for a recursion, as an author would print it.

reductions.py what becomes of further sequences
induction.py  a term of a one-step recursion, linear or polynomial
schedules.py  why no schedule does better
descents.py   a descent lemma, telescoped
others.py     fixed maps, sums over earlier terms, longer memories, and divide and conquer
"""

from __future__ import annotations

import sympy as sp
from sympy.core.function import AppliedUndef

from symrates.engine.explain.sequences import others, schedules
from symrates.engine.explain.sequences.descents import telescoped
from symrates.engine.explain.sequences.induction import Induction
from symrates.engine.explain.sequences.reductions import reduction
from symrates.kernel.algebra import Algebra
from symrates.kernel.recursion.kinds import (
    Delay,
    Division,
    History,
    Iteration,
    Step,
    drawing_of,
    scheduled,
)
from symrates.kernel.recursion.reading import recursion_of, sequence_terms, side_of
from symrates.kernel.recursion.rules import is_averaged
from symrates.kernel.recursion.terms import worst_term
from symrates.kernel.recursion.trajectory import before_the_last, cap_on_terms, goes_on
from symrates.problem.operators import Ranged
from symrates.prose import AT_MOST, GE, Words, chain, sentences, words


def preface(algebra: Algebra, term: sp.Expr) -> Words:
    """What the estimates of all terms share."""
    problem = algebra.setting.problem
    if not sequence_terms(problem, term):
        return ()
    # For an open schedule, only a lower bound is known.
    is_open = any(schedule not in algebra.values for schedule in problem.schedules)
    least = words("The least sequence meets the recursion with equality, so follow that.")
    reduced = reduction(problem, [term], above=not is_open, below=True)
    return sentences([least * (side_of(problem) < 0), reduced])


def estimate(algebra: Algebra, term: sp.Expr) -> Words:
    """Sentences that lead from the preface to the order of a term, or of a sum or an inf."""
    term = scheduled(term, algebra.values, evaluate=True)
    if not term.has(AppliedUndef):
        return ()
    if is_averaged(algebra):
        return schedules.averaged(algebra, term)
    recursion = recursion_of(algebra.setting.problem)
    if isinstance(recursion, Division):
        return others.divided(algebra, recursion)
    if isinstance(recursion, Delay):
        return others.delayed(algebra, recursion)
    if isinstance(recursion, History):
        return others.accumulated(algebra, recursion, term.args[0])
    if isinstance(recursion, Iteration):
        return others.iterated(algebra, recursion, term.args[0])
    step = recursion.with_schedules(algebra.values)
    if isinstance(term, Ranged) and term.has(step.sequence):
        each = Induction(algebra, step, step.first, term.high).term()
        text = [each, words("The same holds at each earlier index.")]
        if (cap := cap_on_terms(algebra, step, term)) is not None:
            size = algebra.setting.expression(cap) ** (1 / step.degree)
            order = chain(step.sequence(term.index), AT_MOST, size)
            text.append(words("As no term is negative, all but the last have {} too.", order))
        return sentences(text)
    if term.func == step.sequence:
        induction = Induction(algebra, step, step.first, term.args[0])
        if step.is_open:
            return schedules.last_term(induction)
        return sentences([induction.term(), _capped(algebra, step, term.args[0])])
    drawing = drawing_of(step, term)
    induction = Induction(algebra, step, drawing.first, drawing.end)
    return schedules.drained(induction) if step.is_open else telescoped(induction, term, drawing)


def _capped(algebra: Algebra, step: Step, index: sp.Expr) -> Words:
    if step.is_equality or not goes_on(algebra, step, index):
        return ()
    size = worst_term(algebra, step, index)
    if not size or before_the_last(algebra, step, index, size) == size:
        return ()
    following = chain(step.sequence(index + 1), GE, sp.S.Zero)
    return words("The next step must leave {}, which caps {} too.", following, step.sequence(index))
