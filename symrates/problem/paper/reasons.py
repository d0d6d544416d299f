r"""Whether the reason for a step limits the tuning, or holds whatever the tuning is.

\text{(since $\eta L \le 1$)}                        limits it
\text{(since $\|x_{t+1} - x_t\| \le \eta G$)}        is a finding
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import pairwise

import sympy as sp

from symrates.errors import InputError
from symrates.problem.evaluate import value_of
from symrates.problem.latex.calls import is_lone_name
from symrates.problem.latex.layout import BARS, Node, Row, split, texts
from symrates.problem.latex.quantities import names_held
from symrates.problem.latex.scope import Scope
from symrates.problem.latex.signs import LINKS, RANGED, RELATIONS
from symrates.problem.latex.source import Refusal
from symrates.problem.latex.symbols import held, name_of
from symrates.problem.latex.translate import Reader
from symrates.problem.nodes import node, parts_of, rebuilt
from symrates.problem.operators import BigO
from symrates.problem.paper.lemmas import Lemma
from symrates.problem.paper.locating import Located
from symrates.problem.paper.statements import Statement
from symrates.problem.syntax import parse

#: An index, or a name that runs along one: j, p_t_i.
_RUNNING = re.compile(r"[ij]|.+_[aijkst](_.*)?")
#: How a constant that limits a step is read: L, 2*L_max, norm_A.
_CONSTANT = re.compile(r"(\d+\*)?(norm_)?[a-zA-Z]+(_(\d+|max|op))?")
#: The usual names of a confidence, an accuracy and a noise level. No lemma has them as a variable.
_FIXED = re.compile(r"(delta|epsilon|sigma)(_.+)?")
#: The usual names of a curvature, whose product with a step must be small.
_SMOOTHNESS = r"L(_(\d+|[fFgi]|max|bar))?|lambda_max(_of_[A-Z])?"
_CURVATURE = re.compile(rf"{_SMOOTHNESS}|beta|ell|norm_[A-Z](_(2|op|o_p))?")


def is_tuned(row: Row, scope: Scope) -> bool:
    return scope.holds_tuned(names_held(row, scope))


def is_about_one_symbol(statement: Statement, scope: Scope) -> bool:
    r"""Whether a tuned symbol alone is one of its sides, as in `\eta \le 1/L`."""
    sides, signs = split(statement.nodes, RELATIONS)
    return bool(signs) and any(_is_a_tuned_name(side, scope) for side in sides)


def _is_a_tuned_name(row: Row, scope: Scope) -> bool:
    name = str(name_of(row[0])) if is_lone_name(row) else ""
    return name in scope.tuned or name.rpartition("_")[0] in scope.tuned & scope.functions


def _stated(first: sp.Basic, link: str, second: sp.Basic) -> Iterator[Lemma]:
    """`exp(h) = 1 + O(h)` states that `abs(exp(h) - 1) <~ h`."""
    if link.startswith(">"):
        first, link, second = second, link.replace(">", "<"), first
    small, large = value_of(first), value_of(second)
    if link in ("=", "<", "<=") and any(isinstance(x, BigO) for x in parts_of(second)):
        main = value_of(_without_orders(second))
        excess = _size(small - main) if link == "=" else small - main
        yield Lemma(excess, _size(large - main), is_literal=False)
    elif link.startswith("<"):
        yield Lemma(small, large, is_literal=link != "<~")
    elif link == "~":
        small, large = _size(small), _size(large)
        yield from (Lemma(small, large, is_literal=False), Lemma(large, small, is_literal=False))


def _size(value: sp.Expr) -> sp.Expr:
    return node(sp.Max, [value, -value])


def _without_orders(tree: sp.Basic) -> sp.Basic:
    return sp.S.Zero if isinstance(tree, BigO) else rebuilt(tree, _without_orders)


class StepReason:
    """`symbols` are those of the bound."""

    def __init__(self, statement: Statement, located: Located, symbols: set[str], scope: Scope):
        self._statement, self._source, self._scope = statement, located.source, scope
        self._members = split(located.statement.nodes, RELATIONS)[0]
        self._symbols = scope.written_out(symbols)
        self._sides, signs = split(statement.nodes, RELATIONS)
        self._sign, self._subject = signs[0].text, self._sides[0]
        self._links = [LINKS.get(sign.text, "") for sign in signs]
        self._others = [node for side in self._sides[1:] for node in side]
        #: The symbols of its first side that the bound lacks.
        self._foreign = held(self._subject) - self._symbols

    def is_a_finding(self) -> bool:
        subject, scope = self._subject, self._scope
        if texts(subject) in (["i"], ["j"]) and not held(subject) & (self._symbols | scope.tuned):
            return True  # "for j > k" says which terms are meant
        if not self._statement.is_reason:
            return False
        if _is_a_tuned_name(subject, scope):  # but a schedule may be said to fall
            names = [x[0] for x in self._sides if _is_a_tuned_name(x, scope) and x[0].script("_")]
            stems = {str(name_of(x)).partition("_")[0] for x in names}
            return len(names) == len(self._sides) and len(stems) == 1 and stems <= scope.functions
        if self._capping_curvatures:
            return False
        if not is_tuned(subject, scope):
            return self._is_traded_for_the_tuning() or self._bounds_something_else()
        return self._is_tuned_only_in_name() or self._bounds_a_tuned_term()

    def may_be_a_finding(self) -> bool:
        r"""As `N \ge nh/2` is if N is a random count, and is not if N is given."""
        if not self._statement.is_reason or _is_a_tuned_name(self._subject, self._scope):
            return False
        if any(re.fullmatch(_SMOOTHNESS, x) for x in self._capping_curvatures):
            return False
        if is_tuned(self._subject, self._scope):
            return self._is_traded_for_the_tuning()
        return bool(self._foreign - self._scope.declared)

    def may_be_a_condition(self) -> bool:
        r"""As `K \le h` is if K is given, though the step trades K for the tuning."""
        is_plain = not (is_tuned(self._subject, self._scope) or self._bounds_something_else())
        return is_plain and self._is_traded_for_the_tuning()

    def range_as_a_lemma(self) -> sp.Basic | None:
        """Where it holds, if it is a lemma in the problem's symbols, for small values alone."""
        lemmas = self._lemmas if self._statement.is_reason and len(self._sides) == 2 else []
        own = (x for x in lemmas if self._is_a_lemma(x.small, x.large) and not self.strangers(x))
        return next((limit for x in own if (limit := x.range()) is not None), None)

    def failing_lemma(self) -> Lemma | None:
        """A lemma in it that some tuning may break."""
        for lemma in self._lemmas:
            if not (tuned := {x.name for x in lemma.small.free_symbols if self._moves(x)}):
                # Its x may stand for anything, if it reads as a Taylor bound.
                is_taylor = sp.Tuple(lemma.small, lemma.large).has(sp.Add, sp.exp)
                is_open = any(not _FIXED.fullmatch(x) for x in self.strangers(lemma))
                if is_taylor and is_open and lemma.range() is not None:
                    return lemma
            elif self._is_a_lemma(lemma.small, lemma.large) and (
                lemma.range() is not None
                or (self._is_an_inequality and lemma.may_fail(self._scope.scale, tuned))
            ):
                return lemma
        return None

    def strangers(self, lemma: Lemma) -> list[str]:
        """Its symbols that the bound lacks, and that have no role."""
        names = {x.name for x in lemma.small.free_symbols} - self._symbols
        return sorted(x for x in names if not self._scope.has_role(x))

    def moves_with_the_tuning(self, lemma: Lemma) -> bool:
        return self._moves(lemma.small)

    @property
    def _is_an_inequality(self) -> bool:
        r"""With `\asymp`, it may as well be the equation that chooses the tuning."""
        return any(link[:1] in ("<", ">") for link in self._links)

    @cached_property
    def _lemmas(self) -> list[Lemma]:
        """What its links state, where both sides are in the same symbols."""
        trees = map(self._tree, self._sides)
        found: list[Lemma] = []
        for link, (first, second) in zip(self._links, pairwise(trees), strict=False):
            with suppress(InputError):
                found += _stated(first, link, second)
        return [x for x in found if x.small.free_symbols == x.large.free_symbols != set()]

    @cached_property
    def _small_and_large(self) -> tuple[sp.Expr, sp.Expr]:
        """The sides of a single inequality in which constants count, or else nan."""
        if len(self._sides) != 2 or self._sign not in ("<", r"\le", ">", r"\ge"):
            return sp.nan, sp.nan
        first, second = map(self._value, self._sides)
        return (first, second) if self._sign in ("<", r"\le") else (second, first)

    @cached_property
    def _capping_curvatures(self) -> set[str]:
        r"""L in `L + \mu \le 2/h` and `\tau \le 1/(hL)`. A limit such as 1/(nh) bounds a term."""
        small, large = self._small_and_large
        above, below = sp.fraction(small / large)
        if self._moves(below) or not self._moves(above) or above.has(sp.exp, sp.log):
            return set()
        names = {x.name for x in above.free_symbols} - self._scope.tuned
        curvatures = {*filter(_CURVATURE.fullmatch, names)}
        others = names - curvatures
        if self._scope.scale in others or any(map(self._is_a_quantity, others)):
            return set()
        # Other letters than L also name errors, which a term of the bound may limit.
        is_alone = below.is_number and not others & self._symbols
        return {x for x in curvatures if is_alone or re.fullmatch(_SMOOTHNESS, x)}

    def _is_traded_for_the_tuning(self) -> bool:
        r"""As b is in `b^2 + 1/(nh) \le h^2 + 1/(nh)`, since `b \le h`.

        A symbol that has a role, or returns in the author's result, is a constant of the problem.
        """
        scope, members = self._scope, self._members
        bound = max((i for i, x in enumerate(members) if is_tuned(x, scope)), default=0)
        lasting = scope.declared.union(*map(held, members[bound:]))
        if self._foreign & lasting or not held(self._others):
            return False
        earlier = [x for i, x in enumerate(members[:bound]) if i or is_tuned(x, scope)]
        terms = (term for member in earlier for term in split(member, ("+", "-"))[0])
        holders = [term for term in terms if self._foreign & held(term)]
        return bool(holders) and not any(is_tuned(term, scope) for term in holders)

    def _is_a_lemma(self, term: sp.Expr, limit: sp.Expr) -> bool:
        """Such as 1 - x <= exp(-x)."""
        functions = sp.Tuple(term, limit).atoms(sp.exp, sp.log)
        return term.free_symbols == limit.free_symbols and any(map(self._moves, functions))

    def _bounds_something_else(self) -> bool:
        if not self._foreign:
            return False
        if any(map(_RUNNING.fullmatch, self._foreign)) or self._sign in (r"\succeq", r"\preceq"):
            return True
        limit = self._value(self._others)
        is_a_reciprocal = held(self._others) <= self._scope.tuned and self._moves(sp.denom(limit))
        if is_a_reciprocal and _CONSTANT.fullmatch(str(self._value(self._subject))):
            return False  # ||A|| <= 1/h
        is_an_upper_limit = self._sign in ("<", r"\le")
        return (
            any(x.text in BARS or x.words for x in self._subject)
            or self._has_a_quantity(self._subject)
            or (is_an_upper_limit and not is_about_one_symbol(self._statement, self._scope))
        )

    def _is_tuned_only_in_name(self) -> bool:
        r"""As `\lambda_k`, `\|f - f_h\|` and `\sum_{j > k}` are."""
        first, *rest = self._subject
        if first.text in BARS and not rest:
            return not any(_is_a_tuned_name([x], self._scope) for x in first.inside or [])
        if first.text in RANGED:
            return not is_tuned(rest, self._scope)
        return is_lone_name(self._subject) and name_of(first) not in self._scope.defined

    def _bounds_a_tuned_term(self) -> bool:
        host, others = self._statement.host, self._others
        if self._sign in (r"\in", r"\subset", r"\subseteq"):
            return not any(map(Node.is_bracket, others[:1]))
        term = self._value(self._subject)
        if texts(others) == ["0"] and term.is_Mul:
            # The tuning can decide the sign of a product only through a difference.
            return not any(x.as_base_exp()[0].is_Add and self._moves(x) for x in term.args)
        limit = self._value(others)
        if self._is_a_lemma(term, limit):
            return True
        if self._moves(limit) and not self._moves(sp.factor_terms(term / limit)):
            return True  # the tuning cancels
        is_under_a_brace = host is not None and host.text not in RELATIONS
        is_a_comparison = is_under_a_brace or is_tuned(others, self._scope)
        return is_a_comparison and self._has_a_quantity(self._subject)

    def _value(self, row: Row) -> sp.Expr:
        """nan if it cannot be read."""
        with suppress(InputError):
            return value_of(self._tree(row))
        return sp.nan

    def _tree(self, row: Row) -> sp.Basic:
        with suppress(Refusal, InputError), self._scope.trial():
            return parse(Reader(self._source, self._scope, row).expression(row, 0).text)
        return sp.nan

    def _moves(self, value: sp.Expr) -> bool:
        return self._scope.holds_tuned({x.name for x in value.free_symbols})

    def _has_a_quantity(self, row: Row) -> bool:
        """Whether it holds a norm, an expectation or a call that the bound lacks."""
        names = {x.name for x in self._value(row).free_symbols} - self._symbols
        return any(map(self._is_a_quantity, names))

    def _is_a_quantity(self, name: str) -> bool:
        return name in self._scope.named and self._scope.named[name].is_quantity
