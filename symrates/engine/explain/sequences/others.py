"""Fixed maps, sums over the earlier terms, longer memories, and divide and conquer."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from symrates.engine.explain.sequences.induction import Induction, total
from symrates.kernel.algebra import Algebra
from symrates.kernel.recursion.delay import growth_factor
from symrates.kernel.recursion.divide import Roots, Shares, tree_of
from symrates.kernel.recursion.iteration import for_the_reciprocal, near_zero, reciprocal_gain
from symrates.kernel.recursion.kinds import Delay, Division, History, Iteration
from symrates.kernel.recursion.steps import Steps
from symrates.problem.nodes import node
from symrates.problem.operators import Index, Integral
from symrates.prose import (
    ALIKE,
    ASYMPTOTIC,
    EQUAL,
    GE,
    GT,
    LE,
    LT,
    TENDS,
    Display,
    Total,
    Words,
    chain,
    sentences,
    words,
)


def iterated(algebra: Algebra, iteration: Iteration, end: sp.Expr) -> Words:
    setting, r = algebra.setting, iteration.sequence
    if not iteration.is_reciprocal and (inverse := for_the_reciprocal(algebra, iteration)):
        u, k = sp.Function(setting.problem.fresh_symbol("u", "v", "w").name), setting.problem.index
        opening = words("Let {}.", chain(u(k), EQUAL, 1 / r(k)))
        return sentences([opening, iterated(algebra, replace(inverse, sequence=u), end)])
    x, t = setting.problem.fresh_symbol("x", "y", "z"), sp.S(setting.problem.index)
    if (added := reciprocal_gain(iteration)) is not None:
        return words(
            "The step says {}, with equality for the worst sequence, and we add up.",
            chain(1 / r(t + 1), GE, total(1 / r(t), added)),
        )
    multiple, a = near_zero(Steps(algebra, iteration.x, iteration.first, end), iteration)
    step, c = iteration.step.xreplace({iteration.x: x}), setting.expression(multiple)
    opening = words(
        "A step leads from {} to at most {}, which is continuous. So the sequence falls below any "
        "level after a fixed number of steps.",
        x,
        chain(step, LT, x),
    )
    if not a:
        closing = words(
            "As {}, that is {} up to a factor that tends to 1 as a power of {}. So the sequence "
            "falls geometrically, and the product of those factors converges.",
            chain(x, TENDS, sp.S.Zero),
            c * x,
            x,
        )
        return sentences([opening, closing])
    power = setting.notation.exponent(a)
    gain = node(sp.Add, [r(t + 1) ** -power, -(r(t) ** -power)])
    closing = words(
        "As {}, the step takes off {}. So {} for the worst sequence, and we add up.",
        chain(x, TENDS, sp.S.Zero),
        chain(x - step, ASYMPTOTIC, c * x ** (1 + power)),
        chain(gain, TENDS, power * c),
    )
    return sentences([opening, closing])


def accumulated(algebra: Algebra, history: History, end: sp.Expr) -> Words:
    sums, t = history.sums, history.sums.t
    s = sp.Function(algebra.setting.problem.fresh_symbol("S", "Sigma").name)
    opening = words(
        "Let {} be the sum of {} over the indices before {}. Then {} and {}",
        s(t),
        history.weight * history.sequence(t),
        t,
        chain(history.sequence(t), LE, history.multiple * s(t) + history.free),
        Display(chain(s(t + 1), LE, node(sp.Mul, [sums.factor, s(t)]) + sums.noise), "."),
    )
    return sentences(
        [opening, Induction(algebra, replace(sums, sequence=s), sums.first, end).term()]
    )


def delayed(algebra: Algebra, delay: Delay) -> Words:
    t, r, q = delay.t, delay.sequence, growth_factor(algebra, delay)
    shares = (node(sp.Mul, [a, sp.Pow(q, -lag, evaluate=False)]) for lag, a in delay.weights)
    return words(
        "Since {}, the powers of {} meet the recursion with equality, but for any added term. By "
        "induction, the start and each added term then grow by that factor at each step, up to "
        "constants. So the order is that of the recursion {}.",
        chain(Total(tuple(shares)), EQUAL, sp.S.One),
        q,
        chain(r(t + 1), LE, total(q * r(t), delay.noise)),
    )


def divided(algebra: Algebra, division: Division) -> Words:
    n, w, setting = division.n, division.sequence, algebra.setting
    steps = Steps(algebra, n, sp.S.Zero, setting.problem.index)
    tree = tree_of(steps, division)
    if isinstance(tree, Roots):
        return words(
            "As a function of {}, {} obeys a recursion with one part, a fixed share of the whole. "
            "Unroll it over its levels, whose number has the order {}: the work on them forms a "
            "geometric sum.",
            sp.log(n),
            w(n) / n ** setting.notation.exponent(tree.growth.power),
            sp.log(sp.log(n)),
        )
    p = setting.problem.fresh_symbol("p", "q", "s")
    opening = words("Let {} solve {}", p, chain(_moment(algebra, tree, p), EQUAL, sp.S.One))
    if tree.power is not None:
        opening += words(", so {}", chain(p, EQUAL, setting.notation.exponent(tree.power)))
    if text := _by_a_guess(steps, division, tree, p):
        return sentences([(*opening, "."), text])
    u = Index(setting.problem.fresh_symbol("u", "x", "y").name, positive=True)
    integral = Integral(division.work.xreplace({n: u}) / u ** (p + 1), u, 2, n)
    guess = node(sp.Mul, [n**p, 1 + integral]) if division.work != 0 else n**p
    return words(
        "{}. Then the parts together reproduce {}, and the integral below gains the order of the "
        "work between a part and the whole. By induction on {}, as in the theorem of Akra and "
        "Bazzi, which allows for rounding, the worst case is {}",
        opening,
        n**p,
        n,
        Display(chain(w(n), ALIKE, guess), "."),
    )


def _moment(algebra: Algebra, tree: Shares, power: sp.Expr) -> Total:
    """What the parts make of n^power, over n^power."""
    pairs = (map(algebra.setting.expression, part) for part in tree.parts)
    return Total(tuple(a * sp.Pow(b, power, evaluate=False) for a, b in pairs))


def _by_a_guess(steps: Steps, division: Division, tree: Shares, p: sp.Symbol) -> Words:
    """The induction of a textbook, for work of the order of one power."""
    algebra, n, w = steps.algebra, division.n, division.sequence
    if division.work == 0 or steps.moving(division.work, *(x for _, x in division.bases)):
        return ()
    growth = steps.germs.lead(steps.germs.of(division.work)).growth
    if algebra.point.sign(growth.logs):
        return ()
    k, side = algebra.setting.notation.exponent(growth.power), tree.side(growth)
    large, share = (algebra.setting.problem.fresh_symbol(*x) for x in (("K", "M"), ("rho", "tau")))
    moment = chain(share, EQUAL, _moment(algebra, tree, k), GT if side > 0 else LT, sp.S.One)
    if side < 0:
        guess, spare = large * n**k, large * (1 - share) * n**k
    elif side > 0:
        other = algebra.setting.problem.fresh_symbol("M", "A", "Z")
        guess, spare = Total((other * n**p, -large * n**k)), large * (share - 1) * n**k
    else:
        pairs = (map(algebra.setting.expression, part) for part in tree.parts)
        moment = chain(share, EQUAL, Total(tuple(a * b**p * sp.log(1 / b) for a, b in pairs)))
        guess, spare = large * n**p * sp.log(n), large * share * n**p
    return words(
        "Put {}, and suppose that {} holds below {}. Then the parts add up to that bound less {}, "
        "which covers the work {} if {} is large. Large constants cover the base cases too, so "
        "the bound holds by induction. With small constants the same induction bounds the worst "
        "case from below. Rounding the parts changes only the constants, by the theorem of Akra "
        "and Bazzi.",
        moment,
        chain(w(n), LE, guess),
        n,
        spare,
        division.work,
        large,
    )
