"""What an index or an argument binds: in sums, in defined functions, and in sequences."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp
from sympy.core.function import AppliedUndef

from symrates.errors import InputError
from symrates.problem.messages import Key, KeyedError, label, shown
from symrates.problem.model import Problem, key_of
from symrates.problem.nodes import rebuilt, renamed
from symrates.problem.operators import Index, Ranged
from symrates.problem.plain import plain


def without_needless_arguments(problem: Problem) -> Problem:
    """Read `N(lambda)` as `N`, where N is defined without arguments, by a formula in lambda."""
    if not problem.has(AppliedUndef):
        return problem
    names = {name.name: name for name in problem.define}
    calls: dict[AppliedUndef, Key] = {}

    def drop(key: Key, tree: sp.Basic) -> sp.Basic:
        if isinstance(tree, AppliedUndef) and tree.name in names:
            calls.setdefault(tree, key)
            return names[tree.name]
        return rebuilt(tree, lambda arg: drop(key, arg))

    problem = problem.map_trees(drop)
    first: dict[str, AppliedUndef] = {}
    for call, key in calls.items():
        name = names[call.name]
        inside = (
            problem.symbols_in(problem.define[name]) | problem.define[name].written.free_symbols
        )
        is_own = all(x.is_Symbol and x.name in {y.name for y in inside} for x in call.args)
        if not is_own or first.setdefault(call.name, call) != call:
            doubt = (
                f"{label(key)}: {name} is defined without arguments, so {shown(plain(call))} is "
                f'unclear: define "{name}(x)" by a formula in x, or write the product {name}*(...)'
            )
            return replace(problem, doubts={"": doubt, **problem.doubts})
    return problem


def with_names_in_scope(problem: Problem) -> Problem:
    """Write out each name that holds the index of a sum around it, as `a` in `sum(a, i, 1, n)`."""
    if not (problem.functions or problem.has(Ranged)):
        return problem
    evaluator = problem.evaluator
    variables: dict[Key, dict[str, Index]] = {
        ("define", key_of(f)): {x.name: x for x in f.args} for f in problem.functions
    }
    calls = {call for _, f in problem.formulas() for call in f.written.atoms(AppliedUndef)}
    # A function that is only ever called at its own variables means the same either way.
    harmless = {
        ("define", key_of(f))
        for f in problem.functions
        if all(plain(call) == plain(f) for call in calls if call.func == f.func)
    }
    written_out: set[sp.Basic] = set()
    captured: dict[sp.Symbol, tuple[Key, str]] = {}

    def bind(key: Key, tree: sp.Basic, scope: dict[str, Index]) -> sp.Basic:
        if isinstance(tree, Ranged):
            body = bind(key, tree.body, scope | {tree.index.name: tree.index})
            return tree.func(body, tree.index, *(bind(key, x, scope) for x in tree.args[2:]))
        if scope and (meaning := evaluator.meaning(tree)) is not None:
            held = [x for x in evaluator.outline(tree).symbols if _is_bound_by(x, scope)]
            if held:
                written_out.add(tree)
                captured.update(
                    {
                        x: (key, tree.name)
                        for x in held
                        if key not in harmless or scope[x.name] not in variables[key].values()
                    }
                )
                return bind(key, renamed(meaning, lambda x: scope.get(x.name, x)), scope)
        elif scope and tree.is_Symbol and tree not in problem.declared_constant:
            _check_subscripts(tree, set(scope))
        return rebuilt(tree, lambda arg: bind(key, arg, scope))

    bound = problem.map_trees(lambda key, tree: bind(key, tree, variables.get(key, {})))
    free = bound.symbols_in(*bound.stated, *bound.assume) | {*bound.tune, bound.scale_symbol}
    for symbol in sorted(captured.keys() & free - {problem.index}, key=str):
        key, name = captured[symbol]
        raise KeyedError(
            key,
            f"the {symbol} in {name} may be the variable here or the symbol: rename one of them",
        )
    # A name that now stands nowhere is dropped, so that `--set` cannot seem to change it.
    rest = replace(bound, define={x: f for x, f in bound.define.items() if x not in written_out})
    return bound if written_out & {*rest.symbols.values()} else rest


def _is_bound_by(symbol: sp.Symbol, scope: dict[str, Index]) -> bool:
    return symbol.name in scope and not isinstance(symbol, Index)


def _check_subscripts(symbol: sp.Symbol, indices: set[str]) -> None:
    """`a_i` in a sum over i is no constant."""
    held = indices & set(symbol.name.split("_")[1:])
    if held and not isinstance(symbol, Index):
        raise InputError(
            f"{shown(symbol.name)} may depend on {min(held)}: define "
            f'{symbol} by a formula in {min(held)}, or add constant = ["{symbol}"]'
        )


def with_signed_indices(problem: Problem) -> Problem:
    """Make each index positive where its range says so, as it is in the `value` view."""

    def signed(tree: sp.Basic) -> sp.Basic:
        if isinstance(tree, Ranged):
            tree = problem.evaluator.with_signed_index(tree)
        return rebuilt(tree, signed)

    return problem.map_trees(lambda _, tree: signed(tree)) if problem.has(Ranged) else problem


def with_running_index(problem: Problem) -> Problem:
    """Find the one symbol along which the schedules and the recursion run."""
    if not (problem.recursion or problem.schedules):
        return problem
    outline = problem.evaluator.outline
    candidates = {schedule.args[0] for schedule in problem.schedules}
    if len(candidates) > 1:
        raise KeyedError(("tune",), "give all the schedules the same index")
    for i, step in enumerate(problem.recursion):
        terms = outline(step.written).terms
        if not terms:
            raise KeyedError(
                ("recursion", i), "this has no term of a sequence, such as r(t): move it to assume"
            )
        for term in sorted(terms, key=lambda term: (term not in step.written.args, plain(term))):
            symbols = {x for x in outline(term).symbols if not isinstance(x, Index)}
            if symbols and candidates and not symbols & candidates:
                raise KeyedError(
                    ("recursion", i),
                    f"{shown(plain(term))} does not hold the index {min(map(str, candidates))}: "
                    f"for a product, write {term.name}*(...)",
                )
            candidates = candidates & symbols or candidates or symbols
    if problem.scale_symbol in candidates:
        candidates = {problem.scale_symbol}
    if len(candidates) != 1:
        raise KeyedError(
            ("recursion",), "write the step along one index, as in r(t+1) <= r(t)/2 + 1/t"
        )
    (index,) = candidates
    _check_index(problem, index)
    return replace(problem, index=index)


def _check_index(problem: Problem, index: sp.Symbol) -> None:
    if index in problem.tune or index in problem.define:
        is_size = index in problem.tune and index in problem.symbols_in(problem.bound)
        if not is_size:
            raise KeyedError(("recursion",), f"the index {index} cannot be tuned or defined")
    has_role = index in (problem.scale_symbol, *problem.keep, *problem.tune) or problem.keeps_all
    if index in problem.symbols_in(problem.bound) and not has_role:
        size = problem.scale_symbol or "a kept symbol"
        raise KeyedError(("bound",), f"{index} is the running index: take the term at {size}")
    for i, step in enumerate(problem.recursion):
        for symbol in sorted(problem.symbols_in(step) - {*problem.declared_constant}, key=str):
            try:
                _check_subscripts(symbol, {index.name})
            except InputError as error:
                letter = symbol.name.split("_")[0]
                cause = f"{error}; a sequence is written {letter}({index})"
                raise KeyedError(("recursion", i), cause) from None
