r"""Parsed LaTeX conditions to the plain syntax: `r \in (0, 1],\ p > 1`."""

from __future__ import annotations

from itertools import pairwise

from lark import Token

from symrates.problem import limits
from symrates.problem.latex.expressions import (
    Expressions,
    Parsed,
    ambiguous,
    bare,
    contents,
    is_a,
    items,
    start_of,
)
from symrates.problem.latex.source import Refusal

_MAX_LIST = 50
_SETS = {"R_bb": "-oo < {}", "R_bb_plus": "{} > 0", "N_bb": "{} >= 1"}


def _unwrapped(tree: Parsed) -> Parsed:
    while is_a(inner := bare(tree), "group", "braces"):
        tree = contents(inner)
    return tree


def is_condition(tree: Parsed) -> bool:
    tree = _unwrapped(tree)
    if tree.data == "listing":
        return any(map(is_condition, items(tree)))
    if tree.data == "sum":
        joins = {str(operator.value) for operator in tree.children[1::2]}
        return joins in ({"min"}, {"max"}) and all(map(is_condition, tree.children[::2]))
    return tree.data in ("disjunction", "conjunction", "chain")


def condition(tree: Parsed, expressions: Expressions) -> str:
    if not is_condition(tree):
        raise Refusal(
            r"a condition is expected here; for the smaller or larger of two values, "
            r"write \wedge or \vee",
            start_of(tree),
        )
    tree = _unwrapped(tree)
    if tree.data == "chain":
        return _chain(tree.children, expressions)
    if tree.data == "listing":
        return _listing(tree, expressions)
    parts = [condition(part, expressions) for part in tree.children[::2]]
    if tree.children[1].value in ("and", "min"):
        return _all(parts)
    if lists := [part for part in tree.children[::2] if is_a(part, "listing")]:
        raise Refusal(
            "a comma beside 'or' may bind more tightly than it or less; add brackets",
            start_of(lists[0].children[1]),
        )
    return " or ".join(parts)


def _all(parts: list[str]) -> str:
    if len(parts) == 1:
        return parts[0]
    return " and ".join(f"({part})" if _has_bare_or(part) else part for part in parts)


def _has_bare_or(text: str) -> bool:
    depth = 0
    for piece in text.split(" or ")[:-1]:
        depth += piece.count("(") - piece.count(")")
        if not depth:
            return True
    return False


def _listing(tree: Parsed, expressions: Expressions) -> str:
    """Commas join conditions, and share one among several symbols: `a, b > 0, c > 1`."""
    entries, commas = tree.children[::2], tree.children[1::2]
    if len(entries) > _MAX_LIST:
        raise Refusal(f"a list of conditions may have {_MAX_LIST} entries", start_of(tree))
    related = [i for i, entry in enumerate(entries) if is_condition(entry)]
    for i, j in pairwise(related):
        if _is_open(entries[i], -1) and _is_open(entries[j], 0):
            spaced = "quad" in expressions.source[commas[i].end_pos : start_of(entries[i + 1])]
            if j > i + 1 or not (spaced or _directions_differ(entries[i], entries[j])):
                raise Refusal(
                    "this comma may separate two conditions, or list symbols that both sides "
                    r"bound; write \text{ and } between whole conditions",
                    start_of(commas[i]),
                )
    parts = []
    for before, i in zip([-1, *related], related, strict=False):
        entry, firsts = entries[i], entries[before + 1 : i]
        lasts = entries[i + 1 :] if i == related[-1] else []
        if not (firsts or lasts):
            parts.append(condition(entry, expressions))
            continue
        if (firsts and not _is_open(entry, 0)) or (lasts and not _is_open(entry, -1)):
            raise Refusal("this is not a condition", start_of((firsts or lasts)[0]))
        first, *middle, last = entry.children
        parts += [
            _chain([left, *middle, right], expressions)
            for left in (*firsts, first)
            for right in (last, *lasts)
        ]
        if sum(map(len, parts)) > limits.FORMULA_CHARACTERS:
            raise Refusal("this list is too long to write out", start_of(entry))
    return _all(parts)


def _is_open(entry: Parsed, end: int) -> bool:
    """Whether a chain has a symbol at this end, so that a list of symbols could go on there."""
    return is_a(entry, "chain") and is_a(bare(entry.children[end]), "NAME")


def _directions_differ(first: Parsed, second: Parsed) -> bool:
    return first.children[-2].value[0] != second.children[1].value[0]


def _chain(links: list, expressions: Expressions) -> str:
    sides, relations = links[::2], links[1::2]
    if members := [relation for relation in relations if relation.value == "in"]:
        if len(relations) > 1:
            raise Refusal(r"\in takes one value and one interval", start_of(members[0]))
        return _membership(expressions.read(sides[0]).text, sides[1], expressions)
    for side in sides[1:-1]:
        if is_a(side, "sum") and (join := side.children[1]).type == "LATTICE":
            word = "and" if join.value == "min" else "or"
            raise ambiguous(join, f"a {join.value} (put it in brackets)", rf"\text{{ {word} }}")
    words = [_side(sides[0], expressions)]
    for relation, side in zip(relations, sides[1:], strict=True):
        words += [relation.value, _side(side, expressions)]
    # Every value is finite, so `< \infty` says nothing. `-\infty <` says that it may be negative.
    unbounded = []
    for end, sense in ((0, "<"), (-1, ">")):
        if len(words) > 1 and words[end] in ("oo", "-oo"):
            relation = words[1 if end == 0 else -2]
            if relation[0] in "<>" and (relation[0] == sense) == (words[end] == "-oo"):
                if words[end] == "-oo":
                    unbounded.append(f"-oo < {words[2 if end == 0 else -3]}")
                words = words[2:] if end == 0 else words[:-2]
    if {"oo", "-oo"} & set(words):
        raise Refusal("values are finite, so this never holds", start_of(relations[0]))
    parts = [x for x in unbounded if x != "-oo < oo"] + [" ".join(words)] * (len(words) > 1)
    return " and ".join(parts) or "true"


def _side(tree: Parsed, expressions: Expressions) -> str:
    sign, rest = tree.children if is_a(tree, "signed") else ("+", tree)
    if is_a(bare(rest), "INFINITY"):
        return "-oo" if sign == "-" else "oo"
    return expressions.read(tree).text


def _membership(value: str, domain: Parsed, expressions: Expressions) -> str:
    group = bare(domain)
    if is_a(group, "NAME") and str(group.value) in _SETS:
        return _SETS[str(group.value)].format(value)
    if is_a(group, "group"):
        opening, inside, closing = group.children
        ends = [_side(end, expressions) for end in items(inside)]
        if (opening, closing) == (r"\{", r"\}") and len(ends) <= _MAX_LIST:
            return " or ".join(f"{value} = {expressions.read(x).text}" for x in items(inside))
        is_interval = opening in ("(", "[") and closing in (")", "]") and len(ends) == 2
        if is_interval and ends[0] != "oo" and ends[1] != "-oo":
            return _interval(value, opening, ends[0], ends[1], closing)
    raise Refusal(r"\in needs an interval, as in (0, 1], or a list, \{1, 2\}", start_of(domain))


def _interval(value: str, opening: Token, low: str, high: str, closing: Token) -> str:
    above, below = "=" * (opening == "["), "=" * (closing == "]")
    if high == "oo":
        return f"-oo < {value}" if low == "-oo" else f"{value} >{above} {low}"
    upper = f"{value} <{below} {high}"
    return f"-oo < {value} and {upper}" if low == "-oo" else f"{low} <{above} {upper}"
