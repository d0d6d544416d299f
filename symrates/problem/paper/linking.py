"""Cuts a statement at its relations, into the members of a chain and the links between them."""

from __future__ import annotations

from dataclasses import replace

from symrates.errors import InputError
from symrates.problem.latex.layout import Row, split
from symrates.problem.latex.scope import Scope
from symrates.problem.latex.signs import LINKS, PUNCTUATION, RELATIONS
from symrates.problem.latex.source import Refusal
from symrates.problem.latex.symbols import letter_of
from symrates.problem.latex.translate import refusals
from symrates.problem.paper.locating import Located
from symrates.problem.paper.members import ORDERS, REVERSED, Chain, LatexMember, Member, PlainMember
from symrates.problem.spans import members


def plain_chain(text: str) -> Chain:
    parts, links = members(text)
    if not all(parts):
        raise InputError(
            "a member of this chain is empty; the comparisons are <, <=, >, >=, = and <~"
        )
    links = [{"<<": "<~", ">>": ">~"}.get(link, link) for link in links]
    return Chain([PlainMember(part) for part in parts], links, len(parts))


def latex_chain(located: Located, scope: Scope) -> Chain:
    chain = _chain(located.statement.nodes, located, scope)
    return _event(chain, located, scope) or chain


def _event(chain: Chain, located: Located, scope: Scope) -> Chain | None:
    r"""The chain in `\Pr(R > h + 1/(nh)) \le \delta`, if nothing else holds a tuned symbol."""
    first, *others = chain.members
    assert isinstance(first, LatexMember)
    if len(first.row) != 2 or not others or not first.row[1].is_bracket():
        return None
    name, event = letter_of(first.row[0]), first.row[1].inside or []
    is_probability = first.row[0].text == r"\Pr" or (name and name.letter in ("P", "Pr", "Prob"))
    if not is_probability or chain.links[0][0] not in "<>" or first.row[1].scripts:
        return None
    if not scope.holds_tuned(first.holds) or any(scope.holds_tuned(x.holds) for x in others):
        return None
    relations = [x.text for x in event if x.text in RELATIONS | PUNCTUATION | {r"\mid"}]
    if len(relations) != 1 or LINKS.get(relations[0], "=")[0] not in "<>":
        return None
    inner = _chain(event, located, scope)
    if not scope.holds_tuned(inner.members[1].holds):
        return None
    scope.note("The bound is read from inside the probability.")
    is_unlikely = chain.links[0][0] == "<"  # then the opposite holds with high probability
    return replace(inner, links=[inner.links[0].translate(REVERSED)]) if is_unlikely else inner


def _chain(nodes: Row, located: Located, scope: Scope) -> Chain:
    r"""It ends where another relation, such as `\to`, follows. `R \in O(...)` is `R = O(...)`."""
    rows, signs = split(nodes, RELATIONS)
    for i, (sign, row) in enumerate(zip(signs, rows[1:], strict=True)):
        head = letter_of(row[0]) if len(row) == 2 and row[1].is_bracket() else None
        if sign.text in (r"\in", r"\subseteq", r"\subset") and head and head.letter in ORDERS:
            signs[i] = replace(sign, text="=")
    count = next((i for i, sign in enumerate(signs) if sign.text not in LINKS), len(signs))
    if signs and not count and signs[0].text not in (r"\to", r"\xrightarrow"):
        typed = located.source.quoted(signs[0].start, signs[0].core_end)
        with refusals(located.source):
            raise Refusal(f"{typed} does not compare sizes, so this is not a bound", signs[0].start)
    found: list[Member] = [
        LatexMember(row, located.source, scope, nodes, link)
        for row, link in zip(rows[: count + 1], [None, *signs], strict=False)
    ]
    limit = located.limit
    within = 1 + sum(limit is None or sign.start < limit for sign in signs[:count])
    return Chain(found, [LINKS[sign.text] for sign in signs[:count]], within)
