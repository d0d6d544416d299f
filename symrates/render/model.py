"""A ModelFit and its predictions as a Page and as JSON."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

from symrates.measure.model.result import Constant, ModelFit, Prediction
from symrates.render.page import Bad, Fields, Line, Math, Page, Row, Strong, continued
from symrates.render.rows import account_json, account_rows, named


def to_json(fit: ModelFit, prediction: Prediction | None = None) -> dict[str, Any]:
    return {
        "model": fit.model,
        "define": dict(fit.define),
        "columns": list(fit.columns),
        "constants": {name: _estimate_json(entry) for name, entry in fit.constants.items()},
        "set": dict(fit.fixed),
        "confidence": fit.confidence,
        "bound": fit.bound,
        "typical_miss": fit.typical_miss,
        "trends": fit.trends,
        "outliers": fit.outliers,
        "prediction": prediction and {"at": dict(prediction.at), **_estimate_json(prediction)},
        **account_json(fit.rows, fit.skipped),
    }


def _estimate_json(entry: Constant | Prediction) -> dict[str, Any]:
    ends = [end if math.isfinite(end) else None for end in entry.interval]
    return {"value": entry.value, "interval": ends}


def page(result: ModelFit | Prediction) -> Page:
    if isinstance(result, Prediction):
        return Page([_prediction(result)])
    return Page([_setting(result), _constants(result), _quality(result)])


def _setting(fit: ModelFit) -> Fields:
    rows: list[Row] = [("model", [f"{fit.y} = ", Math(fit.model)])]
    rows += continued("define", [[Math(f"{name} = {text}")] for name, text in fit.define.items()])
    if fit.fixed:
        rows.append(("set", [_values(fit.fixed)]))
    rows.append(("columns", [Math(", ".join(fit.columns))]))
    return Fields(rows + account_rows(fit.rows, fit.skipped, fit.path))


def _constants(fit: ModelFit) -> Fields:
    rows: list[Row] = [(Math(name), _estimate(entry)) for name, entry in fit.constants.items()]
    return Fields(rows, [f"Constants, with {100 * fit.confidence:g}% intervals"])


def _quality(fit: ModelFit) -> Fields:
    rows: list[Row] = [
        ("fitted", [Strong(fit.bound)]),
        ("miss", [f"half of the rows are within {100 * fit.typical_miss:.2g}% of the fit"]),
    ]
    if trends := fit.trends:
        words = f"the misses follow a pattern in {', '.join(trends)}, so the model lacks something"
        rows.append((Bad("poor fit"), [f"{words} and the intervals may be too narrow"]))
    if fit.outliers:
        rows.append(("outliers", [f"{named(fit.outliers, fit.path)}: far from the fit, but used"]))
    return Fields(rows)


def _prediction(prediction: Prediction) -> Fields:
    rows: list[Row] = [("at", [_values(prediction.at)]), (prediction.y, _estimate(prediction))]
    beyond = [
        [Math(name), f" is {factor:.3g} times outside the data"]
        for name, factor in prediction.beyond.items()
    ]
    heading = f"Prediction, with a {100 * prediction.confidence:g}% interval if the model holds"
    return Fields(rows + continued("note", beyond), [heading])


def _values(values: Mapping[str, float]) -> Math:
    return Math(", ".join(f"{name} = {value:g}" for name, value in values.items()))


def _estimate(entry: Constant | Prediction) -> Line:
    (low, high), value = entry.interval, entry.value
    if low == -math.inf and high == math.inf:
        return [Bad("not determined"), ": these rows can do without its term"]
    digits = next((n for n in range(4, 8) if f"{low:.{n - 1}g}" != f"{high:.{n - 1}g}"), 8)
    ends = Math(f"{low:.{digits}g}"), " to ", Math(f"{high:.{digits}g}")
    return [Strong(f"{value:.{digits}g}"), " (", *ends, ")"]
