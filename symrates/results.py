"""What `derive`, `check` and `compare` return. Every rendering is made from these values."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, is_dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, TypeVar

import sympy as sp

from symrates.display import Displayed
from symrates.later import may_come_later
from symrates.problem.model import Claim, Formula, Problem, Typeset
from symrates.problem.nodes import renamed
from symrates.problem.pickling import reduced

if TYPE_CHECKING:
    from symrates.certificate import Certificate
    from symrates.kernel.theorem import Outcome


T = TypeVar("T")
# These stay on the internal symbols, on which the reports and the checker work.
_INTERNAL = ("problem", "certificate", "claim", "binding", "proof")


class ByName(dict[sp.Expr, T]):
    """Keyed by symbols, which may also be given by name: `tuning["lambda"]`."""

    def _key(self, key: object) -> Any:
        names = (symbol for symbol in self if isinstance(key, str) and str(symbol) == key)
        return next(names, key)

    def __getitem__(self, key: Any) -> T:
        return super().__getitem__(self._key(key))

    def __contains__(self, key: object) -> bool:
        return super().__contains__(self._key(key))

    def get(self, key: Any, default: Any = None) -> Any:
        return super().get(self._key(key), default)


class _HasTuning:
    tuning: Mapping[sp.Expr, Any]

    def __post_init__(self) -> None:
        object.__setattr__(self, "tuning", ByName(self.tuning))


@may_come_later("range")
@dataclass(frozen=True)
class Tuning:
    """The choice of one tuned symbol: `scale^-alpha * log^log_power * loglog^loglog_power`."""

    #: A choice that attains the rate. It carries a constant where the constant matters.
    order: sp.Expr
    #: None unless `order` is a product of powers of the scale and its logs.
    alpha: sp.Expr | None = None
    log_power: sp.Expr | None = None
    loglog_power: sp.Expr | None = None
    #: Where the optimum is not unique: any order between these two keeps the rate, while the
    #: other symbols stay at their `order`. The ends may be 0 and oo.
    range: tuple[sp.Expr, sp.Expr] | None = None
    #: Where conditions bind, `order * C^rescaling` meets them for every large enough constant C.
    rescaling: sp.Expr | None = None
    #: Whether `order` carries constants. They suffice for the rate, and need not be the best.
    has_constants: bool = False


@dataclass(frozen=True)
class Term:
    """A term of the bound or of a condition, without its constant factor."""

    monomial: sp.Expr
    #: The `define` names that the term comes from, outermost first.
    names: tuple[str, ...] = ()


@dataclass(frozen=True)
class SharpConstants(_HasTuning):
    """The minimum is asymptotic to `rate * Case.rate`, at `tuning[x] * Case.tuning[x].order`."""

    #: Where in the case this holds: on its boundary more terms may tie.
    when: sp.Basic
    rate: sp.Expr
    tuning: Mapping[sp.Symbol, sp.Expr]


@dataclass(frozen=True)
class Explicit(_HasTuning):
    """Where `valid` holds, `tuning` is feasible as written and the bound there is at most `upper`.

    No feasible tuning gets below `lower`. Under goal "max" the two sides change roles.
    """

    valid: sp.Basic
    tuning: Mapping[sp.Expr, sp.Expr]
    upper: sp.Expr | None
    lower: sp.Expr | None
    proof: Any = field(default=None, repr=False, compare=False)

    def sides(self, goal: str) -> tuple[sp.Expr | None, sp.Expr | None]:
        """The side that the tuning attains, and the side that no tuning beats."""
        return (self.upper, self.lower) if goal == "min" else (self.lower, self.upper)


@dataclass(frozen=True)
class Exact(_HasTuning):
    """The optimum in closed form. If it is not `attained`, `tuning` is where it is approached."""

    tuning: Mapping[sp.Expr, sp.Expr]
    value: sp.Expr
    attained: bool = True
    proof: Any = field(default=None, repr=False, compare=False)


@may_come_later("balance", "binding", "sharp", "certificate")
@dataclass(frozen=True)
class Case(Typeset, _HasTuning):
    """The answer on one region of the parameters."""

    #: Read together with `assume`.
    when: sp.Basic
    #: "infeasible": no tuning meets `require`. "vanishing": the infimum is 0. "unbounded": the
    #: supremum is infinite. None of these has a rate.
    outcome: Outcome
    #: `scale^-beta * log^log_power * loglog^loglog_power`; with `keep`, a (min of) sum(s).
    rate: sp.Expr | None = None
    beta: sp.Expr | None = None
    log_power: sp.Expr | None = None
    loglog_power: sp.Expr | None = None
    tuning: Mapping[sp.Symbol, Tuning] = field(default_factory=dict)
    #: The terms of the bound that set the rate.
    balance: tuple[Term, ...] = ()
    #: The `require` conditions that hold with equality, up to constants, at the tuning.
    binding: tuple[Formula, ...] = ()
    #: True if a condition binds that was given up to a constant factor, with `<~`.
    up_to_constants: bool = False
    #: True if the input hid powers of logs, so that only the powers of the answer are meant.
    up_to_logs: bool = False
    #: False if the tuning is proved to reach the rate, but nothing shows that none does better.
    optimal: bool = True
    #: If it is not `optimal`, what stopped the proof.
    doubt: str = ""
    #: If it is not `optimal`, the log of the optimum may still be known: it is asymptotic to this.
    exponent: sp.Expr | None = None
    sharp: SharpConstants | None = None
    explicit: Explicit | None = None
    #: Why there is no `explicit`, if one was asked for.
    no_explicit: str = ""
    exact: Exact | None = None
    #: The order of the least `cost` among the tunings that keep the rate. `tuning` attains it.
    cost: sp.Expr | None = None
    #: The order of the least scale at which the bound is at most `target`.
    complexity: sp.Expr | None = None
    #: What `complexity` asks of the target, if anything.
    complexity_when: sp.Basic = sp.true
    #: If terms without a tuned symbol set the rate, the rate of the rest. `tuning` attains it.
    excess: sp.Expr | None = None
    certificate: Certificate | None = field(default=None, repr=False, compare=False)

    def as_certified(self) -> Case:
        """The wider case of the rates, if an exact optimum has split it."""
        wider = self.certificate and self.certificate.when
        return self if wider is None else replace(self, when=wider)

    __reduce__ = reduced


@dataclass(frozen=True)
class Gap:
    """A region that was not decided, and what stopped the proof."""

    when: sp.Basic
    reason: str
    #: Whether more time might have decided it.
    timed_out: bool = False

    __reduce__ = reduced


@dataclass(frozen=True)
class Derivation(Typeset, Displayed, renderer="terminal", brief="cases gaps"):
    """Cases that, with the gaps, cover all that `assume` allows."""

    problem: Problem
    cases: tuple[Case, ...]
    gaps: tuple[Gap, ...] = ()


@dataclass(frozen=True)
class Counterexample:
    """Exact values at which a claim fails."""

    #: Values of the parameters; kept symbols are given as functions of the scale.
    values: Mapping[sp.Symbol, sp.Expr]
    #: One sentence: what is too large there, or which condition fails.
    reason: str
    #: The term that exceeds the claim there, if a term does.
    term: Term | None
    claimed: sp.Expr
    #: The right rate or value at these values; None if there is none.
    rate: sp.Expr | None


@dataclass(frozen=True)
class Judgement:
    claim: Claim
    verdict: Literal["tight", "loose", "false", "undecided"]
    counterexample: Counterexample | None = None
    #: For "loose", where the bound gives better; for "undecided", what stopped the proof; for
    #: "tight", that the tuning works only times a constant, if so.
    reason: str = ""


@dataclass(frozen=True)
class Check(Typeset, Displayed, renderer="terminal", brief="claims"):
    derivation: Derivation
    claims: tuple[Judgement, ...]


@dataclass(frozen=True)
class Region:
    """Which of two bounds has the smaller rate on one region."""

    when: sp.Basic
    #: "neither" arises with `keep`: each is better for some values of the kept symbols.
    better: Literal["first", "second", "equal", "neither"]
    first: sp.Expr | None
    second: sp.Expr | None

    __reduce__ = reduced


@dataclass(frozen=True)
class Comparison(Typeset, Displayed, renderer="terminal", brief="regions"):
    first: Derivation
    second: Derivation
    regions: tuple[Region, ...]


def in_own_symbols(result: T, own: Mapping[sp.Symbol, sp.Symbol] | None = None) -> T:
    """The result in the caller's own SymPy symbols."""
    own = result.problem.own_symbols if own is None else own  # type: ignore[attr-defined]

    def convert(value: Any) -> Any:
        if isinstance(value, sp.Basic):
            return renamed(value, lambda symbol: own.get(symbol, symbol))
        if isinstance(value, tuple):
            return tuple(map(convert, value))
        if isinstance(value, Mapping):
            return {convert(k): convert(member) for k, member in value.items()}
        if is_dataclass(value) and not isinstance(value, type):
            names = [field.name for field in fields(value) if field.name not in _INTERNAL]
            return replace(value, **{name: convert(getattr(value, name)) for name in names})
        return value

    return convert(result) if own else result


def in_problem_symbols(derivation: Derivation) -> Derivation:
    """Cases come in the caller's own SymPy symbols, and certificates in the problem's."""
    own = derivation.problem.own_symbols
    return in_own_symbols(derivation, {theirs: ours for ours, theirs in own.items()})
