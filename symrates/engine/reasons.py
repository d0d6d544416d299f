"""What to tell the user where a proof was not found."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice

import sympy as sp

from symrates.engine.context import Context
from symrates.engine.proposing.proposer import Proposer
from symrates.growth.exponents import NEGATIVE, NULL, POSITIVE
from symrates.growth.rows import rows_of
from symrates.growth.terms import is_difference, sides
from symrates.kernel.branch import Branch
from symrates.problem.operators import UpToConstant
from symrates.prose import Reason, Words, chain, listed, words

TOO_LATE = "the tuning reaches the rate, but the time ran out before it was proved to be the best"
_SIGNS = {POSITIVE: ">", NULL: "=", NEGATIVE: "<", POSITIVE | NULL: ">=", NEGATIVE | NULL: "<="}


def may_not_be_positive(context: Context, stuck: Branch) -> str:
    signs = [
        chain(context.expression(*plus), _SIGNS.get(h.signs, "!="), context.expression(*minus))
        for h in stuck.hypotheses
        for plus, minus in [sides(h.terms)]
    ]
    return Reason.of(
        "the bound may be 0 or negative{}, as far as assume and require show; "
        "add a condition that rules this out",
        words(" where {}", listed(signs)) if signs else (),
    )


def not_optimal(context: Context, stuck: Branch, proposer: Proposer) -> str:
    cause = str(proposer.obstacle or "") or _causes(context, [stuck], proposer)
    text = "the tuning reaches the rate, but no proof was found that none does better"
    return Reason.of("{}: {}", text, cause) if cause else text


def no_tuning(context: Context, proposer: Proposer) -> str:
    if not (context.problem.tune or context.problem.schedules):
        return "no closed form was proved to have the order of the bound"
    if cause := _causes(context, proposer.pieces, proposer):
        return Reason.of("no tuning was proved to reach a rate: {}", cause)
    return "no tuning was proved to reach a rate, nor that none is feasible"


def _causes(context: Context, branches: Sequence[Branch], proposer: Proposer) -> Words:
    variables = [v for b in branches for row in rows_of(b.constraints) for v in row.form]
    tuned = dict.fromkeys(v for v in variables if v.symbols & context.tuned)
    differences = [v for v in tuned if v.kind == "sum" and is_difference(v.arguments)]
    in_bound = [v for v in differences if context.problem.bound.value.has(v.quantity, -v.quantity)]
    vanishing = (v for v in in_bound if not all(b.facts.has_margin(v) for b in branches))
    causes = [words("{} may come arbitrarily close to 0", v.quantity) for v in islice(vanishing, 1)]
    powers = (p for f in context.problem.stated for p in f.value.atoms(sp.Pow, sp.exp))
    exponentials = {p for p in powers if p.as_base_exp()[1].free_symbols & context.tuned}
    if exponentials:
        text = "the optimum may depend on constant factors in {}"
        causes.append(words(text, listed(sorted(exponentials, key=str))))
    if rounded := context.problem.bound.value.atoms(sp.floor, sp.ceiling):
        text = "the optimum may depend on the exact value of {}"
        causes.append(words(text, min(rounded, key=str)))
    conditions = [f for f in context.problem.require if not f.value.has(UpToConstant)]
    if conditions and proposer.is_pinched:
        text = (
            "the constants in {} may decide what is feasible; if they are not meant to, "
            "write <~ for a condition that holds up to a constant factor"
        )
        causes.append(words(text, listed(conditions)))
    return listed(causes, ", or ")
