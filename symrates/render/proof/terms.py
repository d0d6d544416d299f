"""What a certificate holds, as the quantities and inequalities that a reader sees."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count

import sympy as sp

from symrates.certificate import Certificate, Program
from symrates.growth.exponents import ONE, Exponent, has_epsilon
from symrates.growth.forms import (
    Choice,
    Constraint,
    Form,
    Monomial,
    Order,
    Row,
    Variable,
    leaves_of,
    rows_of,
)
from symrates.problem.model import Formula, Problem
from symrates.problem.nodes import comparisons
from symrates.prose import (
    ALIKE,
    AT_LEAST,
    AT_MOST,
    EQUAL,
    FAR_ABOVE,
    FAR_BELOW,
    TENDS,
    Chain,
    Display,
    Quantity,
    Total,
    Words,
    chain,
    listed,
    plural,
    sentences,
    words,
)
from symrates.regions.notation import polynomial_expression

#: A sum, a min or a max with more symbols and numbers than this gets a letter of its own.
_LONG_PART = 7


@dataclass(frozen=True)
class Letters:
    """The symbols that a proof adds to those of its problem."""

    bound: sp.Symbol
    rate: sp.Symbol
    small: sp.Symbol
    denominator: sp.Symbol
    #: With a subscript, if there are several.
    part: str

    @classmethod
    def of(cls, problem: Problem) -> Letters:
        taken = {*problem.symbols, *(tex.lstrip("\\") for tex in problem.latex.values())}

        def fresh(*names: str) -> sp.Symbol:
            numbered = (f"{names[0]}_{i}" for i in count())
            name = next(n for group in (names, numbered) for n in group if n not in taken)
            return sp.Symbol(name, positive=True)

        stems = {name.partition("_")[0].rstrip("0123456789") for name in taken}
        part = next((x for x in ("U", "V", "W", "Y", "Xi") if x not in stems), "Upsilon")
        written = problem.bound.written
        bound = written if written in problem.define else fresh("B", "F", "G", "Phi")
        rate, small = fresh("R", "rho", "psi", "Psi"), fresh("delta", "theta", "xi")
        return cls(bound, rate, small, fresh("D", "Delta", "Gamma"), part)


def limit(problem: Problem) -> Chain | None:
    """`n -> oo`, or `epsilon -> 0`."""
    if (symbol := problem.scale_symbol) is None:
        return None
    return chain(symbol, TENDS, sp.oo if problem.scale == symbol else sp.S.Zero)


def is_tuned(problem: Problem, form: Form) -> bool:
    return any(
        v.kind not in ("level", "kept") and problem.evaluate(v.quantity).has(*problem.tune)
        for v in form
    )


def lone(form: Form) -> Variable | None:
    """The variable, if the form is nothing else."""
    return next((v for v, exponent in form.items() if len(form) == 1 and exponent == ONE), None)


def size_of(problem: Problem, variable: Variable) -> int:
    return sum(not x.args for x in sp.preorder_traversal(problem.evaluate(variable.quantity)))


class Vocabulary:
    """Writes the forms and rows of one derivation."""

    def __init__(self, problem: Problem, certificates: Sequence[Certificate]) -> None:
        self.problem, self.letters = problem, Letters.of(problem)
        self.notation = certificates[0].notation
        programs = [p for c in certificates for cell in c.cells for p in cell.programs]
        long = [
            v
            for v in dict.fromkeys(v for program in programs for v in variables_of(program))
            if v.kind == "part" and not v.quantity.is_Symbol and size_of(problem, v) > _LONG_PART
        ]
        names = [self.letters.part + f"_{i}" * (len(long) > 1) for i in range(1, len(long) + 1)]
        self._named = {
            v: Variable(sp.Symbol(name, positive=True), "part")
            for v, name in zip(long, names, strict=True)
        }
        self._shown = self._named | {
            link.variable: Variable(_as_power(link.variable.quantity), "exp")
            for program in programs
            for link in program.links
            if link.variable.kind == "exp"
        }

    def exponent(self, exponent: Exponent, root: int = 1) -> sp.Expr:
        """The certificate's epsilon, to the power `root`, is the reader's small number."""
        if not has_epsilon(exponent):
            return self.notation.exponent(exponent)
        generators = [*self.notation.generators[:-1], self.letters.small ** sp.Rational(1, root)]
        above, below = (polynomial_expression(p, generators) for p in (exponent.num, exponent.den))
        return sp.factor_terms(sp.expand(above)) / sp.factor(below)

    def monomial(self, form: Form, root: int = 1) -> sp.Expr:
        form = Form({self._shown.get(v, v): exponent for v, exponent in form.items()})
        small = {v: exponent for v, exponent in form.items() if has_epsilon(exponent)}
        powers = (
            self.notation.monomial(Form.of(v)) ** self.exponent(e, root) for v, e in small.items()
        )
        return sp.Mul(self.notation.monomial(form.without(small)), *powers)

    def total(self, forms: Iterable[Form], root: int = 1) -> Quantity:
        terms = tuple(self.monomial(form, root) for form in dict.fromkeys(forms))
        return terms[0] if len(terms) == 1 else Total(terms)

    def order(self, order: Order) -> Quantity:
        """A rate, with the terms of a sum in the order in which the proof takes them."""
        if isinstance(order, Form) or order.largest:
            return self.total(leaves_of(order))
        return self.notation.order(order, sums=True)

    def inequality(self, rows: Sequence[Row], root: int = 1) -> Chain:
        """Rows that share their larger side, with what is tuned on the left."""
        first = rows[0]
        small, large = self.total((r.left for r in rows), root), self.monomial(first.right, root)
        tuned = [is_tuned(self.problem, side) for side in (first.left, first.right)]
        is_mirrored = tuned[1] > tuned[0] or not first.left
        if first.role == "part" and (variable := lone(first.right)):
            is_mirrored = variable.kind == "part"
        if is_mirrored:
            return chain(large, FAR_ABOVE if first.strict else AT_LEAST, small)
        return chain(small, FAR_BELOW if first.strict else AT_MOST, large)

    def statement(self, constraints: Iterable[Constraint]) -> Words:
        groups: dict[tuple[Form, bool], list[Row]] = {}
        choices = []
        for c in constraints:
            if isinstance(c, Choice):
                choices.append(self._either(c))
            else:
                groups.setdefault((c.right, c.strict), []).append(c)
        return listed(
            [*map(self.inequality, groups.values()), *choices], ", and " if choices else " and "
        )

    def _either(self, choice: Choice) -> Words:
        if not choice.alternatives:
            return ("a statement that is false for these parameters",)
        return words("either {}", listed(map(self.statement, choice.alternatives), " or "))

    def expansion(self, program: Program) -> Words:
        """The bound as a sum of terms, and what the conditions say of orders of magnitude."""
        if program.obstacle:
            return ()
        bound = self.letters.bound
        if not program.terms:
            return words("the bound {} is zero.", bound)
        total = self.total(term.form for term in program.terms)
        named = [
            chain(self._named[v].quantity, EQUAL, Formula(v.quantity, v.quantity))
            for v in variables_of(program)
            if v in self._named
        ]
        display = Display(chain(bound, ALIKE, total), "," if named else ".")
        opening = words("up to constant factors the bound is {}", display)
        if named:
            opening += words(" where {}.", listed(named))
        return sentences(
            [
                opening,
                self._origins(program.terms),
                *self._conditions(program),
                self._differences(program),
            ]
        )

    def _origins(self, terms: Sequence[Monomial]) -> Words:
        groups: dict[tuple[str, ...], list[Form]] = {}
        for term in terms:
            groups.setdefault(term.names[:1], []).append(term.form)
        if len(groups) < 2:
            return ()
        longest = max(groups, key=lambda names: len(groups[names]))
        is_rest = () not in groups and len(groups[longest]) > 2
        clauses: list[Words] = []
        for names, forms in groups.items():
            if names and not (is_rest and names == longest):
                verb = "" if clauses else plural(forms, " comes", " come")
                name = self.problem.symbols[names[0]]
                clauses.append(words("{}{} from {}", listed(map(self.monomial, forms)), verb, name))
        if is_rest:
            clauses.append(words("the other terms from {}", self.problem.symbols[longest[0]]))
        return words("Here {}.", listed(clauses, ", and "))

    def _conditions(self, program: Program) -> Iterable[Words]:
        for formula in self.problem.require:
            own = [c for c in program.require if any(r.source == formula for r in rows_of([c]))]
            is_renamed = formula.written.has(*self.problem.define)
            if own and (is_renamed or len([*rows_of(own)]) > len([*comparisons(formula.written)])):
                yield words("The condition {} gives {}.", formula, self.statement(own))

    def _differences(self, program: Program) -> Words:
        found = [v for v in variables_of(program) if v.kind == "difference"]
        if not found:
            kept = [c for c in program.guards if isinstance(c, Row) and c.left]
            pairs = (words("{} below {}", *map(self.monomial, (r.left, r.right))) for r in kept)
            text = "No difference is small, as the conditions keep {}, by a margin."
            return words(text, listed(dict.fromkeys(pairs))) if kept else ()
        text = (
            "The factor {} is harmless: it is at most of order {}, "
            "and a good tuning keeps it of that order."
        )
        guards = [row for row in rows_of(program.guards) if row.role == "part"]
        sides = {v: [row.left for row in guards if lone(row.right) is v] for v in found}
        return sentences(
            words(text, self.monomial(Form.of(v)), self.total(side))
            for v, side in sides.items()
            if side and any(v in term.form for term in program.terms)
        )


def _as_power(exponential: sp.Expr) -> sp.Expr:
    """`2^x` again for `exp(x*log(2))`, and likewise `(1 - h)^n`."""
    factors = sp.Mul.make_args(exponential.args[0])
    logs = [factor for factor in factors if isinstance(factor, sp.log)]
    return logs[0].args[0] ** (exponential.args[0] / logs[0]) if len(logs) == 1 else exponential


def range_of(program: Program) -> list[Constraint]:
    """What marks out the program's piece of the tuning's domain."""
    return [c for c in program.facts if any(row.role == "piece" for row in rows_of([c]))]


def variables_of(program: Program) -> list[Variable]:
    forms = [term.form for term in program.terms]
    forms += [row.form for row in rows_of([*program.require, *program.facts])]
    forms += [side for link in program.links for side in (link.inner, link.outer)]
    return list(dict.fromkeys(v for form in forms for v in form))


def epsilon_root(exponents: Iterable[Exponent]) -> int:
    """The largest k such that the exponents are functions of epsilon^k; 0 if they have none."""
    polynomials = (p for e in exponents if has_epsilon(e) for p in (e.num, e.den))
    return math.gcd(*(int(powers[-1]) for p in polynomials for powers in p.monoms()))
