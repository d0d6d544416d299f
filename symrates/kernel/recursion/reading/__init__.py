"""The inequalities of `recursion`, solved for the latest term."""

from __future__ import annotations

from functools import lru_cache

import sympy as sp
from sympy.core.function import AppliedUndef

from symrates.kernel.recursion.kinds import Recursion, Spare, Step
from symrates.kernel.recursion.reading.elimination import without_links
from symrates.kernel.recursion.reading.longer import delay_of, division_of, history_of
from symrates.kernel.recursion.reading.one_step import Given, one_step_of
from symrates.kernel.recursion.reading.powers import Start, powers_of
from symrates.obstacles import Obstacle
from symrates.problem.model import Problem
from symrates.problem.nodes import conjuncts
from symrates.problem.operators import Index, Ranged, UpToConstant
from symrates.problem.plain import plain

# An index at which the terms of a relation stand in their final order.
_LATE = sp.Integer(10**6)


def sequence_terms(problem: Problem, tree: sp.Basic) -> set[AppliedUndef]:
    """The terms in it of sequences that are not schedules."""
    schedules = {schedule.func for schedule in problem.schedules}
    return {term for term in tree.atoms(AppliedUndef) if term.func not in schedules}


def recursion_of(problem: Problem) -> Recursion:
    """One that bounds its terms from below is read as its equation, which is its least case."""
    relations = _relations(problem)
    if side_of(problem) < 0:
        relations = tuple(sp.Eq(*c.args, evaluate=False) for c in relations)
    if floor := floor_of(problem):
        least, term = _sides(floor[0])
        has_start = any(x.args[0].is_Integer for c in relations for x in c.atoms(term.func))
        if least.has(*problem.tune, *problem.keep, problem.scale_symbol) and not has_start:
            raise Obstacle(
                f"{plain(floor[0])} counts only beside a start, such as {term.func}(0) <= D"
            )
        terms = {x: x + least for c in relations for x in c.atoms(term.func)}
        relations = tuple(
            c.func(*(side.xreplace(terms) for side in c.args), evaluate=False)
            for c in relations
            if c != floor[0]
        )
    schedules = frozenset(s.func for s in problem.schedules)
    return _read(relations, problem.index, schedules, _asked(problem))


def _asked(problem: Problem) -> frozenset[object]:
    formulas = (problem.bound, *problem.require, *filter(None, [problem.cost]))
    return frozenset(x.func for f in formulas for x in f.value.atoms(AppliedUndef))


def floor_of(problem: Problem) -> tuple[sp.Basic, sp.Expr] | None:
    """An inequality `f(t) >= least`, and the difference for which f then stands.

    The rest of the problem may not speak of f.
    """
    relations = _relations(problem)
    for relation in relations if all(c.is_Relational for c in relations) else ():
        least, term = _sides(relation)
        if (
            relation.rel_op in ("<=", ">=")
            and term in sequence_terms(problem, term)
            and term.args == (problem.index,)
            and term.func not in _asked(problem)
            and not least.has(AppliedUndef, problem.index)
        ):
            return relation, term - least
    return None


def _relations(problem: Problem) -> tuple[sp.Basic, ...]:
    """That every term is at least 0 goes without saying."""
    relations = (c for formula in problem.recursion for c in conjuncts(formula.value))
    return tuple(c for c in relations if not (_says_not_negative(c) and c.free_symbols))


def side_of(problem: Problem) -> int:
    """-1 if the recursion bounds one sequence from below, 0 if it determines it, and else 1."""
    relations = _relations(problem)
    names = {x.func for c in relations for x in sequence_terms(problem, c)}
    if len(names) != 1 or problem.schedules or problem.hidden or has_rough_start(problem):
        return 1
    inequalities = [c for c in relations if not isinstance(c, sp.Eq)]
    if not inequalities:
        return 0
    return -1 if all(_is_from_below(c, problem.index) for c in inequalities) else 1


