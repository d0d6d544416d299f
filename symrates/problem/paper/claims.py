"""The members after the bound, as claims. One that cannot be judged never stops the problem."""

from __future__ import annotations

from typing import Any

from symrates.errors import InputError
from symrates.problem.build import assemble
from symrates.problem.latex.scope import Scope
from symrates.problem.messages import KeyedError, shown
from symrates.problem.model import Problem
from symrates.problem.paper.bounds import Bound
from symrates.problem.paper.chains import claim_of

_MAX_CLAIMS = 10


def with_later_members(
    entries: dict[str, Any], bound: Bound | None, scope: Scope
) -> dict[str, Any]:
    if bound is None or not bound.later:
        return entries
    stated = {key: entry for key, entry in entries.items() if key not in ("claims", "latex")}
    problem = assemble(stated)
    claims, unjudged = [], []
    for i, later in enumerate(bound.later):
        try:
            if i >= _MAX_CLAIMS:
                raise InputError(f"only {_MAX_CLAIMS} members are")
            claim = claim_of(later, bound.text, set(problem.symbols), scope)
            _check_uniform(assemble({**stated, "claims": [claim]}))
        except InputError as error:
            cause = error.cause if isinstance(error, KeyedError) else str(error)
            reason = cause.partition("\n")[0].rstrip(".?")
            typed = shown(later.member.typed)
            unjudged.append(f"Member {later.number}, {typed}, is not judged: {reason}.")
            scope.note(unjudged[-1])
            continue
        claims.append(claim)
        how = "with its constants" if "at_most" in claim else "up to a constant"
        number = len(entries["claims"]) + len(claims)
        scope.note(f"Member {later.number} is claim {number}, which `check` judges {how}.")
    return entries | {"claims": [*entries["claims"], *claims], "unjudged": unjudged}


def _check_uniform(problem: Problem) -> None:
    r"""An author's `O(\sqrt T)` treats the other symbols as constants, but here all are kept."""
    rate = problem.claims[0].rate
    if rate is None or not problem.keeps_all:
        return
    kept = problem.symbols_in(problem.bound).intersection(problem.keep)
    if left_out := kept - problem.symbols_in(rate):
        names = ", ".join(sorted(symbol.name for symbol in left_out))
        raise InputError(f"its constant may depend on {names}; name the --scale to have it judged")
