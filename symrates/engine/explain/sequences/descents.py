"""A descent lemma, telescoped, with every step size given."""

from __future__ import annotations

import sympy as sp

from symrates.engine.explain.sequences.induction import Induction, total
from symrates.kernel.recursion.descent import is_spent_at_once
from symrates.kernel.recursion.kinds import Drawing
from symrates.problem.nodes import node
from symrates.problem.operators import Index, Prod
from symrates.prose import LE, Display, Words, chain, sentences, words


def telescoped(induction: Induction, term: sp.Expr, drawing: Drawing) -> Words:
    step, t, r, first = induction.step, induction.t, induction.r, drawing.first
    assert step.drain is not None
    weight = drawing.weight.xreplace(dict.fromkeys(drawing.weight.atoms(Index), t))
    e, c = step.drain.sequence(t + step.drain.shift) ** step.drain.power, step.drain.weight
    kept = node(sp.Mul, [step.factor, r(t)]) if step.factor != 1 else r(t)
    moved = Display(chain(c * e, LE, total(kept, -r(t + 1), step.noise)), ".")
    text = [words("The {}recursion says {}", "new " * step.is_relaxed, moved)]
    if step.drain.rivals:
        own = step.drain.sequence(t + step.drain.shift)
        least = node(sp.Min, [c * e, *(w * own**k for w, k in step.drain.rivals)])
        template = "What a step takes off has the order of {}. We treat the first member; each "
        text.insert(0, words(template + "other one adds a term in the same way.", least))
    power = step.drain.power / drawing.power
    if step.drain.falls:
        text.append(words("As {} never rises, its last term is the least.", e))
    if not drawing.is_sum:
        text.append(_mean(induction, term**power, c / weight**power, e))
    elif induction.count == 1:
        text.append(words("Drop {}, which may be 0.", r(t + 1)))
    elif induction.algebra.term(power - 1):
        text.append(
            words("By Jensen's inequality, a mean of powers is at most that power of the mean.")
        )
        text.append(_mean(induction, (term / induction.sum(weight)) ** power, c, e))
    else:
        text.append(_sum(induction, term, weight / c))
    if first != step.first:
        earlier = Induction(induction.algebra, step, step.first, first).term()
        text += [words("It remains to bound {}.", r(first)), earlier]
    return sentences(text)


def _sum(induction: Induction, term: sp.Expr, worth: sp.Expr) -> Words:
    step, r, end = induction.step, induction.r(induction.t), induction.steps.end
    added, last = induction.sum(sp.factor_terms(worth * step.noise)), step.at(worth, end - 1)
    if is_spent_at_once(induction.steps, step.factor, worth):
        kept = step.at(step.factor * worth, induction.steps.first)
        kept = kept if induction.algebra.term(kept).sign > 0 else sp.S.Zero
        return words(
            "Multiply by {} and add up. Each later term of {} gets a coefficient of at most 0, so "
            "{} with equality if those terms are 0.",
            worth,
            r,
            Display(chain(term, LE, total(kept * induction.start, added)), ","),
        )
    if step.ceiling is not None:
        return words(
            "Multiply by {} and add up. Each term {} but the last gets a coefficient of at least "
            "0, and these add up to {}, so {} The sequence that stays as high as it can until the "
            "last step is the worst case.",
            worth,
            chain(r, LE, step.ceiling),
            last,
            Display(chain(term, LE, total(last * step.ceiling, added)), "."),
        )
    hoarded = words(
        "Taking a unit off {} adds most to the sum at the last step, where it adds {}. So the "
        "worst case takes nothing off before then, and the sum is that multiple of the worst {}.",
        r,
        last,
        induction.r(end),
    )
    return sentences([hoarded, induction.linear(step.factor, step.noise)])


def _mean(induction: Induction, mean: sp.Expr, price: sp.Expr, e: sp.Expr) -> Words:
    """`mean` is at most the mean of e with the weights that make the terms of r cancel."""
    q, t, steps = induction.step.factor, induction.t, induction.steps
    if not q.has(t) and induction.algebra.term(q).sign > 0:
        weights, whole = q ** (steps.end - 1 - t), q**induction.count
    else:
        s = induction.other_index()
        factor = node(sp.Max, [q.xreplace({t: s}), sp.S.Zero])
        weights, whole = (Prod(factor, s, low, steps.end - 1) for low in (t + 1, steps.first))
    above = induction.start * whole + induction.sum(induction.step.noise * weights)
    ratio = node(sp.Mul, [above, sp.Pow(induction.sum(price * weights), -1, evaluate=False)])
    return words(
        "{}. The terms of {} telescope and the last is not negative, so {} Equality holds if the "
        "terms of {} in the bound are all equal, and each {}step is met with equality.",
        words("Add up") if q == 1 else words("Multiply by {} and add up", weights),
        induction.r(t),
        Display(chain(mean, LE, ratio), "."),
        e,
        "new " * induction.step.is_relaxed,
    )
