"""`e` is an ordinary name, but whoever writes `e^(-n)` or `log(e*n/k)` means Euler's number."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

import sympy as sp

from symrates.problem.messages import KeyedError
from symrates.problem.model import Claim, Formula, Problem
from symrates.problem.nodes import node, parts_of, symbols_in
from symrates.problem.operators import Index
from symrates.problem.plain import plain

_E = sp.Symbol("e", positive=True)
_OFFSETS = (_E - 1, _E - 2, _E**2 - 1, 1 - 1 / _E)


def with_euler(problem: Problem) -> Problem:
    """Define e, if it has no role and its places leave no doubt.

    That is if it stands only in claims and as no epsilon would; or only as in `log(e*n/k)`,
    `log(e + x)` or `(k/e)^k`; or as in `e - 1` or `1 - 1/e`, with nothing assumed of it.
    """
    if "e" not in problem.symbols:
        return problem
    roles = (problem.tune, problem.keep, problem.declared_constant, problem.define)
    holders = [(key, f.written) for key, f in problem.formulas() if f.written.has(_E)]
    trees = [tree for key, tree in holders if key[0] != "claim"]
    is_free = not any(key[0] == "assume" or "when" in key for key, _ in holders)
    parts = [x for tree in trees for x in parts_of(tree)]
    is_a_number = is_free and any(map(_is_offset, parts)) and not any(map(_counts, parts))
    claims = [] if trees else [tree for _, tree in holders]
    is_a_factor = bool(claims) and is_free and not any(map(_may_be_small, claims))
    is_plain = is_a_number or is_a_factor or all(map(_only_pads, trees or claims))
    if _E in {problem.scale_symbol, problem.target}.union(*roles) or not (holders and is_plain):
        return problem
    value = node(sp.exp, [sp.S.One])
    define = {**problem.define, _E: Formula(value, value)}
    note = ["e is taken for Euler's number."] * (is_a_number or is_a_factor)
    return replace(problem, define=define, notes=(*problem.notes, *note))


def _may_be_small(tree: sp.Basic) -> bool:
    """Whether e stands as an epsilon does, in `n^(e - 1)` or `1 + e`."""
    parts = parts_of(tree)
    padded = {x.args[0] for x in parts if isinstance(x, sp.log)}
    sums = (x for x in parts if x.is_Add and x not in padded and not _is_offset(x))
    is_added = any(symbols_in(term) == {_E} for x in sums for term in x.args)
    return is_added or any(x.is_Pow and x.exp.has(_E) for x in parts)


def _counts(tree: sp.Basic) -> bool:
    """Whether e is in the exponent of a symbol, as the edges are in `n^((v - 2)/(e - 1))`."""
    return bool(tree.is_Pow and tree.exp.has(_E) and symbols_in(tree.base) - {_E})


def _is_offset(tree: sp.Basic) -> bool:
    """Whether it is e - 1, e - 2 or 1 - 1/e. In 1 - e and 1 + e, the letter may be an epsilon."""
    return bool(tree.is_Add and symbols_in(tree) == {_E}) and tree.doit() in _OFFSETS


def _only_pads(tree: sp.Basic) -> bool:
    members = tree.args
    if isinstance(tree, sp.log) and (tree.args[0].is_Add or tree.args[0].is_Mul):
        members = tuple(member for member in tree.args[0].args if member != _E)
    elif tree.is_Pow and tree.base.is_Mul and tree.base.free_symbols & tree.exp.free_symbols:
        members = (tree.exp, *(x for x in tree.base.args if x not in (_E, 1 / _E)))
    return tree != _E and all(map(_only_pads, members))


def check_euler(problem: Problem, varying: set[sp.Symbol], known: set[sp.Symbol]) -> None:
    """Whoever writes e^(-n*h) means exp, not an unknown constant e that may be less than 1."""
    for key, formula in problem.formulas():
        if _E in known or _E not in problem.evaluator.outline(formula.written).symbols:
            continue
        for power in formula.written.atoms(sp.Pow):
            inside = problem.evaluator.outline(power.exp).symbols if power.base == _E else ()
            if any(x in varying or isinstance(x, Index) or problem.keeps_all for x in inside):
                raise KeyedError(
                    key,
                    f'e is an ordinary name: write exp({plain(power.exp)}), or define e = "exp(1)"',
                )


def may_be_euler(problem: Problem, claim: Claim, values: Collection[sp.Symbol]) -> bool:
    """Whether a counterexample moves an e with no role, which the claim takes for a number."""
    declared = (*problem.declared_constant, *(() if problem.keeps_all else problem.keep))
    naming = (*problem.assume, claim.when, *claim.statements.values())
    return _E in values and _E not in declared and not any(f.value.has(_E) for f in naming)
