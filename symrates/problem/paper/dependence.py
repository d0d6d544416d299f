r"""A name that holds a tuned symbol or the scale, such as `C_\lambda`, may not be a constant."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field

from symrates.problem.latex.scope import Named, Scope
from symrates.problem.messages import shown


@dataclass
class Dependence:
    #: Names to keep, because they change with the scale or with a kept symbol.
    keep: list[str] = field(default_factory=list)
    #: For each name that needs a word from the user, the message.
    doubts: dict[str, str] = field(default_factory=dict)


def dependence(names: Collection[str], scope: Scope, kept: Collection[str]) -> Dependence:
    """`names` are those that the problem uses."""
    found = Dependence()
    # If |S| is tuned, then whatever holds S may change with it.
    owners = {
        symbol: name
        for name, named in scope.named.items()
        if named.is_quantity and (name in scope.tuned or name == scope.scale)
        for symbol in named.holds
    }
    for name in names:
        named = scope.named.get(name)
        if named is None or (scope.has_role(name) and name not in kept) or scope.spelling_of(name):
            continue
        inside = scope.written_out(named.holds)
        inside |= {owners[symbol] for symbol in inside if symbol in owners}
        define, constant = f"--define '{name}=...'", f"--constant {name}"
        if scope.holds_tuned(inside):
            cause = f"{min(inside & scope.tuned or scope.tuned)}, which is tuned"
            options = f"{define}, or with {constant} if it does not"
            found.doubts[name] = _message(named, cause, options)
        elif name in kept:
            continue
        elif scope.scale in inside and named.is_quantity:
            options = f"{define}, with --keep {name} to leave it open, or with {constant}"
            found.doubts[name] = _message(named, f"the scale {scope.scale}", options)
        elif scope.scale in inside or not inside.isdisjoint(kept):
            found.keep.append(name)
    return found


def _message(named: Named, cause: str, options: str) -> str:
    advice = f"; {named.advice}" if named.advice else ""
    return f"{shown(named.typed)} may depend on {cause}: say how with {options}{advice}"