@lru_cache(maxsize=32)
def _is_from_below(relation: sp.Basic, index: sp.Symbol | None) -> bool:
    """Whether raising its latest term plainly makes it easier to meet."""
    if not relation.is_Relational or relation.rel_op == "!=":
        return False
    places = {x: x.args[0].xreplace({index: _LATE}) for x in relation.atoms(AppliedUndef)}
    if not places or not all(place.is_comparable for place in places.values()):
        return False
    values, (small, large) = {x: sp.Dummy(positive=True) for x in places}, _sides(relation)
    slope = (large - small).xreplace(values).diff(values[max(places, key=places.__getitem__)])
    return bool(slope.is_positive)


def has_rough_start(problem: Problem) -> bool:
    """Whether a start is known only up to a constant factor."""
    return any(formula.value.has(UpToConstant) for formula in problem.recursion)


def has_exact_start(problem: Problem) -> bool:
    equations = (c for c in _relations(problem) if isinstance(c, sp.Eq))
    return any(not any(x.has(problem.index) for x in sequence_terms(problem, c)) for c in equations)


def may_start_lower(problem: Problem) -> bool:
    """Beside an equation for the step, whether the start is bounded from above alone."""
    return side_of(problem) > 0 and any(c.rel_op not in ("==", "~") for c in _relations(problem))


def first_index(problem: Problem) -> sp.Expr:
    """The first index at which a schedule is used, or else at which the recursion holds."""
    recursion = recursion_of(problem) if problem.recursion else None
    if not isinstance(recursion, Step):
        sums = (x for x in problem.bound.value.atoms(Ranged) if x.low.is_Integer)
        return min((x.low for x in sums), default=sp.S.One if recursion else sp.S.Zero)
    terms = (x for c in recursion.coefficients for x in c.atoms(AppliedUndef))
    used = [recursion.at(term.args[0], recursion.first) for term in terms]
    return min((x for x in used if x.is_Integer), default=recursion.first + recursion.lag)


@lru_cache(maxsize=32)
def _read(
    relations: tuple[sp.Basic, ...],
    index: sp.Symbol | None,
    schedules: frozenset[object],
    asked: frozenset[object],
) -> Recursion:
    """`asked` are the sequences that the rest of the problem speaks of."""

    def terms_of(tree: sp.Basic) -> list[AppliedUndef]:
        return sorted((x for x in tree.atoms(AppliedUndef) if x.func not in schedules), key=str)

    for relation in relations:
        if not relation.is_Relational or relation.rel_op == "!=" or not terms_of(relation):
            raise Obstacle(f"{plain(relation)} is not an inequality between terms of a sequence")
    relations = tuple(c for c in relations if not _says_not_negative(c))
    running = [c for c in relations if any(x.has(index) for x in terms_of(c))] if index else []
    asides = [c for c in running if len(running) > 1 and _is_aside(c, index, terms_of(c))]
    links = [c for c in running if len(running) > 1 and _is_link(c, index, terms_of(c))]
    if index is None or len(running) - len(asides) - len(links) != 1:
        raise Obstacle(
            f"the recursion has {len(running)} inequalities that run over the index, and the rules "
            "take one: combine them into one for a single potential"
        )
    (relation,) = (c for c in running if c not in (*asides, *links))
    if isinstance(relation, UpToConstant):
        raise Obstacle(
            f"the constant that {plain(relation)} hides is multiplied at each step, and so sets "
            "the rate: write <=, with O(...) around the terms whose constant does not matter"
        )
    t = Index(index.name, real=True)
    small, large = _without_root(*_sides(relation))
    slack = (large - small).xreplace({index: t})
    terms = terms_of(slack)
    starts = [_start(c, terms_of(c)) for c in relations if c not in running]
    shifts = [x.args[0] - t for x in terms]
    if sums := [x for x in slack.atoms(Ranged) if terms_of(x)]:
        longer: Recursion = history_of(relation, t, slack, sums[0], starts)
    elif not all(shift.is_Integer for shift in shifts):
        longer = division_of(relation, t, powers_of(slack, set(terms)), starts)
    elif len({x.func for x in terms}) == 1 and max(shifts) - min(shifts) > 1:
        longer = delay_of(relation, t, powers_of(slack, set(terms)), starts)
    else:
        limits = {a.func: b.xreplace({index: t}) for a, b in map(_sides, asides)}
        if len(limits) < len(asides):
            raise Obstacle("beside the step, the rules take one more inequality for each sequence")
        is_rough = any(isinstance(c, UpToConstant) for c in relations)
        linked: tuple[Spare, ...] = ()
        if links and relation.rel_op == "==":
            raise Obstacle(f"beside {plain(links[0])}, the step must be an inequality: write <=")
        if links:
            stepping = {a.func for a in terms for b in terms if a != b and a.func == b.func}
            links = [c.func(*sp.Tuple(*c.args).xreplace({index: t}), evaluate=False) for c in links]
            slack, linked = without_links(slack, links, t, {*asked, *limits, *stepping}, schedules)
        given = Given(relation, t, slack, terms_of(slack), starts, is_rough, limits, asked, linked)
        return one_step_of(given)
    if unused := asides + links:
        raise Obstacle(f"no rule uses {plain(unused[0])} beside {plain(relation)}")
    return longer


