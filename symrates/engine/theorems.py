"""The search for the proofs of one theorem, with the hints that an exponential rate needs."""

from __future__ import annotations

from collections.abc import Sequence

import sympy as sp

from symrates.engine.prover import Prover
from symrates.engine.stretches import by_stretches
from symrates.kernel.branch import Proof, Statement
from symrates.kernel.theorem import Theorem, no_worse, statements
from symrates.problem.nodes import exponents_in, substituted


def proofs_of(
    prover: Prover, theorem: Theorem, hints: Sequence[sp.Expr] = ()
) -> list[Proof] | None:
    setting, rate = prover.setting, theorem.rate
    claimed, bound = statements(setting, theorem), setting.problem.bound.value
    if rate is None or not any(map(setting.varying, exponents_in(rate))):
        return prover.prove(*claimed, hints=hints)
    # An exponential rate is lost at once if a tuned symbol strays from its best value.
    is_rescaled = any(value.has(setting.large) for value in theorem.tuning.values())
    tuning = {} if is_rescaled else theorem.tuning
    reaching, straying = [], []
    if any(value.has(sp.Add) for value in tuning.values()):
        reached = no_worse(setting, bound, rate)
        reaching = prover.exponents_at(Statement(theorem.regime, reached, tuple(tuning.items())))
        exponents = (power.args[0] for power in sorted(bound.atoms(sp.exp), key=str))
        straying = [w - substituted(w, tuning) for w in exponents]
    straying += [x - c * value for c in (sp.S.Half, 2) for x, value in tuning.items()]

    def unbeaten(statement: Statement) -> Proof | None:
        found = None
        if len(tuning) == 1 and not setting.problem.schedules:
            found = by_stretches(prover, *next(iter(tuning.items())), statement)
        return found or prover.find(statement, [*hints, *straying])

    return prover.prove(*claimed, hints=[*hints, *reaching], on_every_tuning=unbeaten)
