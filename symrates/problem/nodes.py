"""Unevaluated SymPy nodes that keep their arguments in the order given."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cmp_to_key
from itertools import count

import sympy as sp
from sympy.core.relational import Relational
from sympy.logic.boolalg import BooleanAtom

from symrates.problem.operators import Index, Ranged


def node(head: type, args: Sequence[sp.Basic]) -> sp.Basic:
    """`head(*args)`, exactly as given."""
    if head is sp.Add or head is sp.Mul:
        return head._from_args(args, True)  # the constructor takes ten times as long
    if head is sp.Pow:
        made = sp.Expr.__new__(head, *args)
        made.is_commutative = True
        return made
    if head not in (sp.Min, sp.Max, sp.And, sp.Or):
        return head(*args, evaluate=False)
    if len(args) == 1:
        return args[0]
    # Even with evaluate=False these four sort their arguments, and And and Or simplify them.
    made = sp.Basic.__new__(head, *args)
    made._argset = frozenset(args)
    return made


def negated(tree: sp.Expr) -> sp.Expr:
    if tree.is_Rational:
        return -tree
    first, *rest = sp.Mul.make_args(tree)
    if first.is_Rational and first.p > 0:
        return node(sp.Mul, [-first, *rest])
    return node(sp.Mul, [sp.S.NegativeOne, first, *rest])


def logarithm(argument: sp.Basic, base: sp.Basic) -> sp.Basic:
    divisor = node(sp.Pow, [node(sp.log, [base]), sp.S.NegativeOne])
    return node(sp.Mul, [node(sp.log, [argument]), divisor])


def looks_negative(term: sp.Basic) -> bool:
    """Whether a term is written with a minus sign."""
    numbers = [factor for factor in sp.Mul.make_args(term) if factor.is_Rational]
    return sum(number.p < 0 for number in numbers) % 2 == 1


def subtracts(tree: sp.Basic) -> bool:
    """Whether it is a sum with a term that is written with a minus sign."""
    return bool(tree.is_Add) and any(map(looks_negative, tree.args))


def plus_and_minus(difference: sp.Expr) -> list[sp.Expr]:
    """b and a for b - a."""
    minus, plus = sp.sift(sp.Add.make_args(difference), looks_negative, binary=True)
    return [sp.Add(*plus), -sp.Add(*minus)]


@sp.cacheit
def symbols_in(tree: sp.Basic) -> frozenset[sp.Symbol]:
    """`tree.free_symbols`, which SymPy works out anew each time."""
    if tree.is_Symbol or isinstance(tree, Ranged):
        return frozenset(tree.free_symbols)
    return frozenset().union(*map(symbols_in, tree.args))


@sp.cacheit
def parts_of(tree: sp.Basic) -> tuple[sp.Basic, ...]:
    """The tree and all that is in it, in the order of `sp.preorder_traversal`."""
    parts, pending = [], [tree]
    while pending:
        parts.append(part := pending.pop())
        pending += part.args[::-1]
    return tuple(parts)


def exponents_in(tree: sp.Basic) -> list[sp.Expr]:
    """The exponent of each power and each exponential in it."""
    return [part.as_base_exp()[1] for part in parts_of(tree) if part.func in (sp.Pow, sp.exp)]


def is_exponential_in(factor: sp.Expr, x: sp.Symbol) -> bool:
    return bool(factor.as_base_exp()[1].has(x))


def is_log_or_root(tree: sp.Basic) -> bool:
    """Whether it limits the sign of its first argument. Any power that is not whole does."""
    return isinstance(tree, sp.log) or bool(tree.is_Pow and not tree.exp.is_Integer)


def is_condition(tree: sp.Basic) -> bool:
    return isinstance(tree, Relational | sp.And | sp.Or | BooleanAtom)


def rebuilt(tree: sp.Basic, change: Callable[[sp.Basic], sp.Basic]) -> sp.Basic:
    """The same node with each argument changed. `xreplace` would evaluate it."""
    args = [change(arg) for arg in tree.args]
    is_same = all(new is old for new, old in zip(args, tree.args, strict=True))
    return tree if is_same else node(tree.func, args)


def renamed(tree: sp.Basic, rename: Callable[[sp.Symbol], sp.Symbol]) -> sp.Basic:
    """The same tree on other symbols. The indices of its sums stay as they are."""
    if tree.is_Symbol and not isinstance(tree, Index):
        return rename(tree)
    return rebuilt(tree, lambda arg: renamed(arg, rename))


def substituted(tree: sp.Basic, values: Mapping[sp.Symbol, sp.Basic]) -> sp.Basic:
    """The tree with values for some symbols. An index that would capture one is renamed."""
    if tree.is_Symbol:
        return values.get(tree, tree)
    if not isinstance(tree, Ranged):
        return rebuilt(tree, lambda arg: substituted(arg, values))
    free = tree.body.free_symbols - {tree.index}
    taken = {y.name for x in free for y in values.get(x, x).free_symbols}
    index = fresh_index(tree.index, taken)
    body = substituted(tree.body, {**values, tree.index: index})
    return tree.func(body, index, substituted(tree.low, values), substituted(tree.high, values))


def fresh_index(index: sp.Symbol, taken: set[str]) -> Index:
    names = (f"{index.name}_{i}" if i else index.name for i in count())
    return Index(next(name for name in names if name not in taken), **index.assumptions0)


def ranged(head: type, body: sp.Basic, symbol: sp.Symbol, *limits: sp.Basic) -> Ranged:
    """A sum or the like, in whose body `symbol` becomes the index."""
    index = Index(symbol.name, real=True)
    return head(substituted(body, {symbol: index}), index, *limits)


def extreme_members(tree: sp.Expr) -> list[sp.Expr]:
    """What stands under its mins and maxes, or else the tree itself."""
    is_extreme = isinstance(tree, sp.Min | sp.Max)
    return [x for member in tree.args for x in extreme_members(member)] if is_extreme else [tree]


def at_least(ratio: sp.Expr, limit: int) -> sp.Basic:
    """`ratio >= limit` as a person would write it: `delta <= 1/2` for `1/delta` and 2."""
    above, below = sp.fraction(ratio)
    if above.is_number:
        return node(sp.Le, [below, above / limit])
    return node(sp.Ge, [above, limit * below])


def conjuncts(condition: sp.Basic) -> Iterator[sp.Basic]:
    if isinstance(condition, sp.And):
        for member in condition.args:
            yield from conjuncts(member)
    elif condition is not sp.true:
        yield condition


def comparisons(condition: sp.Basic) -> Iterator[Relational]:
    if isinstance(condition, Relational):
        yield condition
    else:
        for part in condition.args:
            yield from comparisons(part)


def power(base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
    """`base**exponent`. SymPy takes milliseconds to find that a symbolic power stays as it is."""
    if exponent is sp.S.One:
        return base
    if base.is_Pow and base.base.is_Symbol and base.base.is_positive:
        return power(base.base, base.exp * exponent)
    if exponent.is_Rational and exponent.p and symbols_in(base):
        if base.is_Symbol or base.is_Add:
            return node(sp.Pow, [base, exponent])
        if base.is_Pow and exponent.is_Integer and symbols_in(base.base):
            return power(base.base, base.exp * exponent)
        if base.is_Mul and (exponent.is_Integer or is_plainly_positive(base)):
            return product([power(factor, exponent) for factor in base.args])
    is_plain = base.is_Symbol or isinstance(base, sp.log | sp.Add | sp.Mul | sp.Min | sp.Max)
    is_symbolic = symbols_in(exponent) and sp.log not in map(type, parts_of(exponent))
    if is_symbolic and (is_plain or (base.is_Integer and base > 1)):
        return node(sp.Pow, [base, exponent])
    return base**exponent


def is_plainly_positive(tree: sp.Expr) -> bool:
    """Whether sums, products and plainly real powers make it of positive symbols and numbers."""
    if tree.is_Pow:
        return _is_polynomial(tree.exp) and is_plainly_positive(tree.base)
    if tree.is_Add or tree.is_Mul:
        return all(map(is_plainly_positive, tree.args))
    return tree.p > 0 if tree.is_Rational else bool(tree.is_Symbol and tree.is_positive)


def _is_polynomial(tree: sp.Expr) -> bool:
    if tree.is_Add or tree.is_Mul:
        return all(map(_is_polynomial, tree.args))
    return bool(tree.is_Rational or (tree.is_Symbol and tree.is_real))


def product(factors: Sequence[sp.Expr]) -> sp.Expr:
    """`Mul(*factors)`, without raising each base to its power again when no two combine."""
    coefficient = sp.S.One
    inert: list[sp.Expr] = []
    rest: list[sp.Expr] = []
    for factor in (f for whole in factors for f in sp.Mul.make_args(whole)):
        if factor.is_Rational:
            coefficient = factor if coefficient is sp.S.One else coefficient * factor
        else:
            (inert if _is_inert(factor) else rest).append(factor)
    if inert and rest:
        scalar, others = sp.Mul(*rest).as_coeff_Mul()
        coefficient *= scalar
        rest = [factor for factor in sp.Mul.make_args(others) if factor is not sp.S.One]
    symbolic = inert + rest
    kinds = {*map(_kind, symbolic)}
    if not inert or not coefficient.is_Rational or not coefficient or len(kinds) < len(symbolic):
        return sp.Mul(*factors)
    symbolic.sort(key=cmp_to_key(sp.Basic.compare))
    return sp.Mul._from_args([coefficient] * (coefficient is not sp.S.One) + symbolic, True)


def _kind(factor: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """Factors of one kind may combine. SymPy joins x^a and x^(2*a), but not x^a and x."""
    base, exponent = factor.args if factor.is_Pow else (factor, sp.S.One)
    return base, exponent.as_coeff_Mul()[1] if base.is_Symbol else sp.S.One


def _is_inert(factor: sp.Expr) -> bool:
    """Whether it is a symbol or a power that no factor with another base can change."""
    if not factor.is_Pow:
        return bool(factor.is_Symbol)
    return bool(factor.base.is_Symbol or (symbols_in(factor.exp) and symbols_in(factor.base)))


def directions(value: sp.Expr, x: sp.Symbol) -> set[int]:
    """1 if some part of it rises with x, and -1 if some part falls."""
    if not value.has(x) or value == x:
        return {1} if value == x else set()
    base, exponent = value.as_base_exp()
    if exponent.has(x):
        return directions(exponent, x) if base.is_number and base > 1 else {1, -1}
    if exponent != 1:
        signs = {1} if exponent.is_positive else {-1} if exponent.is_negative else {1, -1}
        return {sign * own for sign in signs for own in directions(base, x)}
    sign = -1 if looks_negative(value) else 1
    return {sign * own for part in value.args for own in directions(part, x)}
