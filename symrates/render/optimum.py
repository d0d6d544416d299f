"""An Optimum as a Page and as JSON."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import mpmath as mp
import sympy as sp

from symrates.measure.argmin.finishing import DIGITS_AT_AN_EDGE
from symrates.measure.numeric import Number, as_mpf, as_number
from symrates.measure.optimum import Optimum, Rule
from symrates.problem.model import Problem
from symrates.problem.plain import plain
from symrates.render.gathering import readable
from symrates.render.page import Bad, Fields, Line, Math, Page, Row, Strong, continued
from symrates.render.wording import excess_over, stated


def to_json(optimum: Optimum) -> dict[str, Any]:
    rule = optimum.rule
    return {
        "outcome": optimum.outcome,
        "tuning": _json_numbers(optimum.tuning) if optimum.outcome != "infeasible" else None,
        "bound": _json_number(optimum.bound),
        "proved": optimum.proved,
        "method": optimum.method,
        "no_proof": optimum.no_proof or None,
        "whole": [*optimum.whole],
        "unique": optimum.unique,
        "shares": [
            {
                "term": plain(share.term, written=True),
                "value": _json_number(share.value),
                "share": _json_number(share.share),
            }
            for share in optimum.shares
        ],
        "binding": [plain(comparison, written=True) for comparison in optimum.binding],
        "feasible_from": _json_number(optimum.feasible_from),
        "rule": rule
        and {
            "formulas": {name: plain(formula) for name, formula in rule.formulas.items()},
            "rate": plain(rule.rate),
            "excess": rule.excess and plain(rule.excess),
            "sharp": rule.sharp,
            "tuning": _json_numbers(rule.tuning),
            "bound": _json_number(rule.bound),
        },
        "no_rule": optimum.no_rule or None,
        "values": _json_numbers(optimum.values),
        "notes": [*optimum.problem.notes],
    }


def _json_number(number: Number | None) -> float | str | None:
    """A string where a JSON reader would turn the number into 0 or refuse it."""
    if number is None or mp.isnan(number):
        return None
    return number if isinstance(number, float) and mp.isfinite(number) else _digits(number, 17)


def _json_numbers(numbers: Mapping[str, Number]) -> dict[str, Any]:
    return {name: _json_number(number) for name, number in numbers.items()}


def _digits(number: Number, count: int = 10) -> str:
    return f"{number:.{count}g}" if isinstance(number, float) else mp.nstr(number, count)


def page(optimum: Optimum) -> Page:
    return Page(_blocks(optimum)).respelt(optimum.problem.quantities)


def _blocks(optimum: Optimum) -> list[Fields]:
    problem = optimum.problem
    given = {
        "bound": stated(problem.bound),
        "recursion": ", ".join(map(stated, problem.recursion)),
        "require": ", ".join(map(stated, problem.require)),
        "set": ", ".join(f"{name} = {_digits(value)}" for name, value in optimum.values.items()),
    }
    rows: list[Row] = [(label, [Math(text)]) for label, text in given.items() if text]
    notes = [*problem.notes, *(f"{x} counts terms or steps, so it is whole" for x in optimum.whole)]
    if problem.cost or problem.target is not None:
        notes.append("cost and target are questions about the rate, which only derive answers")
    rows += continued("note", [[note] for note in notes])
    title = problem.title or problem.name
    blocks = [Fields(rows, [title] if title else ())]
    if optimum.outcome == "infeasible":
        return [*blocks, _infeasible(optimum)]
    is_attained = optimum.outcome != "unattained"
    blocks.append(_attained(optimum) if is_attained else _unattained(optimum))
    if optimum.rule:
        name = "optimum" if is_attained else "limit"
        blocks.append(_rule(optimum.rule, optimum.bound, name, problem))
    elif optimum.no_rule:
        blocks.append(Fields([(Bad("not derived"), [optimum.no_rule])], ["Asymptotic rule"]))
    return blocks


def _proof(optimum: Optimum) -> list[Row]:
    if not optimum.proved:
        return [(Bad("not proved"), [optimum.no_proof])]
    ways = {"convexity": "by convexity", "intervals": "by interval arithmetic"}
    return [("proved", [ways[optimum.method]])] if optimum.method in ways else []


def _attained(optimum: Optimum) -> Fields:
    assert optimum.bound is not None
    tuning = [[Strong(f"{x} = {_digits(v, optimum.digits)}")] for x, v in optimum.tuning.items()]
    rows = [*continued("tuning", tuning), ("bound", [Strong(_digits(optimum.bound))])]
    if len(optimum.shares) > 1:
        shares = [[f"{s.share:<6.1%} ", Math(plain(s.term, written=True))] for s in optimum.shares]
        rows += continued("shares", shares)
    rows += continued("binding", [[Math(plain(c, written=True))] for c in optimum.binding])
    notes = []
    if not optimum.unique:
        notes.append(["other tunings give the same bound"])
    if any(comparison.rel_op in ("<", ">", "!=") for comparison in optimum.binding):
        notes.append(["a strict condition binds, so the tuning stands just inside it"])
    elif optimum.digits == DIGITS_AT_AN_EDGE:
        notes.append(["the bound changes sharply next to this tuning, so copy all its digits"])
    if optimum.bound < 0 and optimum.outcome == "minimum" and optimum.tuning:
        notes.append(["the bound is negative: is a side condition missing?"])
    heading = "Optimum" if optimum.proved else "Best tuning found"
    if not optimum.tuning:
        return Fields(rows + _proof(optimum), ["Value"])
    return Fields(rows + _proof(optimum) + continued("note", notes), [heading])


def _unattained(optimum: Optimum) -> Fields:
    limits = {0: "-> 0", mp.inf: "-> infinity"}
    lines = [
        [Strong(f"{x} {limits.get(v) or '= ' + _digits(v)}")] for x, v in optimum.tuning.items()
    ]
    rows = continued("tuning", lines)
    if optimum.bound is not None:
        rows.append(
            ("bound", ["tends to ", Strong(_digits(optimum.bound).replace("inf", "infinity"))])
        )
    name, verb = ("maximum", "rising") if optimum.problem.goal == "max" else ("minimum", "falling")
    heading = Bad(f"No {name}" if optimum.proved else f"No {name} found")
    advice = f": the bound keeps {verb}. Limit the tuning with require."
    return Fields(rows + _proof(optimum), [heading, advice])


def _infeasible(optimum: Optimum) -> Fields:
    size, edge = optimum.problem.scale_symbol, optimum.feasible_from
    rows: list[Row] = [("feasible", ["at no size that was tried"])] if size is not None else []
    if size is not None and edge is not None:
        word = "from " if edge > optimum.values[size.name] else "up to "
        rows = [("feasible", [word, Strong(f"{size} = {_digits(edge)}")])]
    heading = "No tuning is feasible" if optimum.proved else "No feasible tuning was found"
    return Fields(rows + _proof(optimum), [Bad(heading), " at this size"])


def _origin(formula: sp.Expr) -> Line:
    return [] if formula.is_Integer else [" from ", _rounded(formula)]


def _rounded(formula: sp.Expr) -> Math:
    """With its leading number in decimals, as it would go into a program: `0.7579*n^(-1/5)`."""
    number, rest = formula.as_independent(*formula.free_symbols, as_Add=False)
    text = readable(rest)
    if number.is_Rational or rest.is_Add:
        return Math(readable(formula))
    digits = _digits(as_number(as_mpf(number)), 4)
    return Math(digits if rest == 1 else digits + (text[1:] if text[:2] == "1/" else f"*{text}"))


def _rule(rule: Rule, least: Number | None, name: str, problem: Problem) -> Fields:
    lines = [
        [Math(f"{x} = {_digits(rule.tuning[x], 4)}"), *_origin(formula)]
        for x, formula in rule.formulas.items()
    ]
    bound = "none: this tuning breaks a condition at this size"
    if rule.bound is not None:
        bound = _digits(rule.bound, 4)
        if least is not None and 0 < least < mp.inf:
            ratio = mp.nstr(mp.mpf(rule.bound) / least, 4, strip_zeros=False).rstrip(".")
            bound += f", {ratio} times the {name}"
    rows = [*continued("tuning", lines), ("bound", [bound]), ("rate", [Math(readable(rule.rate))])]
    if rule.excess is not None:
        rows.append(("excess", [Math(readable(rule.excess)), *excess_over(problem)]))
    return Fields(
        rows, ["Asymptotic rule, ", "with sharp constants" if rule.sharp else "up to constants"]
    )