def _sides(relation: sp.Basic) -> tuple[sp.Expr, sp.Expr]:
    """The smaller side first."""
    small, large = relation.args[::-1] if relation.rel_op[0] == ">" else relation.args
    return small, large


def _without_root(small: sp.Expr, large: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """`r(t) <= c*sqrt(r(t) - r(t + 1))`, with both sides squared."""
    (a, term), (b, root) = (x.as_independent(AppliedUndef, as_Add=False) for x in (small, large))
    (term, k), (gap, power) = term.as_base_exp(), root.as_base_exp()
    is_root = gap.is_Add and power.is_positive and not power.is_Integer
    if is_root and isinstance(term, AppliedUndef) and (a / b).is_positive and b.is_positive:
        return (a / b) ** (1 / power) * term ** (k / power), gap
    return small, large


def _says_not_negative(relation: sp.Basic) -> bool:
    if not relation.is_Relational:
        return False
    small, large = _sides(relation)
    return relation.rel_op in ("<=", ">=") and small == 0 and isinstance(large, AppliedUndef)


def _is_aside(relation: sp.Basic, index: sp.Symbol | None, terms: list[AppliedUndef]) -> bool:
    """Whether it is `u(t) <= f(t)`, or says that a sequence never rises."""
    small, large = _sides(relation)
    if relation.rel_op not in ("<=", ">=") or small not in terms:
        return False
    if large in terms:
        return large.func == small.func and small.args[0] - large.args[0] == 1
    return small.args == (index,) and not large.has(AppliedUndef)


def _is_link(relation: sp.Basic, index: sp.Symbol | None, terms: list[AppliedUndef]) -> bool:
    """Whether it compares several sequences at one index."""
    shift, *others = {term.args[0] - index for term in terms}
    is_plain = relation.rel_op in ("<=", ">=", "==") and not relation.has(Ranged)
    return is_plain and len(terms) > 1 and shift.is_Integer and not others


def _start(relation: sp.Basic, terms: list[AppliedUndef]) -> Start:
    is_ordered = relation.rel_op[0] in "<>"
    for side, value in [_sides(relation)] if is_ordered else [relation.args, relation.args[::-1]]:
        rest, term = side.as_independent(*terms, as_Add=True)
        is_solved = terms == [term] and (rest == 0 or not isinstance(relation, UpToConstant))
        if is_solved and term.args[0].is_Integer and not value.has(term):
            return term, value - rest
    raise Obstacle(f"{plain(relation)} is not a start, such as {terms[0].func}(0) <= D")
