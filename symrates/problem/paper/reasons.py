r"""Whether the reason for a step limits the tuning, or holds whatever the tuning is.

\text{(since $\eta L \le 1$)}                        limits it
\text{(since $\|x_{t+1} - x_t\| \le \eta G$)}        is a finding
"""

from __future__ import annotations

import re
from contextlib import suppress

import sympy as sp

from symrates.errors import InputError
from symrates.problem.evaluate import value_of
from symrates.problem.latex.calls import is_lone_name
from symrates.problem.latex.layout import BARS, Node, Row, split, texts
from symrates.problem.latex.quantities import names_held
from symrates.problem.latex.scope import Scope
from symrates.problem.latex.signs import INEQUALITIES, LINKS, RANGED, RELATIONS
from symrates.problem.latex.source import Refusal
from symrates.problem.latex.symbols import held, name_of
from symrates.problem.latex.translate import Reader
from symrates.problem.paper.lemmas import range_of_lemma
from symrates.problem.paper.locating import Located
from symrates.problem.paper.statements import Statement
from symrates.problem.syntax import parse

#: An index, or a name that runs along one: j, p_t_i.
_RUNNING = re.compile(r"[ij]|.+_[aijkst](_.*)?")
#: How a constant that limits a step is read: L, 2*L_max, norm_A.
_CONSTANT = re.compile(r"(\d+\*)?(norm_)?[a-zA-Z]+(_(\d+|max|op))?")
#: The usual names of a curvature, whose product with a step must be small.
_CURVATURE = re.compile(r"L(_.*)?|beta|ell|(lambda|sigma)_max.*|norm_[A-Z](_(?![ijkst]\b).*)?")


def is_tuned(row: Row, scope: Scope) -> bool:
    return scope.holds_tuned(names_held(row, scope))


def is_about_one_symbol(statement: Statement, scope: Scope) -> bool:
    r"""Whether a tuned symbol alone is one of its sides, as in `\eta \le 1/L`."""
    sides, signs = split(statement.nodes, RELATIONS)
    return bool(signs) and any(_is_a_tuned_name(side, scope) for side in sides)


def _is_a_tuned_name(row: Row, scope: Scope) -> bool:
    name = str(name_of(row[0])) if is_lone_name(row) else ""
    return name in scope.tuned or name.rpartition("_")[0] in scope.tuned & scope.functions


class StepReason:
    """`symbols` are those of the bound."""

    def __init__(self, statement: Statement, located: Located, symbols: set[str], scope: Scope):
        self._statement, self._source, self._scope = statement, located.source, scope
        self._members = split(located.statement.nodes, RELATIONS)[0]
        self._symbols = scope.written_out(symbols)
        self._sides, signs = split(statement.nodes, RELATIONS)
        self._sign, self._subject = signs[0].text, self._sides[0]
        self._others = [node for side in self._sides[1:] for node in side]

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
        if self._caps_a_step():
            return False
        if self._is_traded_for_the_tuning():
            return True
        if not is_tuned(subject, scope):
            return self._bounds_something_else()
        return self._is_tuned_only_in_name() or self._bounds_a_tuned_term()

    def may_be_a_finding(self) -> bool:
        r"""As `N \ge nh/2` is if N is a random count, and is not if N is given."""
        subject = self._subject
        is_about_another = held(subject) - self._symbols and not is_tuned(subject, self._scope)
        return bool(self._statement.is_reason and is_about_another and not self._caps_a_step())

    def may_be_a_condition(self) -> bool:
        r"""As `G \le 1/h` is if G is given, though the step trades G for the tuning."""
        return self._is_traded_for_the_tuning() and self._is_an_upper_limit()

    def range_as_a_lemma(self) -> sp.Basic | None:
        """Where it holds, if it is a lemma on exp or log of the bound's symbols that can fail."""
        small, large = self._small_and_large()
        is_own = {x.name for x in small.free_symbols} <= self._symbols
        is_lemma = self._statement.is_reason and is_own and self._is_a_lemma(small, large)
        return range_of_lemma(small, large) if is_lemma else None

    def _small_and_large(self) -> tuple[sp.Expr, sp.Expr]:
        """The sides of a single inequality, or else nan."""
        if len(self._sides) != 2 or self._sign not in INEQUALITIES:
            return sp.nan, sp.nan
        first, second = map(self._value, self._sides)
        return (first, second) if LINKS[self._sign][0] == "<" else (second, first)

    def _caps_a_step(self) -> bool:
        r"""As `L + \mu \le 2/h` and `\tau \le 1/(hL)` do."""
        above, _ = self._fraction()
        names = {x.name for x in above.free_symbols}
        curvatures = {*filter(_CURVATURE.fullmatch, names)} - self._scope.tuned
        others = (self._scope.named.get(x) for x in names - curvatures)
        is_plain = not any(x and x.is_quantity for x in others) and not above.has(sp.exp, sp.log)
        return bool(curvatures) and is_plain and self._is_an_upper_limit()

    def _fraction(self) -> tuple[sp.Expr, sp.Expr]:
        """The one that it holds below 1."""
        small, large = self._small_and_large()
        return sp.fraction(small / large)

    def _is_an_upper_limit(self) -> bool:
        above, below = self._fraction()
        return self._moves(above) and not self._moves(below)

    def _is_traded_for_the_tuning(self) -> bool:
        r"""As b is in `b^2 + 1/(nh) \le h^2 + 1/(nh)`, since `b \le h`."""
        if not held(self._others):
            return False  # h*G <= 1
        scope, foreign = self._scope, held(self._subject) - self._symbols
        members = [x for i, x in enumerate(self._members) if i or is_tuned(x, scope)]
        terms = (term for member in members for term in split(member, ("+", "-"))[0])
        holders = [term for term in terms if foreign & held(term)]
        return bool(holders) and not any(is_tuned(term, scope) for term in holders)

    def _is_a_lemma(self, term: sp.Expr, limit: sp.Expr) -> bool:
        """Such as 1 - x <= exp(-x)."""
        functions = sp.Tuple(term, limit).atoms(sp.exp, sp.log)
        return term.free_symbols == limit.free_symbols and any(map(self._moves, functions))

    def _bounds_something_else(self) -> bool:
        foreign = held(self._subject) - self._symbols
        if not foreign:
            return False
        if any(map(_RUNNING.fullmatch, foreign)) or self._sign in (r"\succeq", r"\preceq"):
            return True
        limit = self._value(self._others)
        is_a_reciprocal = held(self._others) <= self._scope.tuned and self._moves(sp.denom(limit))
        if is_a_reciprocal and _CONSTANT.fullmatch(str(self._value(self._subject))):
            return False  # ||A|| <= 1/h
        is_from_above = self._sign in ("<", r"\le")
        return (
            any(x.text in BARS or x.words for x in self._subject)
            or self._has_a_quantity(self._subject)
            or (is_from_above and not is_about_one_symbol(self._statement, self._scope))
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
        with suppress(Refusal, InputError), self._scope.trial():
            return value_of(parse(Reader(self._source, self._scope, row).expression(row, 0).text))
        return sp.nan

    def _moves(self, value: sp.Expr) -> bool:
        return self._scope.holds_tuned({x.name for x in value.free_symbols})

    def _has_a_quantity(self, row: Row) -> bool:
        """Whether it holds a norm, an expectation or a call that the bound lacks."""
        names = {x.name for x in self._value(row).free_symbols} - self._symbols
        return any(self._scope.named[x].is_quantity for x in names if x in self._scope.named)
