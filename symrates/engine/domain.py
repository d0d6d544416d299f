"""Which parameters `assume` allows, once its conditions on the scale are taken into account."""

from __future__ import annotations

from dataclasses import replace

from symrates.certificate.checker import VOID
from symrates.engine.context import Context, cell_of
from symrates.engine.prover import Prover
from symrates.errors import InputError
from symrates.growth.rows import rows_of
from symrates.problem.plain import plain
from symrates.regions.sampling import EVERYWHERE


def restrict(context: Context) -> bool:
    """Leave out the parameters at which `assume` fails for every large scale. Are any left?

    With `d = n^gamma`, for example, `d <= n` means `gamma <= 1`.
    """
    cubes = []
    for point in context.points(EVERYWHERE) if context.assumed else ():
        prover = Prover(context, point)
        if (proofs := prover.prove(VOID)) is not None:
            cubes.append(point.cube)
            context.excluded += (cell_of(point, point.cube, proofs),)
            continue
        branch = prover.kernel.branch(VOID)
        point.remember(branch.point.cube)
        for row in rows_of(branch.rows):
            if row.form.is_known:
                point.compare(row.form)
    if cubes:
        context.sampler.exclude(cubes)
    return bool(context.sampler.pool)


def contradiction(context: Context) -> InputError:
    """The error for assumptions that nothing meets, naming only those that clash."""
    problem = context.problem
    clashing = list(problem.assume)
    for formula in problem.assume:
        fewer = tuple(other for other in clashing if other is not formula)
        if not restrict(
            Context(replace(problem, assume=fewer), context.space.atoms, context.space.deadline)
        ):
            clashing = list(fewer)
    listed = " and ".join(f'"{plain(formula.written)}"' for formula in clashing)
    symbols = {symbol for formula in clashing for symbol in formula.value.free_symbols}
    if problem.scale_symbol in symbols:
        hint = f" once {plain(problem.scale)} is large"
    elif len(clashing) == 1 and any(symbol.is_positive for symbol in symbols):
        hint = " (a symbol is positive unless assume gives it another lower limit)"
    else:
        hint = ""
    fix = "change or remove " + ("it" if len(clashing) == 1 else "one of them")
    return InputError(f"assume: no values meet {listed}{hint}; {fix}")
