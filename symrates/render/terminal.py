"""What `derive`, `check` and `compare` show a person: each result as a Page."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace

import sympy as sp

from symrates.problem.counts import counts
from symrates.problem.messages import label
from symrates.problem.model import Formula, Problem
from symrates.problem.nodes import extreme_members
from symrates.problem.plain import plain
from symrates.render.exact import exact_fields
from symrates.render.explicit import explicit_fields
from symrates.render.gathering import gathered, has_awkward_powers, in_decimals, readable
from symrates.render.page import (
    Bad,
    Fields,
    Good,
    Grid,
    Line,
    Math,
    Page,
    Pasteable,
    Row,
    Strong,
    by_label,
    continued,
    labelled,
)
from symrates.render.wording import UP_TO_CONSTANTS, excess_over, outcome_of, stated
from symrates.results import Case, Check, Comparison, Derivation, Judgement, Region, Term

_VERDICTS = {
    "tight": Good("tight"),
    "loose": "true but loose",
    "false": Bad("false"),
    "undecided": Bad("undecided"),
}
#: The keys whose formulas have a row of their own.
_SHOWN_AS_READ = ("bound", "recursion", "cost", "require", "assume")
#: Longer sharp constants would swamp the cases, and nobody copies them from a terminal.
_LONGEST_CONSTANT = 110
#: A longer rate is not written out again beside its constant.
_LONGEST_REPEAT = 16


def text(result: Derivation | Check | Comparison) -> str:
    """The result as the command prints it into a pipe."""
    return page(result).text()


def page(result: Derivation | Check | Comparison) -> Page:
    """Each norm, expectation or call stands as the author wrote it."""
    derivation = result.derivation if isinstance(result, Check) else result
    parts = (
        [derivation.first, derivation.second]
        if isinstance(derivation, Comparison)
        else [derivation]
    )
    return _page(result).respelt({k: v for d in parts for k, v in d.problem.quantities.items()})


def _page(result: Derivation | Check | Comparison) -> Page:
    if isinstance(result, Check):
        problem = result.derivation.problem
        judgements = [_judgement(i, j, problem) for i, j in enumerate(result.claims, 1)]
        return Page([problem_fields(problem), *judgements])
    if isinstance(result, Comparison):
        return _comparison(result)
    further = [*_explicit(result), *_sharp(result.cases), *_gaps(result)]
    return Page([problem_fields(result.problem), *_cases(result), *further])


def problem_fields(problem: Problem, heading: str = "") -> Fields:
    """The problem as it was read, with the role of every symbol."""
    scale = problem.scale_symbol
    limit = "infinity" if problem.scale_grows else "0"
    lists = {
        "bound" if problem.goal == "min" else "maximise": [stated(problem.bound)],
        "recursion": map(stated, problem.recursion),
        "cost": [stated(problem.cost)] if problem.cost else [],
        "target": [plain(problem.target)] if problem.target else [],
        "require": map(stated, problem.require),
        "assume": map(stated, problem.assume),
        "set": (f"{plain(x)} = {plain(value)}" for x, value in problem.fixed.items()),
        "scale": [f"{plain(scale)} -> {limit}"] if scale is not None else [],
        "tuned": map(plain, (*problem.tune, *problem.schedules)),
        "kept": map(plain, problem.keep),
        "parameters": map(plain, problem.parameters),
        "constants": map(plain, problem.constants),
        "positive": map(plain, problem.positive),
    }
    rows: list[Row] = [
        (name, [Math(joined)]) for name, items in lists.items() if (joined := ", ".join(items))
    ]
    readings = [
        [formula.text]
        if key[0] in _SHOWN_AS_READ
        else [f"{label(key)} ", formula.text, " as ", Math(stated(formula))]
        for key, formula in problem.formulas()
        if formula.from_latex
    ]
    rows += continued("read from", readings)
    remarks: list[Line] = [[note] for note in problem.notes]
    remarks += [[Math(stated(f)), " is assumed, as the bound needs it"] for f in problem.implied]
    whole = (x for x in counts(problem) if x != problem.scale_symbol)
    remarks += [[Math(x.name), " is a whole number, as it counts terms"] for x in whole]
    remarks += [
        ["write ", Pasteable(name), f" for {text}"] for name, text in problem.quantities.items()
    ]
    rows += continued("note", remarks)
    heading = heading or problem.title
    return Fields(rows, [heading] if heading else ())


def _math(formula: sp.Basic) -> Math:
    return Math(plain(formula))


def _where(when: sp.Basic) -> Line:
    return ["always"] if when is sp.true else ["if ", _math(when)]


def _term(term: Term) -> Line:
    names = ", ".join(term.names)
    return [_math(term.monomial), *([" from ", Math(names)] if names else [])]


def _cases(derivation: Derivation) -> list[Fields | Grid]:
    """A column for each case. What they all say alike stands once, beside the table."""
    cases, problem = derivation.cases, derivation.problem
    rows = [_answer(case, problem) for case in cases]
    notes = [_notes(case, problem) for case in cases]
    columns = [by_label([*first, *last]) for first, last in zip(rows, notes, strict=True)]
    shared = {
        name: lines
        for name, lines in (columns[0].items() if len(cases) > 1 else ())
        if all(column.get(name) == lines for column in columns)
    }
    if "rate" not in shared:
        # The tuning and the terms are read beside the rate that they give.
        shared = {name: lines for name, lines in shared.items() if name in by_label(notes[0])}
    if all(column == shared for column in columns):
        shared = {}

    def own(part: list[Row]) -> list[Row]:
        return labelled({k: lines for k, lines in by_label(part).items() if k not in shared})

    always = [case.when for case in cases] == [sp.true] and not derivation.gaps
    headings = [() if always else _where(case.when) for case in cases]
    table = Grid([*map(Fields, map(own, rows), headings)], [*map(own, notes)])
    if not shared:
        return [table]
    if "rate" in shared:
        return [Fields(labelled(shared), ["In each case below"] if derivation.gaps else ()), table]
    return [table, Fields(labelled(shared), ["In each case"])]


def _limits(case: Case, problem: Problem) -> str:
    """Where the tuning runs off to, since a missing condition is the usual cause."""
    limits = []
    for x, value in case.certificate.approach if case.certificate else ():
        ends = {_end(member, problem.endless) for member in extreme_members(value)}
        limits += [f"{plain(x)} -> {end}" for end in ends if end and len(ends) == 1]
    return ", ".join(limits)


def _end(value: sp.Expr, endless: sp.Symbol) -> str | None:
    base, power = value.as_independent(endless, as_Add=False)[1].as_base_exp()
    if base != endless:
        return None
    return "infinity" if power.is_positive else "0" if power.is_negative else None


def _answer(case: Case, problem: Problem) -> list[Row]:
    exact = exact_fields(case, problem)
    if exact and case.certificate is None:
        # Its rate and tuning would only repeat the exact ones.
        return exact
    if case.rate is None:
        # A display with >= asks for a maximum, which its author may not have meant.
        hint = [("hint", ["for the least value, give --goal min"])] * (case.outcome == "unbounded")
        if case.outcome == "vanishing" and not exact and (limits := _limits(case, problem)):
            hint = [("hint", ["that is as ", Math(limits), "; --require can rule it out"])]
        return [("rate", ["none: ", outcome_of(case, problem)]), *hint, *exact]
    rows: list[Row] = [("rate", [Strong(gathered(case.rate)), *[" up to logs"] * case.up_to_logs])]
    rows += continued(
        "tuning",
        ([Strong(f"{plain(x)} ~ {gathered(choice.order)}")] for x, choice in case.tuning.items()),
    )
    if case.exponent is not None:
        rows.append(("optimum", [Strong(f"exp((1 + o(1))*E), E = {gathered(case.exponent)}")]))
    if case.excess:
        rows.append(("excess", [Strong(gathered(case.excess)), *excess_over(problem)]))
    if case.cost:
        rows.append(("cost", [Strong(gathered(case.cost))]))
    if case.complexity is not None:
        where = [] if case.complexity_when is sp.true else [" ", *_where(case.complexity_when)]
        for large in case.complexity_when.free_symbols - {*problem.symbols.values()}:
            where = [*where, " for a large constant ", _math(large)]
        rows.append(("complexity", [Strong(gathered(case.complexity)), *where]))
    orders = {"rate": case.rate, **{plain(x): choice.order for x, choice in case.tuning.items()}}
    orders |= {key: getattr(case, key) for key in ("excess", "cost", "complexity")}
    awkward = {name: x for name, x in orders.items() if x and has_awkward_powers(x) and not exact}
    decimals = ([Math(f"{name} ~ {in_decimals(x)}")] for name, x in awkward.items())
    rows += continued("in decimals", decimals)
    # With no tuned symbol and no name in them, the terms are only the rate again.
    if problem.tune or any(term.names for term in case.balance):
        rows += continued("balance", map(_term, case.balance))
    rows += continued("binding", ([Math(stated(side))] for side in case.binding))
    return rows + exact


def _rescaled(powers: Mapping[sp.Symbol, sp.Expr], problem: Problem) -> Line:
    (x, power), *others = powers.items()
    if not others and (power.is_positive or power.is_negative):
        return [_math(x), f" times a {'large' if power.is_positive else 'small'} constant"]
    large = problem.large_constant
    moved = ", ".join(plain(x * large**power) for x, power in powers.items())
    return [Math(moved), " with ", _math(large), " large"]


def _notes(case: Case, problem: Problem) -> list[Row]:
    ranges = [_range(x, *choice.range) for x, choice in case.tuning.items() if choice.range]
    rows = continued("same rate" if case.excess or case.cost else "also optimal", ranges)
    powers = {x: choice.rescaling for x, choice in case.tuning.items() if choice.rescaling}
    is_sharp_throughout = case.sharp and case.sharp.when == case.when
    if powers and not (is_sharp_throughout or case.exact):
        rows.append(("take", _rescaled(powers, problem)))
    if any(choice.has_constants for choice in case.tuning.values()) and not case.exact:
        rows.append(("constants", ["those in the tuning suffice, and need not be the best"]))
    if case.up_to_constants:
        rows.append(("hypothesis", [UP_TO_CONSTANTS]))
    if not case.optimal:
        rows.append((Bad("half decided"), [case.doubt]))
    return rows


def _explicit(derivation: Derivation) -> list[Fields]:
    """An inequality that all cases share stands once, and one that is the optimum not at all."""
    cases = [
        c
        for c in derivation.cases
        if not (c.exact and c.explicit and c.explicit.upper == c.exact.value)
    ]
    if (
        not derivation.gaps
        and len(cases) > 1
        and all(c.explicit and c.explicit == cases[0].explicit for c in derivation.cases)
    ):
        cases = [replace(cases[0], when=sp.true)]
    return [block for case in cases for block in explicit_fields(case, derivation.problem)]


def _sharp(cases: Iterable[Case]) -> list[Fields]:
    """The leading constants. They follow all the cases, and hold on regions of their own."""
    blocks, left_out = [], False
    for case in cases:
        if (sharp := case.sharp) is None or case.rate is None or case.exact:
            continue
        if any(len(readable(c)) > _LONGEST_CONSTANT for c in (sharp.rate, *sharp.tuning.values())):
            left_out = True
            continue
        written_out = sharp.rate == 1 or len(readable(case.rate)) <= _LONGEST_REPEAT
        rate = case.rate if written_out else sp.Symbol("rate")
        rows: list[Row] = [("minimum", [Math("~= "), _times(sharp.rate, rate)])]
        rows += [
            (_math(x), [Math("~= "), _times(c, case.tuning[x].order)])
            for x, c in sharp.tuning.items()
        ]
        where = [] if sharp.when is sp.true else [" ", *_where(sharp.when)]
        blocks.append(Fields(rows, ["Sharp constants", *where]))
    if left_out:
        name = "Other sharp constants" if blocks else "Sharp constants"
        blocks.append(Fields([(name, ["too long to show here; --json and report give them"])]))
    return blocks


def _times(constant: sp.Expr, order: sp.Expr) -> Math:
    """The constant, with its fraction first, then the order: `5/4*C^(1/5) * n^(-4/5)`."""
    if has_awkward_powers(constant):
        return Math(in_decimals(constant * order))
    if 1 in (constant, order):
        return Math(gathered(order if constant == 1 else constant))
    number, rest = constant.as_coeff_Mul()
    left, right = map(_factor, (constant, order))
    if number.p > 1 and number.q > 1 and rest != 1:
        left = _factor(rest)
        left = f"{number}*({left})" if left.startswith("1/") else f"{number}*{left}"
    if right.startswith("1/") and "/" not in left:
        return Math(left + right[1:])
    return Math(f"{left} * {right}")


def _factor(formula: sp.Expr) -> str:
    return f"({gathered(formula)})" if formula.is_Add else gathered(formula)


def _range(symbol: sp.Symbol, low: sp.Expr, high: sp.Expr) -> Line:
    start: list[str] = ["any ", _math(symbol)]
    first, last = Math(gathered(low)), Math(gathered(high))
    if low == 0:
        return start if high is sp.oo else [*start, " well below ", last]
    if high is sp.oo:
        return [*start, " well above ", first]
    return [*start, " well between ", first, " and ", last]


def _gaps(derivation: Derivation) -> list[Fields]:
    return [
        Fields(
            [(Bad("not decided"), [gap.reason])], () if gap.when is sp.true else _where(gap.when)
        )
        for gap in derivation.gaps
    ]


def _values(values: Mapping[sp.Symbol, sp.Expr]) -> Math:
    return Math(", ".join(f"{plain(x)} = {plain(value)}" for x, value in values.items()))


def _judgement(number: int, judgement: Judgement, problem: Problem) -> Fields:
    claim = judgement.claim
    rows: list[Row] = [("when", [Math(stated(claim.when))])] if _restricts(claim.when) else []
    for key, formula in claim.statements.items():
        over = excess_over(problem) if key == "excess" else []
        rows.append((key.replace("_", " "), [Math(stated(formula)), *over]))
    rows += continued(
        "tuning", ([Math(f"{plain(x)} = {stated(f)}")] for x, f in claim.tuning.items())
    )
    if judgement.reason:
        rows.append(("but" if judgement.verdict == "tight" else "because", [judgement.reason]))
    if example := judgement.counterexample:
        if example.values:
            rows.append(("fails at", [_values(example.values)]))
        rows.append(("because", [example.reason]))
        if example.term:
            rows.append(("too large", _term(example.term)))
        rows.append(("claimed", [_math(example.claimed)]))
        if example.rate is not None:
            is_value = (claim.at_most or claim.value) and example.rate.is_number
            label = "right rate" if claim.rate and not is_value else "right value"
            rows.append((label, [Strong(plain(example.rate))]))
    return Fields(rows, [f"Claim {number} is ", _VERDICTS[judgement.verdict]])


def _restricts(when: Formula) -> bool:
    return when.written is not sp.true


def _comparison(comparison: Comparison) -> Page:
    problems = [comparison.first.problem, comparison.second.problem]
    names = [problem.name for problem in problems]
    if not all(names) or names[0] == names[1] or "better" in names:
        names = ["first", "second"]
    blocks = [
        problem_fields(problem, f"{name}: {problem.title}" if problem.title else name)
        for name, problem in zip(names, problems, strict=True)
    ]
    regions = [_region(region, names) for region in comparison.regions]
    return Page([*blocks, Grid(regions)])


def _region(region: Region, names: list[str]) -> Fields:
    verdict = {
        "first": Good(names[0]),
        "second": Good(names[1]),
        "equal": "neither (equal)",
        "neither": "each, for some values of the kept symbols",
    }[region.better]
    rates = zip(names, (region.first, region.second), strict=True)
    rows: list[Row] = [(name, ["no rate" if r is None else Math(gathered(r))]) for name, r in rates]
    return Fields([("better", [verdict]), *rows], _where(region.when))
