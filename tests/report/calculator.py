"""A reader with a calculator: each printed step is evaluated with mpmath, the engine unseen.

A step up to constants is a claim about sequences. So the reader draws values of all symbols at two
sizes far apart, keeps those that meet the printed hypotheses, and sees whether a ratio grows.
"""

import random
from collections import Counter

import mpmath
import sympy as sp

from symrates.problem import Formula
from symrates.prose import Chain, Display, Lines, Powers, Total, chain

VALUES = [sp.Rational(k, 8) for k in (1, 2, 3, 4, 4, 6, 7, 8, 8, 10, 12, 16, 16, 24, 32, 64)]
mp = mpmath.MPContext()
FUNCTIONS = {
    sp.Add: lambda *terms: mp.fsum(terms),
    sp.Mul: lambda *factors: mp.fprod(factors),
    sp.Pow: lambda base, exponent: tame(exponent * mp.log(abs(base) or 1)) and base**exponent,
    sp.log: mp.log,
    sp.exp: lambda x: tame(x) and mp.exp(x),
    sp.Min: min,
    sp.Max: max,
    sp.Abs: abs,
    sp.ceiling: mp.ceil,
    sp.floor: mp.floor,
    sp.factorial: mp.factorial,
    sp.binomial: mp.binomial,
}


class NoValue(ArithmeticError):
    """Not real, or beyond the precision."""


def tame(exponent):
    if mp.mag(exponent) > mp.prec - 100:
        raise NoValue
    return True


def value(math, at, known):
    """`at` gives each symbol a number, or a formula for it."""
    if isinstance(math, Formula):
        return value(math.value, at, known)
    if isinstance(math, Total):
        return mp.fsum(value(term, at, known) for term in math.terms)
    if isinstance(math, Powers):
        return mp.fprod(value(x, at, known) ** value(k, at, known) for x, k in math.factors)
    if not isinstance(math, sp.Basic):
        return math
    if math not in known:
        if math.is_Symbol:
            found = value(at[math.name], at, known)
        elif math.is_Rational:
            found = mp.mpf(math.p) / math.q
        elif not math.args:
            found = +{sp.E: mp.e, sp.pi: mp.pi}[math]
        else:
            found = FUNCTIONS[math.func](*(value(x, at, known) for x in math.args))
        if not isinstance(found, mp.mpf) or not mp.isfinite(found):
            raise NoValue
        known[math] = found
    return known[math]


class Sequence:
    """The values of all symbols, at a smaller size and a larger."""

    def __init__(self, *ends):
        self.ends = [(at, {}) for at in ends]

    def with_values(self, values):
        """Each is a formula, or a function of the log of the size."""
        return Sequence(
            *(
                at
                | {
                    x: f(at["size"]) if callable(f) and not isinstance(f, sp.Basic) else f
                    for x, f in values.items()
                }
                for at, _ in self.ends
            )
        )

    def values(self, math):
        return [value(math, *end) for end in self.ends]

    def holds(self, statement, surely=False):
        """A hypothesis must hold `surely`. A conclusion gets the benefit of the doubt."""
        if isinstance(statement, Formula):
            return self.holds(statement.value, surely)
        if isinstance(statement, Chain):
            links = zip(statement.parts, statement.relations, statement.parts[1:], strict=False)
            return all(self._relates(*link, surely) for link in links)
        if statement.is_Relational:
            return self._relates(statement.lhs, statement.rel_op, statement.rhs, surely)
        join = all if statement is sp.true or isinstance(statement, sp.And) else any
        return join(self.holds(member, surely) for member in statement.args)

    def meets(self, hypotheses):
        try:
            return all(self.holds(hypothesis, surely=True) for hypothesis in hypotheses)
        except (NoValue, ZeroDivisionError):
            return False

    def _relates(self, left, relation, right, surely):
        if relation == "->":
            return True
        if relation.startswith(">"):
            return self._relates(right, relation.replace(">", "<"), left, surely)
        if relation == "~":
            return all(self._relates(a, "<~", b, surely) for a, b in ((left, right), (right, left)))
        pairs = list(zip(self.values(left), self.values(right), strict=True))
        if relation in ("<~", "<<"):
            if any(a <= 0 or b <= 0 for a, b in pairs):
                return all(a <= 0 <= b or (a < 0 and b < 0) for a, b in pairs[not surely :])
            first, second = (mp.log(a / b) for a, b in pairs)
            if relation == "<<":
                return second - first < (-1 if surely else 0)
            return second - first < 0.02 if surely else second - first < 0.7 or second < 1
        for a, b in pairs[not surely :]:
            sign = 0 if mp.almosteq(a, b, mp.eps**0.8 if surely else 1e-25, 0) else mp.sign(a - b)
            if sign not in {"<": [-1], "<=": [-1, 0], "!=": [-1, 1]}.get(relation, [0]):
                return False
        return True


