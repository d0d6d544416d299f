"""The lines of `recursion`, sorted into a rule, its starts and its limits.

They are read here anew, since a fault may lie in how the kernel reads them.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import sympy as sp
from sympy.core.function import AppliedUndef

from symrates.problem.model import Problem
from symrates.problem.nodes import node, parts_of, symbols_in

#: The index of a step, under a name that no user can type.
STEP = sp.Symbol("#step", positive=True)
#: The coefficient of each product of unknowns. The rest stands under 1.
Terms = dict[sp.Expr, sp.Expr]
_SLACK = {"<=": 1, "<": 1, "<~": 1, "==": 1, "~": 1, ">=": -1, ">": -1, ">~": -1}
_LATE = sp.Integer(10**4)


class Line(NamedTuple):
    """`slack >= 0`, or `slack = 0`."""

    slack: sp.Expr
    is_equation: bool


class LinearStep(NamedTuple):
    """R(t + 1) <= q*R(t) + b - taken, where R is a power of the sequence."""

    power: sp.Expr
    q: sp.Expr
    b: sp.Expr
    taken: Terms
    #: What R(t + 1) was multiplied by. Unless it is positive, the inequality is reversed.
    weight: sp.Expr


@dataclass
class Recursion:
    sequence: type
    #: Its latest term is the one at STEP + 1.
    rule: Line
    #: The latest term where the index, as written, is 0. The rule says nothing of earlier ones.
    first: sp.Expr
    #: By the term that each of them limits.
    starts: Mapping[AppliedUndef, Line]
    #: The upper limit for every term, in STEP, if there is one.
    cap: sp.Expr | None
    #: The other sequences that may not rise.
    falling: set[type]
    #: Whether the rule meets some link with equality. That is allowed, and need not be the worst.
    is_linked: bool

    @cached_property
    def is_one_step(self) -> bool:
        own = {x.args[0] for x in sequences(self.rule.slack) if x.func == self.sequence}
        return own == {STEP, STEP + 1}

    @cached_property
    def linear(self) -> LinearStep | None:
        terms, latest = terms_in(self.rule.slack, sequences), self.sequence(STEP + 1)
        following = next((x for x in terms if x.as_base_exp()[0] == latest), None)
        if following is None or not self.is_one_step:
            return None
        power, weight = following.as_base_exp()[1], -terms.pop(following)
        if not (power.is_number and power.is_positive):
            return None
        q, b = (terms.pop(key, sp.S.Zero) for key in (self.sequence(STEP) ** power, sp.S.One))
        taken = {key: -coefficient / weight for key, coefficient in terms.items()}
        return LinearStep(power, q / weight, b / weight, taken, weight)


class Reading(NamedTuple):
    """A problem with its schedules written out."""

    #: The bound, and then the conditions on the tuning.
    formulas: list[sp.Basic]
    #: None if there is none, or if it is not understood.
    recursion: Recursion | None


def read(problem: Problem, schedules: Mapping[sp.Expr, sp.Expr]) -> Reading:
    formulas = {schedule.func: formula for schedule, formula in schedules.items()}

    def scheduled(tree: sp.Basic) -> sp.Basic | None:
        if tree.func in formulas:
            return put(formulas[tree.func], problem.index, tree.args[0])
        return None

    asked = [changed(formula.value, scheduled) for formula in (problem.bound, *problem.require)]
    conditions = (changed(line.value, scheduled) for line in problem.recursion)
    relations = [x for c in conditions for x in (c.args if isinstance(c, sp.And) else [c])]
    if not all(getattr(x, "rel_op", "") in _SLACK for x in relations):
        return Reading(asked, None)
    lines = [Line(_SLACK[x.rel_op] * (x.rhs - x.lhs), x.rel_op == "==") for x in relations]
    named = {x.func for formula in asked for x in sequences(formula)}
    return Reading(asked, _recursion(lines, problem.index, named))


def _recursion(
    lines: Sequence[Line], index: sp.Symbol | None, named: set[type]
) -> Recursion | None:
    starts = [x for x in lines if not any(index in symbols_in(y) for y in sequences(x.slack))]
    rules = [x._replace(slack=put(x.slack, index, STEP)) for x in lines if x not in starts]
    links = [line for line in rules if _is_link(line)]
    if not (rules := [line for line in rules if line not in links]):
        return None
    rule, *others = sorted(rules, key=lambda line: -len(sequences(line.slack)))
    limited_apart = {x.func for line in (*starts, *others) for x in sequences(line.slack)}
    if (linked := _with_links_met(rule, links, named | limited_apart)) is None:
        return None
    rule = linked
    terms = sequences(rule.slack)
    own = [x for x in terms if any(y.func == x.func and y != x for y in terms)] or [*terms]
    late = {x: put(x.args[0], STEP, _LATE).doit() for x in own}
    latest = max((x for x in own if late[x].is_Rational), key=late.__getitem__, default=None)
    if latest is None or len({x.func for x in own}) > 1:
        return None
    shift, multiple = latest.args[0].as_independent(STEP, as_Add=True)
    if (multiple / STEP).has(STEP):
        return None
    sequence, cap, falling, instead = latest.func, None, set(), {}
    for line in others:
        (func, *rest) = {x.func for x in sequences(line.slack)}
        limit, side = limit_in(line, func(STEP))
        if not rest and func != sequence and _is_falling(line):
            falling.add(func)
        elif limit is None or func in instead:
            return None
        elif func == sequence and side > 0 and cap is None:
            cap = limit
        elif func in named or side != (-1 if func == sequence else 1):
            return None
        else:
            # A bounded term that is added stands at its limit. The sequence counts from its floor.
            instead[func] = limit + (sequence(STEP) if func == sequence else 0)
    if cap is not None and sequence in instead:
        return None

    def rewritten(line: Line) -> Line:
        for func, value in instead.items():
            line = _with_term(line, func(STEP), value)
        return line

    limited = {x: rewritten(line) for line in starts for x in sequences(line.slack)}
    if len(limited) != len(starts) or any(x.func != sequence for x in limited):
        return None
    slack = put(rewritten(rule).slack, STEP, (STEP + 1 - shift) * STEP / multiple)
    return Recursion(
        sequence, rule._replace(slack=slack), shift, limited, cap, falling, bool(links)
    )


def _is_link(line: Line) -> bool:
    """Whether it compares several sequences at one index."""
    terms = sequences(line.slack)
    shift, *others = {x.args[0] - STEP for x in terms}
    return len(terms) > 1 and not others and bool(shift.is_Integer)


def _with_links_met(rule: Line, links: Sequence[Line], kept: set[type]) -> Line | None:
    """Each link sets one sequence that is not kept, to a value that is plainly not negative."""
    if not links:
        return rule
    in_rule = [x.func for x in sequences(rule.slack)]
    kept = kept | {func for func in in_rule if in_rule.count(func) > 1}
    link, *others = links
    terms = terms_in(link.slack, sequences)
    for key, own in terms.items():
        term, power = key.as_base_exp()
        parts = {x: -c / own for x, c in terms.items() if x != key}
        is_free = isinstance(term, AppliedUndef) and term.func not in kept and power.is_positive
        if is_free and all(_is_addend(x * c, term) for x, c in parts.items()):
            value = sp.Add(*(x * c for x, c in parts.items())) ** (1 / power)
            rule, *others = (_with_term(line, term, value) for line in (rule, *others))
            return _with_links_met(rule, others, kept)
    return None


def _is_addend(part: sp.Expr, term: AppliedUndef) -> bool:
    positive = {x: sp.Dummy(positive=True) for x in sequences(part)}
    return term not in positive and bool(changed(part, positive.get).is_nonnegative)


def _with_term(line: Line, term: AppliedUndef, value: sp.Expr) -> Line:
    """With the value in place of the term, at every index."""

    def new(x: sp.Basic) -> sp.Basic | None:
        return put(value, STEP, STEP + x.args[0] - term.args[0]) if x.func == term.func else None

    return line._replace(slack=changed(line.slack, new))


def limit_in(line: Line, term: sp.Expr) -> tuple[sp.Expr | None, int]:
    """The limit that it sets for the term, and 1 if that is an upper one."""
    terms = terms_in(line.slack, sequences)
    rest = terms.pop(sp.S.One, sp.S.Zero)
    if len(terms) == 1:
        ((key, coefficient),) = terms.items()
        base, power = key.as_base_exp()
        is_plain = base == term and power.is_positive
        if is_plain and (coefficient.is_positive or coefficient.is_negative):
            return (-rest / coefficient) ** (1 / power), 1 if coefficient.is_negative else -1
    return None, 0


def _is_falling(line: Line) -> bool:
    terms = [*sequences(line.slack)]
    pairs = (terms, terms[::-1]) if len(terms) == 2 else ()
    return any(line.slack == x - y and y.args[0] - x.args[0] == 1 for x, y in pairs)


def changed(tree: sp.Basic, change: Callable[[sp.Basic], sp.Basic | None]) -> sp.Basic:
    """Arithmetic is evaluated on the way up. A min, a max or a comparison is not."""
    if (new := change(tree)) is not None:
        return new
    args = tuple(changed(arg, change) for arg in tree.args)
    if args == tree.args:
        return tree
    is_evaluated = tree.func in (sp.Add, sp.Mul, sp.Pow) or isinstance(tree, AppliedUndef)
    return tree.func(*args) if is_evaluated else node(tree.func, args)


def put(tree: sp.Basic, old: sp.Basic, new: sp.Basic) -> sp.Basic:
    return tree if old == new else changed(tree, lambda part: new if part == old else None)


def sequences(tree: sp.Basic) -> set[AppliedUndef]:
    """The terms of sequences that stand in it."""
    return {part for part in parts_of(tree) if isinstance(part, AppliedUndef)}


def terms_in(tree: sp.Expr, holds_unknown: Callable[[sp.Basic], object]) -> Terms:
    found: Terms = defaultdict(lambda: sp.S.Zero)
    if not holds_unknown(tree):
        found[sp.S.One] = tree
    elif tree.is_Add:
        for arg in tree.args:
            for key, coefficient in terms_in(arg, holds_unknown).items():
                found[key] += coefficient
    elif tree.is_Mul:
        first, rest = (terms_in(half, holds_unknown) for half in tree.as_two_terms())
        for x, y in ((x, y) for x in first for y in rest):
            found[x * y] += first[x] * rest[y]
    else:
        found[tree] = sp.S.One
    return found
