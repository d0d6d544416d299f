r"""What a chain asks: which member is the bound, which way it goes, and what the author claims.

    R \le a/x + b x \le 2\sqrt{ab}

With x tuned, the bound is the last member that holds x. The first member is never read, and the
last becomes a claim.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from symrates.errors import InputError
from symrates.problem.latex.scope import Scope
from symrates.problem.latex.text import symbols_in, words_in
from symrates.problem.messages import shown
from symrates.problem.paper.members import Chain, Extremum, LatexMember, Member, PlainMember
from symrates.problem.spans import outside_brackets

_GOALS = {"<": "min", "<=": "min", "<~": "min", ">": "max", ">=": "max", ">~": "max"}
#: A name that authors give to an unknown constant.
CONSTANT = re.compile(r"(C|c|const)(_?\d+|_prime|_tilde|_bar)*")


@dataclass(frozen=True)
class Later:
    """A member after the bound: the author's own result."""

    number: int
    member: Member
    #: Whether every constant counts.
    is_literal: bool
    #: Whether a sign such as ≲ leads to it.
    is_up_to_a_constant: bool = False
    #: Whether it says that no tuning does better.
    is_reversed: bool = False
    #: Whether it is said to equal the optimum, exactly or in order.
    is_two_sided: bool = False
    #: Whether a sign such as ∼ leads to it, by which some authors mean a ratio that tends to 1.
    is_asymptotic: bool = False
    #: Whether ∼ leads to it, and nothing on the way drops a constant.
    is_equivalent: bool = False
    #: Why it cannot be a claim.
    obstacle: str = ""


@dataclass
class Choice:
    #: The place of the bound in the chain, from 0.
    index: int
    member: Member
    extremum: Extremum | None = None
    #: None where the chain does not say.
    goal: str | None = None
    later: list[Later] = field(default_factory=list)


def last_tuned(chain: Chain, scope: Scope) -> int:
    """The place of the last member after the first that holds a tuned symbol, or else 0."""
    return max(i for i, x in enumerate(chain.members) if not i or _is_tuned(x, scope))


def _is_tuned(member: Member, scope: Scope) -> bool:
    return bool(scope.tuned) and scope.holds_tuned(member.holds)


def choose(chain: Chain, scope: Scope, goal: str | None = None) -> Choice:
    """`goal` is the user's own, which the chain then does not decide."""
    count = chain.reach
    while count > 1 and _only_names(chain, count - 1):
        count -= 1
    choice = Choice(count - 1, chain.members[count - 1])
    for i in reversed(range(count)):
        member = chain.members[i]
        extremum = member.extremum()
        # The user may tune the h of R \ge \inf_h ..., though the sign points the other way.
        direction = None if scope.tuned else _direction(chain.links[:i])
        if extremum and _names_tuning(extremum, scope, goal or direction):
            choice = Choice(i, extremum.body, extremum)
            break
        if _is_tuned(member, scope) and (i or count == 1 or not _is_left_side(member, scope)):
            choice = Choice(i, member)
            break
    choice.goal = goal or _goal(chain, choice, scope)
    extremum = choice.extremum
    if not (extremum and extremum.is_tuning):
        is_optimum = bool(extremum and not extremum.whole and scope.tuned <= {*extremum.tune})
        choice.later = list(later_members(chain, choice.index, choice.goal, scope, is_optimum))
    return choice


def tuned_left_side(chain: Chain, choice: Choice, scope: Scope) -> Member | None:
    r"""The first member, if the tuning scales what it bounds, as in `2 h R \le 1 + h^2 T`.

    The least right side is then not the best bound on R, and nor is it in `R - h T \le 1/h`. A term
    that is added, as in `R + h \le ...`, does no harm, and nor does a name such as `\|f_h - f\|`.
    """
    left = chain.members[0]
    if not choice.index or not all(_is_tuned(x, scope) for x in chain.members[: choice.index]):
        return None
    try:
        with scope.trial():
            text = left.read()
            own = symbols_in(text) - symbols_in(choice.member.read())
    except InputError:
        return None
    if isinstance(left, PlainMember) and re.search(r"\w\s*[(\[]|[|‖]", text):
        return None  # it may hold them inside a name, as R(h) does

    def is_tuned(term: str) -> bool:
        names = [scope.named[x].holds for x in symbols_in(term) if x in scope.named]
        return scope.holds_tuned(symbols_in(term)) and not any(map(scope.holds_tuned, names))

    cuts = [sign.start() for sign in outside_brackets(r"(?<=[\w) ])[-+]", text)]
    first, *rest = (text[i:j] for i, j in pairwise([0, *cuts, len(text)]))
    against = "+" if choice.goal == "max" else "-"
    is_scaled = is_tuned(first) and bool(own & symbols_in(first))
    is_offset = any(term[0] == against and is_tuned(term) for term in rest)
    return left if own and (is_scaled or is_offset) else None