def statements_in(words):
    for piece in words:
        if isinstance(piece, Lines):
            yield from (line for line, _ in piece.rows)
        elif isinstance(piece, Display):
            yield from statements_in([piece.math])
        elif isinstance(piece, Chain | sp.logic.boolalg.Boolean) and not isinstance(
            piece, sp.Symbol
        ):
            yield piece
        elif isinstance(piece, Formula):
            yield from statements_in([piece.value])


def with_regions(paragraphs):
    """A heading such as "Lower bound for r < 1" holds until the next."""
    where = []
    for paragraph in paragraphs:
        where = [*statements_in(paragraph.heading)] if paragraph.heading else where
        yield where, paragraph


class Reader:
    """`read` raises AssertionError at a false step. `counts` has the steps that were tested."""

    def __init__(self, derivation, proof, seed=0, draws=3, precise=False):
        self.problem, self.cases, self.proof = derivation.problem, derivation.cases, proof
        self.rng, self.draws, self.counts = random.Random(seed), draws, Counter()
        self.precise = precise
        self.large = self.problem.fresh_symbol("C", "K", "Z")
        self.free = self.problem.fresh_symbol("Q", "U", "Y")

    def read(self):
        problem = self.problem
        varying = {*problem.tune, *problem.keep, problem.scale_symbol}
        powers = (p for f in problem.stated for p in f.value.atoms(sp.Pow, sp.exp))
        has_exp = any(power.exp.free_symbols & varying for power in powers)
        tunings = [choice for case in self.cases for choice in case.tuning.values()]
        self._is_logarithmic = (
            len(tunings) == 1
            and not problem.keep
            and any(
                choice.rescaling and choice.alpha == 0 and choice.log_power for choice in tunings
            )
        )
        has_exp = has_exp and not self._is_logarithmic
        # An exponent needs all its digits. Elsewhere the sizes can be far enough apart for logs.
        self.sizes, digits = ((40, 400), 700) if has_exp or self.precise else ((10**4, 10**8), 60)
        for case, argument in zip(self.cases, self.proof.cases, strict=True):
            with mp.workdps(digits):
                self._case(case, argument)
            for aside in argument.further:
                reader = Reader(aside.derivation, aside.proof, precise=self.precise)
                reader.large = self.large
                self.counts += reader.read()
        return self.counts

    def _case(self, case, argument):
        for where, paragraph in with_regions(argument.attained):
            taken = (p for w, p in with_regions(argument.attained) if w == where)
            tuning = self._tuning(statements_in(piece for p in taken for piece in p.words))
            drawn = (s.with_values(tuning) for s in self._settings(case, where))
            if self._is_logarithmic:
                # A log outgrows the large constant only at some values of the parameters.
                drawn = (s for s in drawn if s.meets(self.problem.require))
            for sequence in self._meeting(drawn, paragraph.given):
                assert all(map(sequence.holds, self.problem.require)), "not admissible"
                if case.rate is not None:
                    relation = "<~" if self.problem.goal == "min" else ">~"
                    assert sequence.holds(chain(self.problem.bound, relation, case.rate))
                self._paragraph(sequence, paragraph, "attained")
        for part in (
            self.proof.opening * (case.outcome != "infeasible"),
            argument.expansion,
            argument.unbeaten,
        ):
            for where, paragraph in with_regions(part):
                drawn = (self._moved(case, s) for s in self._settings(case, where))
                has_value = chain(self.problem.bound, "=", self.problem.bound)
                for sequence in self._meeting(
                    drawn, [*self.problem.require, *paragraph.given, has_value]
                ):
                    assert not paragraph.is_absurd, paragraph
                    self._paragraph(
                        sequence,
                        paragraph,
                        "unbeaten" if part is argument.unbeaten else "expansion",
                    )

    def _tuning(self, statements):
        chains = [c for c in statements if isinstance(c, Chain) and c.relations == ("=",)]
        return {
            x.name: next(c.parts[1] for c in chains if c.parts[0] == x) for x in self.problem.tune
        }

    def _meeting(self, sequences, hypotheses):
        met = (sequence for sequence in sequences if sequence.meets(hypotheses))
        return (sequence for _, sequence in zip(range(self.draws), met, strict=False))

    def _paragraph(self, sequence, paragraph, part):
        for statement in statements_in(paragraph.words):
            try:
                assert sequence.holds(statement), (statement, paragraph.given, sequence.ends[0][0])
            except NoValue:
                continue
            self.counts[part] += 1
            means = (p for p in getattr(statement, "parts", ()) if isinstance(p, Powers))
            for mean in means if part == "unbeaten" else ():
                weights = [sequence.values(weight)[0] for _, weight in mean.factors]
                assert min(weights) >= 0 and mp.almosteq(mp.fsum(weights), 1, 1e-25), mean

    def _settings(self, case, where):
        """All but the tuned symbols. A kept one is fixed, or a power of the size or of its log."""
        problem, letters, rng = self.problem, self.proof.letters, self.rng
        fixed = {x.name: part for x, part in problem.define.items()}
        fixed |= {x.name: number for x, number in problem.fixed.items()}
        fixed |= {letters.bound.name: problem.bound, letters.rate.name: case.rate}
        fixed |= {letters.small.name: mp.mpf(1) / 64, self.large.name: mp.mpf(10) ** 9}
        start = Sequence(*(fixed | {"size": mp.mpf(size)} for size in self.sizes))
        found = 0
        for _ in range(600):
            values = {x.name: rng.choice(VALUES) for x in (*problem.parameters, *problem.constants)}
            values |= {x.name: self._growth(4) for x in (*problem.keep, self.free)}
            if problem.scale is not None:
                sign = 1 if problem.scale.is_Symbol else -1
                values[problem.scale_symbol.name] = lambda size, sign=sign: mp.exp(sign * size)
            sequence = start.with_values(values)
            if sequence.meets([*problem.assume, case.when, *where]):
                yield sequence
                if (found := found + 1) == 8 * self.draws:
                    return

    def _growth(self, steps):
        rng = self.rng
        factor = mp.mpf(rng.choice([1, 1, 0.5, 1.5, 3]))
        power, log = rng.choice(
            [(0, 0), (0, rng.choice([-1, 1])), *[(rng.randint(-steps, steps), 0)] * 2]
        )
        return lambda size: factor * mp.exp(size * power / 4) * size**log

    def _moved(self, case, sequence):
        """Any choice at all: near the tuning, or with no regard to it."""
        moved = {}
        for x in self.problem.tune:
            moved[f"{x.name} moved by"] = (
                self._growth(2) if self.rng.random() * len(self.problem.tune) < 0.9 else mp.one
            )
            factor = sp.Symbol(f"{x.name} moved by")
            choice = case.tuning.get(x) if self.rng.random() < 0.75 else None
            if choice:
                factor = Powers(
                    ((factor, 1), (choice.order, 1), (self.large, choice.rescaling or 0))
                )
            moved[x.name] = factor
        return sequence.with_values(moved)
