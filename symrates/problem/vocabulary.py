"""What the formulas of one problem share: which names take arguments, and what each stands for."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Named:
    r"""A symbol that was written with other symbols in it: `a_n`, `\|x_0 - x^*\|`, `D(x, y)`."""

    #: As the author wrote it, for messages and the terminal.
    text: str
    #: The plain names of the symbols in its subscripts, bars or arguments.
    holds: frozenset[str]
    #: How to typeset it. Empty if its name says so, as `a_n` does.
    latex: str = ""
    #: True for a norm, an expectation or a call; false for a letter with subscripts.
    is_quantity: bool = True


@dataclass
class Vocabulary:
    """All names are those of the plain syntax."""

    #: The `define` names that take no arguments.
    defined: set[str] = field(default_factory=set)
    #: The `define` names that take arguments, with how many.
    functions: dict[str, int] = field(default_factory=dict)
    #: Tuned schedules, and the sequences of the recursion. Each takes one argument.
    sequences: set[str] = field(default_factory=set)
    tuned: set[str] = field(default_factory=set)
    scale: str | None = None
    #: The paper whose macros and labels serve every LaTeX formula.
    paper: Any = None
    #: Filled by the readers as they go.
    named: dict[str, Named] = field(default_factory=dict)
    #: Sentences on how the input was read, which every answer prints.
    notes: list[str] = field(default_factory=list)
