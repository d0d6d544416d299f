"""What the formulas of one problem share: the roles of symbols, and the names made so far."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from symrates.problem.latex.names import Name


@dataclass(frozen=True)
class Named:
    r"""A symbol that was written with other symbols in it: `a_n`, `\|x_0 - x^*\|`, `D(x, y)`."""

    typed: str
    holds: frozenset[str]
    #: In standard commands.
    latex: str
    #: False for a letter with a subscript.
    is_quantity: bool = True
    #: How else the writer may have meant it, as the end of a sentence.
    advice: str = ""


@dataclass
class Scope:
    """All names are those of the plain syntax."""

    #: The `define` names, with the symbols that their formulas hold, arguments aside.
    defined: dict[str, set[str]] = field(default_factory=dict)
    #: Names that take arguments: those of `define`, tuned schedules and sequences.
    functions: set[str] = field(default_factory=set)
    tuned: set[str] = field(default_factory=set)
    scale: str | None = None
    #: The names under `keep`, `constant` and `set`.
    declared: set[str] = field(default_factory=set)
    #: The plain text of the bound in the display with this label.
    reference: Callable[[str], str] | None = None
    named: dict[str, Named] = field(default_factory=dict)
    #: The arguments with which each of `defined` was written.
    arguments: dict[str, list[str]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    #: Whether an entry that gives a role is being read. There `\cosh(h)` is a name.
    reads_names: bool = False
    #: Where this is a list, a doubtful formula is read as a plain product or power and its fault
    #: is put here, so that a derivation file with such a formula still opens.
    doubts: list[str] | None = None

    def has_role(self, name: str) -> bool:
        return name == self.scale or any(
            name in x for x in (self.tuned, self.declared, self.defined)
        )

    def written_out(self, names: Collection[str]) -> set[str]:
        """The names, and all that their definitions hold."""
        found, pending = set[str](), [*names]
        while pending:
            if (name := pending.pop()) not in found:
                found.add(name)
                pending += self.defined.get(self.spelling_of(name) or name, ())
        return found

    def varies(self, names: Collection[str]) -> bool:
        """Whether one of the names is, or is defined through, a tuned symbol or the scale."""
        return not self.written_out(names).isdisjoint({*self.tuned, self.scale})

    def holds_tuned(self, holds: Collection[str]) -> bool:
        r"""A schedule gamma(t) is held as `\gamma_t` too."""
        names = self.written_out(holds)
        names |= {name.rpartition("_")[0] for name in names} & self.functions
        return not self.tuned.isdisjoint(self.written_out(names))

    def spelling(self, name: Name, typed: Collection[str] = ()) -> str | None:
        r"""The `define` name that a symbol spells: `\hat N_1` may be N_hat_1, Nhat1 or hatN1."""
        known = (*self.defined, *self.functions)
        if not known:
            return None
        if str(name) in known:
            return str(name)
        tail = "".join(name.subscripts + name.marks)
        front, back = "".join(reversed(name.decorations)), "".join(name.decorations)
        spellings = (name.letter + back + tail, front + name.letter + tail)
        return min(
            (x for x in known if x.replace("_", "") in spellings and x not in typed), default=None
        )

    def spelling_of(self, plain: str) -> str | None:
        if not (self.defined or self.functions):
            return None
        return plain if plain in self.defined else self.spelling(Name.split(plain))

    def stand_in(self, name: Name, typed: Collection[str]) -> str | None:
        r"""N for `\mathcal N`, if N is defined and the formula has no plain N."""
        plain = str(replace(name, decorations=()))
        fits = name.decorations in (("cal",), ("scr",)) and plain not in typed
        return plain if fits and (plain in self.defined or plain in self.functions) else None

    @contextmanager
    def trial(self) -> Iterator[None]:
        """For a reading that may be thrown away: it raises its doubts, and leaves no notes."""
        doubts, notes, self.doubts = self.doubts, len(self.notes), None
        try:
            yield
        finally:
            self.doubts = doubts
            del self.notes[notes:]

    def note(self, sentence: str) -> None:
        if sentence not in self.notes:
            self.notes.append(sentence)