def _is_left_side(member: Member, scope: Scope) -> bool:
    r"""Whether a first member holds the tuned symbols only inside names, as `\|f_h - f\|` does."""
    try:
        with scope.trial():
            return not scope.holds_tuned(set(words_in(member.read())))
    except InputError:
        return False


def _only_names(chain: Chain, i: int) -> bool:
    r"""Whether a member says nothing of the size of the one before: `=: B(h)`, `< \infty`."""
    if re.fullmatch(r"\+?\s*(\\infty|oo|∞)", chain.members[i].typed):
        return True
    is_name = not re.search(r"[-+/*^]|frac", chain.members[i].typed)
    return chain.links[i - 1] == "=:" or (chain.links[i - 1] == ":=" and i > 1 and is_name)


def _direction(links: list[str]) -> str | None:
    return next((_GOALS[link] for link in reversed(links) if link in _GOALS), None)


def _names_tuning(extremum: Extremum, scope: Scope, goal: str | None) -> bool:
    r"""`\min_k` names the tuned symbol, unless it is part of a name such as `\min_k \|g_k\|`."""
    if goal not in (None, extremum.goal):
        return False
    if scope.tuned:
        return not scope.tuned.isdisjoint(extremum.tune)
    if any(map(scope.has_role, extremum.tune)) or not extremum.body.holds.issuperset(extremum.tune):
        return False
    scope.tuned.update(extremum.tune)
    try:
        with scope.trial():
            names = words_in(extremum.body.read())
    except InputError:
        return True  # the user should see why it cannot be read
    finally:
        scope.tuned.clear()
    return all(name in scope.written_out(names) for name in extremum.tune)


def _goal(chain: Chain, choice: Choice, scope: Scope) -> str | None:
    before = {_GOALS[link] for link in chain.links[: choice.index] if link in _GOALS}
    if len(before) > 1:
        raise InputError("the inequalities before the bound point both ways; add --goal min or max")
    if choice.extremum:
        return choice.extremum.goal
    if before:
        return before.pop()
    if re.match(r"(\\?(tilde|widetilde)\W*)?\\?(Omega|Ω)\s*(\\\w+\s*)?\(", choice.member.typed):
        return "max"
    after = chain.links[choice.index :]
    first = next((i for i, link in enumerate(after) if link in _GOALS), None)
    if first is None or _GOALS[after[first]] == "min" or not scope.tuned:
        return None
    other = chain.members[choice.index + first + 1]
    foreign = {x for x in other.holds - choice.member.holds if not CONSTANT.fullmatch(x)}
    if foreign - {"sqrt", "log", "exp", "min", "max", "Omega", "e", "pi"}:
        raise InputError(
            f"this may be an upper bound on {shown(other.typed)}, written from right to left, or a "
            "lower bound; add --goal min or --goal max"
        )
    return "max"


def later_members(
    chain: Chain, index: int, goal: str | None, scope: Scope, is_optimum: bool = False
) -> Iterator[Later]:
    """Those after the member at `index`. `is_optimum` says that it has a min over the tuning."""
    has_an_order = False
    signs: set[str] = set()  # those that hold only up to a constant
    sides: set[str] = set()
    for i in range(index + 1, len(chain.members)):
        link, member = chain.links[i - 1], chain.members[i]
        sides |= {_GOALS[link]} if link in _GOALS else set()
        if "~" in link:
            signs.add(member.link.text if isinstance(member, LatexMember) and member.link else link)
        has_an_order |= bool(re.search(r"(?<![a-zA-Z])O\b|Theta|Omega", member.typed))
        is_equal = not sides and r"\approx" not in signs
        if _only_names(chain, i):
            continue
        obstacle = "the inequalities before it point both ways" * (len(sides) > 1)
        obstacle = obstacle or "it holds a tuned symbol" * _is_tuned(member, scope)
        yield Later(
            i + 1,
            member,
            is_literal=not (signs or has_an_order),
            is_up_to_a_constant=bool(signs),
            is_reversed=bool(sides - {goal or "min"}),
            is_two_sided=is_equal and (is_optimum or bool(signs and not scope.tuned)),
            is_asymptotic=not sides and not signs.isdisjoint({r"\sim", r"\approx", "~"}),
            is_equivalent=signs == {r"\sim"} and not has_an_order,
            obstacle=obstacle,
        )
