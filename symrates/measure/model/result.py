"""What `fit` returns for a model."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from symrates.display import Displayed
from symrates.errors import InputError
from symrates.measure.curve import Floats
from symrates.measure.model.arrays import Program
from symrates.measure.model.bootstrap import Refits
from symrates.measure.model.law import WIDTH
from symrates.measure.rate import number
from symrates.measure.table import Skipped
from symrates.problem import Problem, build_problem
from symrates.problem.messages import shown, suggestion
from symrates.problem.names import plain_name
from symrates.problem.syntax import parse
from symrates.render.figures.inline import Picture, plotted

_NAME = re.compile(r"(?<![\w.])[A-Za-z]\w*")


@dataclass(frozen=True)
class Constant:
    value: float
    #: Infinite for a constant of a term that the rows can do without.
    interval: tuple[float, float]


@dataclass(frozen=True)
class Prediction(Displayed, renderer="model", brief="value interval"):
    """The fitted formula at one point. The interval leaves out the scatter of a single run."""

    y: str
    at: Mapping[str, float]
    value: float
    interval: tuple[float, float]
    confidence: float
    #: By what factor the point lies outside the range of each column that it does lie outside.
    beyond: Mapping[str, float]


@dataclass(frozen=True)
class ModelFit(Displayed, renderer="model", brief="bound rows"):
    y: str
    #: The formula and its named parts, in the plain syntax.
    model: str
    define: Mapping[str, str]
    #: The constants that were fitted, and those that were set.
    constants: Mapping[str, Constant]
    fixed: Mapping[str, float]
    confidence: float
    skipped: tuple[Skipped, ...]
    #: The rows far from the fit, named as in `Skipped.rows`. They were used.
    outliers: tuple[int, ...]
    #: The file that was read, if one was.
    path: str
    #: The data: the columns in the formula, y, and log(formula / y).
    columns: Mapping[str, Floats] = field(compare=False)
    observed: Floats = field(compare=False)
    misfits: Floats = field(compare=False)
    refits: Refits = field(compare=False)

    @property
    def rows(self) -> int:
        return len(self.observed)

    @property
    def typical_miss(self) -> float:
        """The median relative distance of a row from the fit."""
        return float(np.expm1(np.median(abs(self.misfits))))

    @property
    def trends(self) -> tuple[str, ...]:
        """The columns along which the misses keep their sign for longer than noise would."""
        missed = abs(self.misfits) > WIDTH
        signs = self.misfits[missed] > 0
        # Rows that tie in a column are shuffled, so that the order of the table plays no part.
        ties = np.random.default_rng(0).random(len(signs))
        orders = {name: np.lexsort((ties, x[missed])) for name, x in self.columns.items()}
        return tuple(name for name, order in orders.items() if _has_few_runs(signs[order]))

    @property
    def values(self) -> dict[str, float]:
        """Of all the constants, as `set=` takes them."""
        return {**{name: entry.value for name, entry in self.constants.items()}, **self.fixed}

    @property
    def bound(self) -> str:
        """The model with six digits of each constant written in, as `derive` takes a bound."""
        return self._filled(self.model)

    def predict(self, point: Mapping[Any, Any] | None = None, /, **values: Any) -> Prediction:
        """At the given values of the columns. A `define` name may stand in for what it hides."""
        given = {
            plain_name(str(name)): number(value, str(name))
            for name, value in {**(point or {}), **values}.items()
        }
        parts = {name: parse(text) for name, text in self.define.items() if name not in given}
        program = Program(parse(self.model), parts)
        needed = [name for name in program.names if name not in self.values]
        for name in given.keys() - needed:
            if name in self.columns:
                raise InputError(f"{name} plays no part once the other values are given: drop one")
            hint = suggestion(name, [*self.columns, *self.define], "columns")
            raise InputError(f"the model has no column {shown(name)}{hint}")
        if missing := [name for name in needed if name not in given]:
            raise InputError(f"a prediction needs a value of {' and '.join(missing)} too")

        def formula(constants: Mapping[str, Any]) -> Any:
            inputs = {**self.fixed, **constants, **given}
            return program.values({name: np.float64(x) for name, x in inputs.items()})[-1]

        if not 0 < (value := float(formula(self.values))) < np.inf:
            raise InputError("the fitted model has no positive value there")
        samples = formula(dict(zip(self.constants, self.refits.values.T, strict=True)))
        samples = np.broadcast_to(samples, len(self.refits.values))
        with np.errstate(all="ignore"):
            logs = np.log(np.clip(samples, 1e-300, 1e300))
            low, high = np.exp(self.refits.interval(np.log(value), logs)).tolist()
        return Prediction(self.y, given, value, (low, high), self.confidence, self._beyond(given))

    def entries(self, tune: Any, scale: Any = None, require: Any = ()) -> dict[str, Any]:
        """The keys of a derivation file that minimises the fitted formula."""
        words = [tune] if isinstance(tune, str) or not hasattr(tune, "__iter__") else tune
        tuned = [name.strip() for word in words for name in str(word).split(",")]
        define = {name: self._filled(text) for name, text in self.define.items()}
        conditions = [require] if isinstance(require, str) else list(require)
        is_free = bool(conditions)
        # A name that is tuned, or is the scale, is a symbol of its own. Unless the user ties the
        # symbols together in another way, its definition does.
        for name in [*tuned, *_NAME.findall(str(scale or ""))]:
            if (text := define.pop(name, None)) and name in tuned and not is_free:
                conditions.append(f"{name} = {text}")
        entries = {"bound": self.bound, "tune": tuned, "scale": scale, "require": conditions}
        return {key: entry for key, entry in {**entries, "define": define}.items() if entry}

    def problem(self, tune: Any, scale: Any = None, require: Any = (), **more: Any) -> Problem:
        """The fitted formula as a bound for `derive` and `optimize`. See `build_problem`."""
        return build_problem(**self.entries(tune, scale, require), **more)

    def plot(self, path: str | os.PathLike[str] | None = None) -> Picture | None:
        """Draw the data and the fit to a .png, .pdf or .svg file, or in the notebook."""
        from symrates.render.figures.model import draw

        return plotted(partial(draw, self), path)

    def _filled(self, formula: str) -> str:
        digits = {name: f"{x:.6g}" if x >= 0 else f"({x:.6g})" for name, x in self.values.items()}
        return _NAME.sub(lambda name: digits.get(name[0], name[0]), formula)

    def _beyond(self, given: Mapping[str, float]) -> dict[str, float]:
        parts, factors = {name: parse(text) for name, text in self.define.items()}, {}
        for name, value in given.items():
            seen = Program(parse(name), parts).values({**self.columns, **self.values})[-1]
            if value > 0 and np.min(seen) > 0:
                factors[name] = float(max(value / np.max(seen), np.min(seen) / value))
        return {name: factor for name, factor in factors.items() if factor > 1}


def _has_few_runs(signs: NDArray[np.bool_]) -> bool:
    """Wald and Wolfowitz's test, at a level of about 0.1%."""
    count, above = len(signs), int(signs.sum())
    if not 0 < above < count:
        return False
    expected = 2 * above * (count - above) / count
    variance = expected * (expected - 1) / (count - 1)
    return bool(np.count_nonzero(signs[1:] != signs[:-1]) < expected - 3.1 * np.sqrt(variance))
