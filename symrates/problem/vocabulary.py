"""What the formulas of one problem share as they are read."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Quantity:
    """A norm, an expectation, a call or a subscripted letter that stands as one symbol."""

    text: str
    #: Empty for a letter, whose name says how to typeset it.
    latex: str
    #: The names inside it, and in their subscripts.
    holds: frozenset[str]


@dataclass
class Vocabulary:
    """What a name means before a bracket or between bars."""

    #: The `define` names that take no arguments.
    defined: set[str] = field(default_factory=set)
    #: The `define` names that take arguments, with how many.
    functions: dict[str, int] = field(default_factory=dict)
    #: Tuned schedules, and the sequences of the recursion. Each takes one argument.
    sequences: set[str] = field(default_factory=set)
    #: The names that stand somewhere outside all bars, so that `|x|` is an absolute value.
    outside_bars: set[str] = field(default_factory=set)
    #: Filled by the parser, by name.
    quantities: dict[str, Quantity] = field(default_factory=dict)
    #: Filled by the parser: each cosh, sinh or tanh that it wrote out, with its argument's names.
    hyperbolic: set[tuple[str, frozenset[str]]] = field(default_factory=set)
    #: Filled by the parser: spots that have a second reading. See `Problem.doubts`.
    doubts: list[str] = field(default_factory=list)
