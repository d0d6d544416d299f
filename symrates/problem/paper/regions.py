"""Where the claims of a problem are judged, given the facts that stand beside its displays."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

import sympy as sp

from symrates.errors import InputError
from symrates.problem.build import assemble
from symrates.problem.latex.scope import Scope
from symrates.problem.latex.text import symbols_in
from symrates.problem.messages import shown
from symrates.problem.model import LITERAL, Caveat, Problem
from symrates.problem.nodes import conjuncts
from symrates.problem.paper.facts import Fact
from symrates.problem.paper.stated import Stated
from symrates.problem.plain import plain
from symrates.problem.points import holds_eventually


class Regions:
    """`stated` holds the entries without their claims."""

    def __init__(self, stated: Mapping[str, Any], scope: Scope) -> None:
        self.stated, self.scope = dict(stated), scope
        self.problem = assemble(stated)
        index = {self.problem.index} - self.problem.symbols_in(self.problem.bound)
        #: The facts that have become the `when` of a claim, as typed.
        self.used: set[str] = set()
        self._symbols = set(self.problem.symbols) - set(map(str, index))

    def assume(self, facts: Iterable[Fact]) -> list[Fact]:
        """Add the simple facts to `assume`, and return the others."""
        others, assumed = [], []
        for fact in facts:
            value = self._value(fact) if fact.start is None else None
            if value is None or not self._is_simple(fact, value):
                others.append(fact)
            elif conditions := self._conditions(fact, value, is_literal=True):
                assumed += conditions
                self.scope.note(f"The remark {shown(fact.typed)} is assumed.")
        if assumed:
            self.stated["assume"] = [*self.stated["assume"], *dict.fromkeys(assumed)]
            self.problem = assemble(self.stated)
        return others

    def _conditions(self, fact: Fact, value: sp.Basic, is_literal: bool) -> list[str]:
        """The parts of a readable fact that say something new."""
        parts = [*conjuncts(value)]
        # As a `when`, n >= d would keep d, which a rate in n takes for a constant.
        needed = [x for x in parts if is_literal or not _holds_in_the_limit(x, self.problem)]
        needed = [x for x in needed if not _is_known(x, self.problem)]
        is_whole = needed == parts and not re.search(r"\b0 <=|>= 0(?![.\d])", str(fact.text))
        return [fact.text or ""] if is_whole else [plain(x) for x in needed]

    def hide(self, name: str) -> None:
        """Let the constant of a rate depend on a symbol that would be kept."""
        self.stated["constant"] = [*self.stated["constant"], name]
        self.problem = assemble(self.stated)

    def _is_simple(self, fact: Fact, value: sp.Basic) -> bool:
        """Any other could cost `derive` its answer, which holds without it too."""
        is_plain = not re.search(r"\w\(|(?<![<>])=|\bor\b", fact.text or "")
        return is_plain and self.problem.scale_symbol not in value.free_symbols

    def _value(self, fact: Fact) -> sp.Basic | None:
        if fact.text is None or not symbols_in(fact.text) - {"and", "or"} <= self._symbols:
            return None
        with suppress(InputError):
            (claim,) = assemble(
                {**self.stated, "claims": [{"rate": "1", "when": fact.text}]}
            ).claims
            return claim.when.value if claim.when.value.free_symbols else None
        return None

    def narrowed(self, claim: Stated, facts: Iterable[Fact]) -> Stated:
        whens, caveats = list[Any](), list[Caveat]()
        is_literal = not claim.keys().isdisjoint(LITERAL)
        for fact in facts:
            if (value := self._value(fact)) is None:
                caveats += self._unread(fact)
            elif conditions := self._conditions(fact, value, is_literal):
                whens += conditions
                self.used.add(fact.typed)
        if whens:
            whens = [*dict.fromkeys([claim["when"], *whens] if "when" in claim else whens)]
            when = " and ".join(f"({x})" for x in whens) if whens[1:] else whens[0]
            claim = claim.changed(when=when)
        return claim.changed(*caveats)

    def _unread(self, fact: Fact) -> list[Caveat]:
        """A counterexample may lie where the author asserts nothing."""
        is_own = bool(fact.holds) and fact.holds <= self._symbols
        if not (is_own or fact.subjects & self._symbols or (fact.is_limit and not fact.holds)):
            return []
        text = f'but the display says "{shown(fact.typed)}", which these values may not meet'
        if self._is_met_in_the_limit(fact):
            return [Caveat(text, ("false",), LITERAL, unless="lasting")]
        return [Caveat(text, ("false",))]

    def _is_met_in_the_limit(self, fact: Fact) -> bool:
        scale = self.scope.scale
        if fact.is_limit:
            return bool(scale) and fact.holds <= {scale}
        is_kept = any(x.name in fact.holds for x in self.problem.keep)
        return fact.large == str(self.problem.scale) and not is_kept


def _limit(condition: sp.Basic) -> tuple[sp.Symbol, int, sp.Expr] | None:
    """x, 1 and c for x > c; x, -1 and c for x < c."""
    sign = {">": 1, ">=": 1, "<": -1, "<=": -1}.get(getattr(condition, "rel_op", ""))
    for turn in (1, -1) if sign else ():
        symbol, number = condition.args[::turn]
        if sign and symbol.is_Symbol and number.is_number:
            return symbol, sign * turn, number
    return None


def _is_known(condition: sp.Basic, problem: Problem) -> bool:
    """Whether the problem has this limit, its end aside, or the user has given a narrower one."""
    if (limit := _limit(condition)) is None:
        return False
    symbol, sign, number = limit
    is_closed = "=" in condition.rel_op
    for formula in problem.assume:
        for part in conjuncts(formula.value):
            if (own := _limit(part)) and own[:2] == (symbol, sign):
                is_narrower = sign * (own[2] - number) > 0 and formula not in problem.implied
                if is_narrower or (own[2] == number and (is_closed or "=" not in part.rel_op)):
                    return True
    return bool(symbol.is_positive) and (sign, number) == (1, 0)


def _holds_in_the_limit(condition: sp.Basic, problem: Problem) -> bool:
    """Whether it only asks for a scale that is large beside some constants."""
    scale, symbols = problem.scale_symbol, condition.free_symbols
    relation = getattr(condition, "rel_op", "=")[0]
    if scale not in symbols or relation not in "<>":
        return False
    if not symbols.isdisjoint({*problem.keep, *problem.parameters}):
        return False
    return holds_eventually(problem, condition)
