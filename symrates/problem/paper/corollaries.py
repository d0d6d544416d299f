r"""A claim `\eqref{LABEL}` is about the lemma's left side only if the two displays share it."""

from __future__ import annotations

import re

import sympy as sp

from symrates.errors import InputError
from symrates.problem.evaluate import value_of
from symrates.problem.latex.scope import Scope
from symrates.problem.latex.text import symbols_in
from symrates.problem.messages import shown
from symrates.problem.model import Caveat, Problem
from symrates.problem.nodes import looks_negative
from symrates.problem.paper.members import LatexMember, Member, standard_form
from symrates.problem.syntax import parse

_SUBSCRIPTS = re.compile(r"_(\{[^{}]*\}|\\[a-zA-Z]+|\w)")
_POWERS = re.compile(r"\^\{[\d/.]+\}|\^\d|\\sqrt|[][(){}]")


def left_sides(
    lemma: Member, corollary: Member, eq: str, problem: Problem, scope: Scope
) -> list[Caveat]:
    """Refuses if one is a power or a multiple of the other, or has a term moved across."""
    if not (isinstance(lemma, LatexMember) and isinstance(corollary, LatexMember)):
        return []
    first, second = standard_form(lemma), standard_form(corollary)
    if first == second:
        return []
    is_moved = first.startswith(f"{second}-") or second.startswith(f"{first}-")
    is_other = is_moved or _differ_in_powers(first, second)
    if is_other or _is_rescaled(lemma, corollary, problem, scope):
        raise InputError(
            f"{shown(eq)} bounds {shown(corollary.typed)}, and the bound is on "
            f"{shown(lemma.typed)}; convert the claim, as in "
            rf"'$\eqref{{{shown(eq)}}}^2$' or '$T \cdot \eqref{{{shown(eq)}}}$'"
        )
    return [
        Caveat(f"a bound on {shown(lemma.typed)} is taken to hold for {shown(corollary.typed)}")
    ]


def _differ_in_powers(first: str, second: str) -> bool:
    r"""`\mathbb E\|x\|^2` and `\mathbb E\|x\|` are two names."""
    powers = [[x for x in _POWERS.findall(side) if len(x) > 1] for side in (first, second)]
    bare = {_POWERS.sub("", _SUBSCRIPTS.sub("", side)) for side in (first, second)}
    return len(bare) == 1 and powers[0] != powers[1]


def _is_rescaled(lemma: Member, corollary: Member, problem: Problem, scope: Scope) -> bool:
    try:
        with scope.trial():
            texts = lemma.read(), corollary.read()
        first, second = (value_of(parse(text)) for text in texts)
    except InputError:
        return False
    shared = symbols_in(texts[0]) & symbols_in(texts[1]) - problem.symbols.keys()
    ours, theirs = ({*sp.Add.make_args(side)} for side in (first, second))
    is_a_part = theirs <= ours and not any(map(looks_negative, ours - theirs))
    return bool(shared) and not is_a_part
