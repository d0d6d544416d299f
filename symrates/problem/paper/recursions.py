r"""A display whose left side is the next term of something on its right is a recursion.

    \mathbb E\|w_{t+1} - w^*\|^2 \le (1 - \mu\gamma_t) \mathbb E\|w_t - w^*\|^2 + \gamma_t^2 B^2

is read as r(t + 1) <= (1 - mu*gamma(t))*r(t) + gamma(t)^2*B^2.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

from symrates.errors import InputError
from symrates.problem.latex.calls import is_expectation
from symrates.problem.latex.layout import Row, laid_out, rows_within, texts
from symrates.problem.latex.quantities import identifier, latex_of
from symrates.problem.latex.scope import Scope
from symrates.problem.latex.symbols import held, indices_of, letter_of, name_of, powers_of
from symrates.problem.latex.text import words_in
from symrates.problem.messages import shown
from symrates.problem.paper import Translated
from symrates.problem.paper.members import Chain, LatexMember
from symrates.problem.paper.sequences import term_at, term_of, terms_in, unused_name, with_sequences

_UPWARD = ("<", "<=", "=", "<~", ":=")
_STEPPED = re.compile(
    r"(?<![a-zA-Z\\])([a-zA-Z]|\\ell|\\tau)\s*(?:[-+]\s*\d+\s*(?:\\right)?[})]|/)"
)


@dataclass(frozen=True)
class Recursion:
    sequence: str
    index: str
    step: str
    #: Where the constant start stands. None for divide and conquer, whose base cases are bounded.
    start: int | None
    #: The place in the chain of the step's right side, if members may follow it.
    index_in_chain: int | None = None


class _NotLinear(InputError):
    """The chain is a recursion, but not one that can be read."""


def index_of(chain: Chain) -> str | None:
    """The index, if the chain may be a recursion. Nothing is read."""
    if len(chain.members) < 2:
        return None
    left = chain.members[0]
    if not isinstance(left, LatexMember):
        call = re.fullmatch(r"(\w+)\(\s*([a-zA-Z]\w*)\s*(\+\s*\d+\s*)?\)", left.typed)
        return call[2] if call and _plain_right(chain, call[1], call[2]) else None
    if not left.row:
        return None
    start, end = left.around[0].start, left.around[-1].end
    stepped = _STEPPED.findall(left.source.text, start, end)
    if _head(left.row) and len(left.row) == 2:
        stepped += texts(left.row[1].inside or [])[:1]
    return next((x.lstrip("\\") for x in stepped if x.lstrip("\\") in left.holds), None)


def _plain_right(chain: Chain, sequence: str, index: str) -> str | None:
    left = "".join(chain.members[0].typed.split())
    for link, member in reversed(list(zip(chain.links, chain.members[1:], strict=True))):
        text = "".join(member.typed.split()).replace(left, "")
        if link in _UPWARD and re.search(rf"(?<!\w){sequence}\([^+]*?\b{index}\b", text):
            return member.typed
    return None


def step_index(chain: Chain, scope: Scope) -> str | None:
    """The index, if the chain is a recursion. The scope stays as it was."""
    functions = {*scope.functions}
    with scope.trial():
        recursion = recursion_of(chain, scope)
    scope.functions = functions
    return recursion.index if recursion else None


def recursion_of(chain: Chain, scope: Scope) -> Recursion | None:
    index = index_of(chain)
    if index is None or index in scope.tuned:
        return None
    return _solved_for_next(chain, index, scope) or _rearranged(chain, index, scope)


def _rearranged(chain: Chain, index: str, scope: Scope) -> Recursion | None:
    r"""A step whose left side has more than the next term: `r_k - r_{k+1} \ge r_k^2`."""
    left, right = chain.members[0], chain.members[chain.reach - 1]
    links = {link.replace("=", "") for link in chain.links[: chain.reach - 1]} - {"", ":"}
    if not isinstance(left, LatexMember) or len(links) != 1 or index not in right.holds:
        return None
    relation = links.pop().ljust(2, "=")
    try:
        with scope.trial():
            sides = left.read(), right.read()
    except InputError:
        return None
    before, after = (terms_in(side, index, scope) for side in sides)
    kinds = {
        x.kind
        for x in before.values()
        for y in after.values()
        if x.kind == y.kind and x.shift > y.shift
    }
    is_lower_bound = relation[0] == ">" and not re.search("[-/]", sides[0])
    if len(kinds) != 1 or is_lower_bound or relation[0] not in "<>":
        return None
    step = f"{sides[0]} {relation} {sides[1]}"
    terms = {name: x for name, x in (before | after).items() if x.kind in kinds}
    names = "|".join(terms)
    square = "" if re.search(rf"\b({names})\b(?!\^2(?![\d.]))", step) else "^2"
    first = next(iter(terms))
    sequence = unused_name(_head(laid_out(scope.named[first].latex)) or "r", step, scope)
    for name, term in terms.items():
        step = re.sub(rf"\b{name}\b{re.escape(square)}", term_at(sequence, index, term.shift), step)
    typed = f"{shown(scope.named[first].typed)}{', squared' * bool(square)}"
    scope.functions.add(sequence)
    scope.note(f"{term_at(sequence, index, terms[first].shift)} stands for {typed}.")
    step, sentences = with_sequences(step, index, scope)
    for sentence in sentences:
        scope.note(sentence)
    typed = left.source.quoted(left.row[0].start, left.around[-1].end)
    return Recursion(sequence, index, Translated(step, f"${typed}$"), _start(step, index, scope))


def _solved_for_next(chain: Chain, index: str, scope: Scope) -> Recursion | None:
    left = chain.members[0]
    if chain.links[0] not in _UPWARD:
        return None
    links = chain.links[: chain.reach - 1]
    upward = next((i for i, link in enumerate(links) if link not in _UPWARD), len(links))
    relation = "<~" if "<~" in links[:upward] else "<=" if {*links[:upward]} - {"=", ":="} else "="
    if not isinstance(left, LatexMember):
        sequence = left.typed.partition("(")[0].strip()
        if scope.spelling_of(sequence) or not (right := _plain_right(chain, sequence, index)):
            return None
        place = [member.typed for member in chain.members].index(right)
        made = _recursion(sequence, index, left.typed, relation, right, scope)
        return replace(made, index_in_chain=place)
    for i in range(upward, 0, -1):
        member = chain.members[i]
        assert isinstance(member, LatexMember)
        is_equation = all(link in ("=", ":=") for link in links[:i])
        if found := _terms(left, member, index, scope):
            sequence, first, second = found
            _check_raised_index(left, member, second, index)
            second, others = with_sequences(second, index, scope)
            if is_equation and others:  # an update of vectors, say, and no bound
                scope.functions.discard(sequence)
                return None
            for sentence in others:
                scope.note(sentence)
            made = _recursion(sequence, index, first, relation, second, scope)
            typed = left.source.quoted(left.row[0].start, member.row[-1].end)
            return replace(made, step=Translated(made.step, f"${typed}$"), index_in_chain=i)
        if scope.holds_tuned(member.holds):
            break  # the author has solved the recursion, and this is the bound
    return None


def _check_raised_index(left: LatexMember, right: LatexMember, text: str, index: str) -> None:
    """Where the terms are written x^{t+1}, a q^t may be a term too."""
    if f"^{{{index} + 1}}" not in latex_of(left.row):
        return
    raised = {
        str(name_of(node))
        for row in rows_within(right.row)
        for node in row
        if texts(node.script("^")) == [index]
    }
    for name in sorted(raised):
        if re.search(rf"\b{name}\^{index}\b", text):
            raise InputError(
                f"{name}^{index} may be a term (write a subscript) or a power (put its base in "
                "brackets)"
            )


def _terms(
    left: LatexMember, right: LatexMember, index: str, scope: Scope
) -> tuple[str, str, str] | None:
    """The sequence and the two sides. A member that cannot be read may yet not be the bound."""
    if index not in right.holds:
        return None
    functions, notes, doubts = {*scope.functions}, [*scope.notes], scope.doubts
    scope.doubts = None
    try:
        found = _by_letter(left, right, index, scope) or _by_quantity(left, right, index, scope)
    except _NotLinear:
        raise
    except InputError:
        found = None
    scope.doubts = doubts
    if found is None:
        scope.functions, scope.notes[:] = functions, notes
    return found


def _recursion(
    sequence: str, index: str, left: str, relation: str, right: str, scope: Scope
) -> Recursion:
    # An equation is the worst case of its inequality, unless it subtracts an earlier term.
    terms = set(re.findall(rf"\b{sequence}\([^()]*", right))
    if relation == "=" and (len(terms) == 1 or not re.search(r"-[^()]*" + sequence + r"\(", right)):
        relation = "<="
    step = f"{left} {relation} {right}"
    if re.search(rf"\b{sequence}\((?!\s*{index}\s*([-+]\s*\d+\s*)?\))", right):
        return Recursion(sequence, index, step, None)
    return Recursion(sequence, index, step, _start(step, index, scope) if "+" in left else 0)


def _start(step: str, index: str, scope: Scope) -> int:
    """1 if the step has a formula in its index, since one such as 1/t has no value at 0."""
    without_terms = re.sub(rf"\w+\(\s*{index}\s*([-+]\s*\d+\s*)?\)(?<!log\({index}\))", "", step)
    has_defined_term = any(x in scope.defined and x in scope.functions for x in words_in(step))
    return int(has_defined_term or index in scope.written_out(words_in(without_terms)))


def _head(row: Row) -> str | None:
    """r, if the row is r_{t+1}, r^{(t+1)} or r(n)."""
    letter = letter_of(row[0])
    if letter is None or is_expectation(row[0]):
        return None
    if len(row) == 2 and row[1].text == "(" and not row[1].scripts and not powers_of(row[0]):
        inside = row[1].inside or []
        is_index = (
            inside
            and not inside[0].scripts
            and (len(inside) == 1 or texts(inside[1:]) == ["+", "1"])
        )
        return str(name_of(row[0])) if is_index and name_of(row[0]) else None
    if len(row) > 1 or len(row[0].scripts) != 1:
        return None
    above = texts(row[0].script("^"))
    return str(letter) if row[0].script("_") or above == ["("] or above[1:] == ["+", "1"] else None


def _by_letter(
    left: LatexMember, right: LatexMember, index: str, scope: Scope
) -> tuple[str, str, str] | None:
    head = _head(left.row)
    if head is None or scope.has_role(head) or head in scope.functions:
        return None
    own = latex_of(left.row)
    terms = [
        row[i : i + len(left.row)]
        for row in rows_within(right.row)
        for i, node in enumerate(row)
        if letter_of(node) == letter_of(left.row[0])
    ]
    earlier = {index}  # and the k of \sum_{k=0}^{n-1}
    for node in (node for row in rows_within(right.row) for node in row):
        if texts(node.script("^")) == [index, "-", "1"]:
            earlier.update(indices_of(node))
    terms = [x for x in terms if earlier & held(x) and not latex_of(x).startswith(own)]
    if not terms or any(scope.has_role(identifier(term)) for term in terms):
        return None
    scope.functions.add(head)
    first, second = left.read(), right.read()
    if first.startswith(f"{head}(") and re.search(rf"\b{head}\(", second):
        return head, first, second
    scope.functions.discard(head)
    return None


def _by_quantity(
    left: LatexMember, right: LatexMember, index: str, scope: Scope
) -> tuple[str, str, str] | None:
    name, _, power = left.read().partition("^")
    if name not in scope.named or not (power or "1").isdigit():
        return None
    own = term_of(scope.named[name].latex, index)
    if own is None or (power and own.power != "1"):
        return None
    own = replace(own, power=power or own.power)
    text = right.read()
    sequence, is_found = unused_name("r", text, scope), False
    for other, term in terms_in(text, index, scope).items():
        if term.pattern != own.pattern or term.shift >= own.shift:
            continue
        if term.in_expectation and (term.power, True) != (own.power, own.in_expectation):
            continue
        value = term_at(sequence, index, term.shift)
        if term.power != own.power:
            text = re.sub(rf"\b{other}\^{own.power}(?![\d.])", "\0", text)
            text = re.sub(rf"\b{other}\b", f"(\0^({term.power}/{own.power}))", text)
        text = re.sub(rf"\b{other}\b", "\0", text)
        if own.in_expectation and not term.in_expectation:
            _check_linear(text, left.typed)
        text, is_found = text.replace("\0", value), True
    if not is_found:
        return None
    scope.functions.add(sequence)
    scope.note(f"{term_at(sequence, index, own.shift)} stands for {shown(left.typed)}.")
    return sequence, term_at(sequence, index, own.shift), text


def _check_linear(text: str, typed: str) -> None:
    """Taking expectations on both sides keeps a linear step as it is, and no other."""
    from sympy import Symbol

    from symrates.problem.evaluate import value_of
    from symrates.problem.syntax import parse

    without_calls = re.sub(r"\b(\w+)\(\w+( [-+] \d)?\)", r"\1_call", text)
    term = Symbol("previous_term", positive=True)
    slope = value_of(parse(without_calls.replace("\0", term.name))).diff(term)
    if slope.has(term):
        raise _NotLinear(
            f"{shown(typed)} is an expectation, and the right side is not linear in the term "
            "before it; give the step for the expectations with --recursion"
        )
