"""What the formulas of one problem share as they are read."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass
class Vocabulary:
    """The names that may stand before a bracket."""

    #: The `define` names that take no arguments.
    defined: set[str] = field(default_factory=set)
    #: The `define` names that take arguments, with how many.
    functions: dict[str, int] = field(default_factory=dict)
    #: Tuned schedules, and the sequences of the recursion. Each takes one argument.
    sequences: set[str] = field(default_factory=set)
    #: Filled by the parser: spots that have a second reading. See `Problem.doubts`.
    doubts: list[str] = field(default_factory=list)
