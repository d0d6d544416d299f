"""A Problem, and what `derive`, `check` and `compare` return, as Markdown for a notebook."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

import sympy as sp

from symrates.problem.fixed_part import fixed_and_tuned
from symrates.problem.model import STATEMENTS, Formula, Problem
from symrates.render.latex.notation import Notation
from symrates.render.markdown import math, table, text
from symrates.render.wording import UP_TO_CONSTANTS, outcome_of
from symrates.results import Case, Check, Comparison, Derivation, Judgement, Term, Tuning

_WIDTH = 48


def markdown(result: Problem | Case | Derivation | Check | Comparison) -> str:
    """What `_repr_markdown_` returns."""
    if isinstance(result, Problem):
        blocks = _Writer(Notation.of(result)).problem(result)
    elif isinstance(result, Case):
        blocks = _Writer(Notation()).cases([result])
    elif isinstance(result, Derivation):
        writer = _Writer(Notation.of(result.problem))
        blocks = [*writer.problem(result.problem), *writer.derivation(result)]
    elif isinstance(result, Check):
        problem = result.derivation.problem
        writer = _Writer(Notation.of(problem))
        blocks = [*writer.problem(problem), *writer.claims(result.claims)]
    else:
        blocks = _comparison(result)
    return "\n\n".join(filter(None, blocks))


class _Writer:
    def __init__(self, notation: Notation) -> None:
        self._notation = notation

    def math(self, formula: Formula | sp.Basic, lead: str = "") -> str:
        lines = self._notation.lines(formula, lead, width=_WIDTH)
        tex = lines[0]
        if len(lines) > 1:
            tex = r"\begin{aligned}&" + r" \\ &\quad ".join(lines) + r"\end{aligned}"
        return math(tex)

    def _related(self, symbol: sp.Expr, relation: str, formula: Formula | sp.Basic) -> str:
        return self.math(formula, f"{self._notation.math(symbol)} {relation}")

    def _listed(self, formulas: Iterable[Formula | sp.Basic]) -> str:
        return ", ".join(map(self.math, formulas))

    def _values(self, values: Mapping[sp.Expr, Formula | sp.Basic], relation: str = "=") -> str:
        return ", ".join(self._related(x, relation, value) for x, value in values.items())

    def when(self, condition: Formula | sp.Basic) -> str:
        tree = condition.written if isinstance(condition, Formula) else condition
        return "always" if tree is sp.true else self.math(condition)

    def problem(self, problem: Problem) -> list[str]:
        scale, limit = problem.scale_symbol, ""
        if scale is not None:
            limit = self._related(scale, r"\to", sp.oo if problem.scale_grows else sp.S.Zero)
        tuned = self._listed((*problem.tune, *problem.schedules))
        verb = "The order of" if not tuned else "Minimise" if problem.goal == "min" else "Maximise"
        defined = {**problem.define, **problem.functions}
        entries = [
            (verb, self.math(problem.bound) + f" over {tuned}" * bool(tuned)),
            *(("where", self._values({name: part})) for name, part in defined.items()),
            ("for sequences with", self._listed(problem.recursion)),
            ("subject to", self._listed(problem.require)),
            ("at the least cost", self._listed(filter(None, [problem.cost]))),
            ("to the accuracy", self._listed(filter(None, [problem.target]))),
            ("assuming", self._listed(problem.assume)),
            ("with", self._values(problem.fixed)),
            ("as", limit),
            ("uniformly in", self._listed(problem.keep)),
            ("parameters:", self._listed(problem.parameters)),
            ("constants:", self._listed(problem.constants)),
            ("positive:", self._listed(problem.positive)),
            *(("note:", text(note)) for note in problem.notes),
        ]
        title = text(problem.title or problem.name)
        items = [f"- {word} {entry}" for word, entry in entries if entry]
        return [f"**{title}**" if title else "", "\n".join(items)]

    def derivation(self, derivation: Derivation) -> list[str]:
        gaps = [
            f"**Not decided**{self._if(gap.when)}: {text(gap.reason)}" for gap in derivation.gaps
        ]
        return [*self.cases(derivation.cases, derivation.problem), *gaps]

    def _if(self, condition: sp.Basic) -> str:
        return "" if condition is sp.true else f" if {self.math(condition)}"

    def cases(self, cases: Sequence[Case], problem: Problem | None = None) -> list[str]:
        columns = {
            "When": lambda case: self.when(case.when),
            "Rate": lambda case: self._rate(case, problem),
            "Tuning": lambda case: "<br>".join(self._tuning(*pair) for pair in case.tuning.items()),
            "Log of the optimum ≈": lambda case: self._listed(filter(None, [case.exponent])),
            "Excess": lambda case: self._excess(case, problem),
            "Cost": lambda case: self._listed(filter(None, [case.cost])),
            "Complexity": lambda case: (
                self.math(case.complexity) + self._if(case.complexity_when)
                if case.complexity
                else ""
            ),
            "Balance": lambda case: "<br>".join(map(self._term, case.balance)),
            "Binding": lambda case: (
                self._listed(case.binding) + f" ({UP_TO_CONSTANTS})" * case.up_to_constants
            ),
        }
        # Where only the exact optimum splits a case, the rest of it stands once.
        whole = [case.as_certified() if case.exact else case for case in cases]
        rows = dict.fromkeys(tuple(cell(case) for cell in columns.values()) for case in whole)
        remarks = [
            *map(self._doubt, whole),
            *map(self._exact, cases),
            *map(self._explicit, whole if len({*map(self._explicit, whole)}) == 1 else cases),
            *map(self._sharp, cases),
        ]
        return [table([*columns], [*rows]), *dict.fromkeys(remarks)]

    def _rate(self, case: Case, problem: Problem | None) -> str:
        if case.rate is None:
            return "" if case.exact else f"none: {outcome_of(case, problem)}"
        return self.math(case.rate) + " up to logs" * case.up_to_logs

    def _excess(self, case: Case, problem: Problem | None) -> str:
        if case.excess is None:
            return ""
        over = self.math(fixed_and_tuned(problem)[0]) if problem else "the untuned terms"
        return f"{self.math(case.excess)} over {over}"

    def _doubt(self, case: Case) -> str:
        if case.optimal:
            return ""
        return (
            f"**Half decided**{self._if(case.when)}: the tuning reaches the rate, "
            f"but may not be the best: {text(case.doubt)}"
        )

    def _exact(self, case: Case) -> str:
        if (exact := case.exact) is None:
            return ""
        at = f", at {self._values(exact.tuning)}" * bool(exact.tuning)
        if not exact.attained:
            at = ", approached as " + self._values(exact.tuning, r"\to")
        return f"**Exact optimum**{self._if(case.when)}: {self.math(exact.value)}{at}."

    def _explicit(self, case: Case) -> str:
        heading = f"**With all constants**{self._if(case.when)}: "
        if (explicit := case.explicit) is None:
            return heading + f"none, as {text(case.no_explicit)}" if case.no_explicit else ""
        sides = {"at least": explicit.lower, "at most": explicit.upper}
        limits = [f"{word} {self.math(side)}" for word, side in sides.items() if side is not None]
        at = f", with {self._values(explicit.tuning)}" * bool(explicit.tuning)
        return f"{heading}the optimum is {' and '.join(limits)}{at}{self._if(explicit.valid)}."

    def _tuning(self, symbol: sp.Expr, tuning: Tuning) -> str:
        choice = self._related(symbol, r"\asymp", tuning.order)
        if power := tuning.rescaling:
            size = "large" if power.is_positive else "small" if power.is_negative else "suitable"
            choice += f" times a {size} constant"
        if tuning.range is None:
            return choice
        low, high = map(self.math, tuning.range)
        return f"{choice}, or any order between {low} and {high}"

    def _term(self, term: Term) -> str:
        names = self._listed(map(sp.Symbol, term.names))
        return self.math(term.monomial) + (f" from {names}" if names else "")

    def _sharp(self, case: Case) -> str:
        if case.sharp is None or case.rate is None:
            return ""
        at = {x: constant * case.tuning[x].order for x, constant in case.sharp.tuning.items()}
        where = self._if(case.when if case.sharp.when is sp.true else case.sharp.when)
        minimum = self.math(case.sharp.rate * case.rate)
        tuning = self._values(at, r"\sim")
        return f"The minimum is asymptotic to {minimum}{f', at {tuning}' * bool(at)}{where}."

    def claims(self, judgements: Sequence[Judgement]) -> list[str]:
        rows = [
            [
                str(number),
                self.when(judgement.claim.when),
                *(
                    self._listed(filter(None, [getattr(judgement.claim, key)]))
                    for key in STATEMENTS
                ),
                self._values(judgement.claim.tuning, r"\asymp"),
                f"**{judgement.verdict}**",
            ]
            for number, judgement in enumerate(judgements, 1)
        ]
        reasons = [self._reason(number, x) for number, x in enumerate(judgements, 1)]
        stated = (key.replace("_", " ").capitalize() for key in STATEMENTS)
        return [table(["Claim", "When", *stated, "Tuning", "Verdict"], rows), *reasons]

    def _reason(self, number: int, judgement: Judgement) -> str:
        example = judgement.counterexample
        if example is None:
            return f"Claim {number}: {text(judgement.reason)}" if judgement.reason else ""
        at = f" at {self._values(example.values)}" if example.values else ""
        sentences = [f"Claim {number} fails{at}: {text(example.reason).rstrip('.')}."]
        if example.term:
            sentences.append(f"The term {self._term(example.term)} is too large.")
        if example.rate is not None:
            kind = "rate" if judgement.claim.rate else "value"
            rates = self.math(example.claimed), self.math(example.rate)
            sentences.append(f"The claim gives {rates[0]}, and the right {kind} is {rates[1]}.")
        return " ".join(sentences)


def _comparison(comparison: Comparison) -> list[str]:
    problems = comparison.first.problem, comparison.second.problem
    first, second = (_Writer(Notation.of(problem)) for problem in problems)
    names = [text(problem.name) for problem in problems]
    if not all(names) or names[0] == names[1]:
        names = ["first", "second"]
    verdicts = {
        "first": names[0],
        "second": names[1],
        "equal": "neither: the rates are equal",
        "neither": "each, for some values of the kept symbols",
    }
    rows = [
        [
            second.when(region.when),
            "no rate" if region.first is None else first.math(region.first),
            "no rate" if region.second is None else second.math(region.second),
            verdicts[region.better],
        ]
        for region in comparison.regions
    ]
    return [table(["When", *names, "Better"], rows)]
