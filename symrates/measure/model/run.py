"""From a table and a formula to a ModelFit."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import sympy as sp
from numpy.typing import NDArray

from symrates.errors import InputError
from symrates.measure.curve import Floats
from symrates.measure.model.arrays import Program
from symrates.measure.model.bootstrap import Refits, constant_intervals, refit
from symrates.measure.model.columns import Columns
from symrates.measure.model.law import WIDTH, Law, values_at
from symrates.measure.model.result import Constant, ModelFit
from symrates.measure.model.search import Entangled, best_fit
from symrates.measure.rate import number
from symrates.measure.table import Table
from symrates.measure.table.rows import account
from symrates.measure.time_limit import TimeLimit
from symrates.problem import Problem
from symrates.problem.messages import at, shown, suggestion
from symrates.problem.model import key_of
from symrates.problem.names import plain_name
from symrates.problem.plain import plain

MAX_CONSTANTS = 16
#: An outlier misses by this many times the median miss: about 5 standard deviations.
_OUTLYING = 7.5
#: A constant has no effect if a unit of its coordinate changes no row by this much, relatively.
_NO_EFFECT = 1e-7


def fit_model(
    source: Any,
    y: Any,
    model: Any,
    define: Mapping[Any, Any] | None,
    where: Any,
    given: Mapping[Any, Any] | None,
    confidence: float,
    decimal: str | None,
    timeout: float,
) -> ModelFit:
    limit = TimeLimit(timeout, "fit fewer constants")
    if y is None:
        raise InputError("name the column that the model describes with y=")
    if isinstance(model, Problem):
        named = {**model.define, **model.functions}
        parts = {key_of(name): plain(part.written, written=True) for name, part in named.items()}
        parts |= {name.name: plain(value) for name, value in model.fixed.items()}
        model, define = plain(model.bound.written, written=True), {**parts, **(define or {})}
    if isinstance(model, str):  # The left side may be written out: loss = E + A/N^alpha.
        model = re.sub(rf"^\s*{re.escape(str(y))}\s*[=~]", "", model)
    formulas = Columns(define, where)
    with at("model"):
        tree = formulas.formula(model)
        symbols = Program(tree, formulas.definitions).names
    table, y = formulas.read(source, [y], decimal, symbols=symbols), str(y)
    fixed = _fixed(given or {}, [name for name in symbols if name not in table.columns])
    numbers = {name: sp.Float(value) for name, value in fixed.items()}
    program = Program(tree, {**formulas.definitions, **numbers})
    variables = [name for name in program.names if name in table.columns]
    constants = [name for name in program.names if name not in table.columns]
    titles = ", ".join(dict.fromkeys(map(plain_name, formulas.titles[:20])))
    _check_symbols(y, variables, constants, titles)
    for node, _, names in program.steps:
        if node.func in (sp.floor, sp.ceiling) and (inside := sorted(names & set(constants))):
            raise InputError(
                f"model: {inside[0]} cannot be fitted inside {shown(plain(node))}, which has no "
                "slope in it; fix it with --set"
            )
    table = _usable(table, y, variables, program)
    if len(table) <= len(constants):
        raise InputError(
            f"the model needs at least {len(constants) + 1} rows, and {len(table)} can be used"
            + account(table.skipped)
        )
    columns = {name: table.columns[name] for name in variables}
    law = Law(program, constants, columns, np.log(table.columns[y]))
    rng = np.random.default_rng(0)
    try:
        point, signs = best_fit(law, rng, limit)
    except Entangled as entangled:
        raise InputError(
            f"these rows do not determine {', '.join(entangled.args)}: other values fit exactly as "
            f"well. Fix one with --set, or if one is no constant, --define it from the columns "
            f"({titles})"
        ) from None
    refits = refit(law, point, signs, confidence, rng, limit)
    (misfits,), _ = law.misfits(point[None], signs)
    far = abs(misfits) > _OUTLYING * max(_median_miss(misfits, len(constants)), WIDTH)
    used = {step.node for step in program.steps}
    return ModelFit(
        y=y,
        model=plain(tree, written=True),
        define={
            name: plain(part, written=True)
            for name, part in formulas.definitions.items()
            if Program(part, {**formulas.definitions, **numbers}).steps[-1].node in used
        },
        constants=_constants(law, point, signs, refits),
        fixed=fixed,
        confidence=confidence,
        skipped=table.skipped,
        outliers=tuple(table.places[far].tolist()),
        path=table.path,
        columns=columns,
        observed=table.columns[y],
        misfits=misfits,
        refits=refits,
    )


def _fixed(given: Mapping[Any, Any], constants: list[str]) -> dict[str, float]:
    fixed = {plain_name(str(name)): number(value, f"set {name}") for name, value in given.items()}
    for name in fixed.keys() - constants:
        hint = suggestion(name, constants, "constants")
        raise InputError(f"set: the model has no constant {shown(name)}{hint}")
    return fixed


def _check_symbols(y: str, variables: list[str], constants: list[str], titles: str) -> None:
    if plain_name(y) in variables:
        raise InputError(f"model: it describes {shown(y)}, so it cannot use that column")
    if not variables:
        raise InputError(f"model: it uses no column; the columns are {titles}, in this letter case")
    if not constants:
        raise InputError("model: it has no constant to fit; each of its symbols is a column or set")
    if len(constants) > MAX_CONSTANTS:
        raise InputError(f"model: it has more than {MAX_CONSTANTS} constants")


def _usable(table: Table, y: str, variables: list[str], program: Program) -> Table:
    """Without the rows in which the model can have no value, whatever its constants."""
    table = replace(table, labels={}).finite([y, *variables])
    table = table.without(table.columns[y] <= 0, f"{shown(y)} is not positive")
    steps = program.steps

    def column(index: int) -> Floats:
        inputs = dict.fromkeys(program.names, np.float64(1)) | dict(table.columns)
        return np.broadcast_to(program.values(inputs)[index], len(table))

    def is_data(index: int) -> bool:
        return bool(steps[index].names) and steps[index].names <= set(variables)

    for i, (node, arguments, _) in enumerate(steps):
        if arguments and is_data(i):
            table = table.without(~np.isfinite(column(i)), f"{shown(plain(node))} has no value")
        elif node.is_Pow and is_data(arguments[0]):  # a power that is fitted, of a column
            reason = f"{shown(plain(node.base))} is not positive"
            table = table.without(column(arguments[0]) <= 0, reason)
    return table


def _constants(law: Law, point: Floats, signs: Floats, refits: Refits) -> dict[str, Constant]:
    """A factor that has sunk to nothing is 0. Any other constant without an effect is unknown."""
    values, (slopes,) = values_at(point, signs), law.misfits(point[None], signs)[1]
    fitted, found = law.steps(values[None])[-1], {}
    idle = _idle(law, refits)
    for k, (low, high) in enumerate(constant_intervals(law, point, signs, refits)):
        entry = Constant(float(values[k]), (-np.inf, np.inf) if idle[k] else (low, high))
        if abs(slopes[k]).max() < _NO_EFFECT:
            without = law.steps((values * (np.arange(len(values)) != k))[None])[-1]
            if signs[k] and np.allclose(without, fitted, rtol=10 * _NO_EFFECT, atol=0):
                entry = Constant(0.0, (min(low, 0.0), max(high, 0.0)))
            else:
                entry = Constant(entry.value, (-np.inf, np.inf))
        found[law.constants[k]] = entry
    return found


def _idle(law: Law, refits: Refits) -> NDArray[np.bool_]:
    """The other constants of a term that a simpler fit does without."""
    idle = np.zeros(len(law.constants), dtype=bool)
    for values in refits.values[len(refits.values) - refits.simpler :]:
        (slopes,) = law.misfits(values[None], np.zeros_like(values))[1]
        idle |= (abs(slopes).max(axis=1) < 1e-200) & (abs(values) > 1e-200)
    return idle


def _median_miss(misfits: Floats, constants: int) -> float:
    """The fit passes through as many rows as it has constants, so those are left out."""
    return float(np.median(np.sort(abs(misfits))[constants:]))
