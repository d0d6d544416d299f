"""From a display, or a pasted chain, to its bound and whatever else it says about the problem."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from symrates.errors import InputError
from symrates.problem.latex.layout import rows_within
from symrates.problem.latex.scope import Scope
from symrates.problem.latex.source import Source
from symrates.problem.latex.symbols import held, indices_of
from symrates.problem.latex.text import words_in
from symrates.problem.latex.translate import Reader, refusals
from symrates.problem.messages import shown
from symrates.problem.model import Caveat
from symrates.problem.paper import Translated
from symrates.problem.paper.chains import Later, choose, last_tuned, later_members, tuned_left_side
from symrates.problem.paper.facts import Fact, facts_of, limits_of
from symrates.problem.paper.linking import latex_chain, plain_chain
from symrates.problem.paper.locating import Located, located_in, statements_named
from symrates.problem.paper.members import Chain, LatexMember, Member, is_same
from symrates.problem.paper.model import Paper
from symrates.problem.paper.reasons import is_about_one_symbol
from symrates.problem.paper.recursions import Recursion, recursion_of, step_index
from symrates.problem.paper.remarks import (
    defined_by,
    is_side_condition,
    remarks_of,
)
from symrates.problem.paper.unread import check_unread

#: References that one problem may follow, those inside the displays referred to included.
_MAX_REFERENCES = 100
_REFERENCE = re.compile(r"\s*\\eqref\{([^{}]+)\}\s*")


@dataclass
class Bound:
    text: str
    later: list[Later] = field(default_factory=list)
    recursion: Recursion | None = None
    #: Its place in the chain, from 1, and the length of the chain.
    member: tuple[int, int] = (1, 1)
    chosen: Member | None = None


@dataclass(frozen=True)
class Corollary:
    """A display that a claim refers to."""

    eq: str
    chain: Chain
    #: The members after this place are its claims.
    start: int
    facts: list[Fact]


@dataclass
class Extras:
    """Entries that the displays add to the user's own."""

    tune: list[str] = field(default_factory=list)
    require: list[str] = field(default_factory=list)
    define: dict[str, str] = field(default_factory=dict)
    goal: str | None = None
    #: Tuned names that are schedules: gamma_t is gamma(t).
    schedules: dict[str, str] = field(default_factory=dict)
    scale: str | None = None
    facts: list[Fact] = field(default_factory=list)
    #: The tunings that the author names, as typed.
    choices: list[str] = field(default_factory=list)
    #: What the verdict on each claim must add.
    caveats: list[Caveat] = field(default_factory=list)
    #: Whether only the direction of a sign says that the bound is maximised.
    goal_is_inferred: bool = False
    #: Whether a sign such as ≲ leads to the bound.
    hides_constants: bool = False
    #: What the bound is a bound on.
    left: Member | None = None


class Bounds:
    def __init__(self, scope: Scope, paper: Paper | None = None, goal: object = None) -> None:
        self.scope, self.paper = scope, paper
        self.goal = goal if goal in ("min", "max") else None
        self.extras = Extras()
        #: How a message about the bound starts.
        self.place = ""
        self._eq: str | None = None
        self._following: list[str] = []
        self._followed = 0
        self._is_a_reference = False
        self._directions: set[str | None] = set()
        if paper:
            scope.reference = self._referred

    def of_display(self, eq: str) -> Bound:
        located = self._located(eq)
        self.place, self._eq = f"{_place(located)}: ", eq
        try:
            with _within(located):
                bound = self.of_statement(located)
        except InputError as error:
            if self.paper and self.paper.unread and " is not known" in str(error):
                raise InputError(f"{error}\n    not read: {self.paper.unread[0]}") from None
            raise
        name = f" {shown(eq)}" if not re.fullmatch(r"(.*:)?\d+", eq) else ""
        self.scope.notes.insert(0, f"Display{name} ({_place(located)}) {_which(bound)}.")
        return bound

    def of_pasted(self, source: Source, typed: str) -> Bound:
        statements = located_in(source)
        if not statements:
            raise InputError("the formula is empty")
        self._is_a_reference = bool(_REFERENCE.fullmatch(source.text))
        bound = self.of_statement(self._one_of(statements, None))
        if bound.member == (1, 1) and not bound.recursion:
            bound.text = Translated(bound.text, typed)
        return self._noted(bound)

    def of_plain(self, text: str) -> Bound:
        return self._noted(self._of_chain(plain_chain(text)))

    def _noted(self, bound: Bound) -> Bound:
        if bound.recursion or bound.member != (1, 1):
            self.scope.notes.insert(0, f"The chain {_which(bound)}.")
        return bound

    def of_statement(self, located: Located) -> Bound:
        chain = latex_chain(located, self.scope)
        if not self._following:
            self._find_subscripted(chain)
        self._find_schedules(chain)
        self._find_scale(located, chain)
        # What the remarks define decides which members hold a tuned symbol, so they come first.
        symbols = {x for member in chain.members[1:] or chain.members for x in member.holds}
        self._take_remarks(located, symbols)
        tuned = set(self.scope.tuned)
        bound = self._of_chain(chain)
        used = set(words_in(bound.recursion.step if bound.recursion else bound.text))
        if self.scope.tuned != tuned or not used <= symbols:
            self._take_remarks(located, used)
        check_unread(located, self.scope)
        facts = facts_of(located, self.scope)
        self.extras.facts += [replace(x, start=None) if self._following else x for x in facts]
        if self.extras.choices:  # what follows is about that tuning, which need not be the best
            bound.later = [replace(x, is_two_sided=False) for x in bound.later]
        return bound

    def _find_scale(self, located: Located, chain: Chain) -> None:
        scope = self.scope
        members = [x for x in chain.members if scope.holds_tuned(x.holds)][-1:] or chain.members
        symbols = {x for member in members for x in member.holds}
        limits = [x for x in limits_of(located, scope) if x.symbol in symbols]
        if scope.scale is None and len(limits) == 1 and not scope.has_role(limits[0].symbol):
            scope.scale, self.extras.scale = limits[0].symbol, limits[0].scale
            scope.note(f"The scale is {limits[0].scale}, as the display says.")

    def corollary(self, source: Source) -> Corollary | None:
        r"""The display, if the formula is just `\eqref{LABEL}` and that has a relation."""
        if not (reference := self.paper and _REFERENCE.fullmatch(source.text)):
            return None
        eq = "".join(reference[1].split())
        located = self._located(eq)
        with _within(located):
            chain = latex_chain(located, self.scope)
            count = chain.reach
            chain = Chain(chain.members[:count], chain.links[: count - 1], count)
            if self.extras.left and is_same(self.extras.left, chain.members[-1]):
                chain = chain.from_the_right()
            start = last_tuned(chain, self.scope)
            if not any(later_members(chain, start, None, self.scope)):
                return None
            self._take_remarks(located, {x for member in chain.members[1:] for x in member.holds})
        self.scope.note(f"Display {shown(eq)} ({_place(located)}) is a claim.")
        return Corollary(eq, chain, start, [*facts_of(located, self.scope)])

    def _take_remarks(self, located: Located, symbols: set[str]) -> None:
        remarks = remarks_of(located, symbols, self.scope)
        self.extras.require += [x for x in remarks.require if x not in self.extras.require]
        self.extras.define |= remarks.define
        self.extras.caveats += [x for x in remarks.caveats if x not in self.extras.caveats]
        self.extras.choices += [x for x in remarks.choices if x not in self.extras.choices]

    def _find_subscripted(self, chain: Chain) -> None:
        r"""A tuned h that the chain writes only as `h_n` or `h_t` is that symbol."""
        scope = self.scope
        symbols = scope.written_out({x for member in chain.members for x in member.holds})
        for name in sorted(scope.tuned - symbols - scope.functions):
            written = [x for x in symbols if re.fullmatch(rf"{re.escape(name)}_[a-zA-Z]", x)]
            if len(written) != 1 or scope.has_role(written[0]) or written[0][-1] in scope.tuned:
                continue
            if _is_schedule(chain, written[0], scope):
                self._schedule(name, written[0])
            else:
                scope.defined[written[0]], self.extras.define[written[0]] = {name}, name

    def _find_schedules(self, chain: Chain) -> None:
        for name in sorted(self.scope.tuned):
            if "_" in name and _is_schedule(chain, name, self.scope):
                self._schedule(name, name)

    def _schedule(self, tuned: str, written: str) -> None:
        stem, _, index = written.rpartition("_")
        self.scope.tuned.remove(tuned)
        self.scope.tuned.add(stem)
        self.scope.functions.add(stem)
        self.extras.schedules[tuned] = f"{stem}({index})"

    def _of_chain(self, chain: Chain) -> Bound:
        scope = self.scope
        if recursion := recursion_of(chain, scope):
            size = scope.scale or _size(recursion, scope)
            scope.functions.add(recursion.sequence)
            later = _after_step(chain, recursion, size, scope)
            self.extras.hides_constants |= "<~" in recursion.step
            return Bound(f"{recursion.sequence}({size})", later, recursion)
        choice = choose(chain, scope, self.goal)
        if extremum := choice.extremum:
            scope.tuned.update(extremum.tune)
            self.extras.tune += extremum.tune
            self.extras.require += extremum.require
            for name in extremum.whole:
                scope.note(f"{name} is tuned over real numbers, and not only over whole ones.")
        if not self._following and (left := tuned_left_side(chain, choice, scope)):
            example = rf", as in --bound '$\eqref{{{shown(self._eq)}}}/...$'" if self._eq else ""
            raise InputError(
                f"the left side, {shown(left.typed)}, changes with the tuning too, so the least "
                f"right side need not be the best bound; solve for what is bounded{example}"
            )
        text = choice.member.read()
        goal = choice.goal or ("max" if re.fullmatch(r"Omega\(.*\)", text) else None)
        self._directions.add(goal)
        if len(self._directions - {None}) > 1:
            raise InputError("these displays bound from both sides; add --goal min or --goal max")
        self.extras.goal = self.extras.goal or goal
        self._survey(chain, choice.index, is_inferred=not (self.goal or choice.extremum))
        return Bound(
            text, choice.later, None, (choice.index + 1, len(chain.members)), choice.member
        )

    def _survey(self, chain: Chain, index: int, is_inferred: bool) -> None:
        """What the chain says up to its bound."""
        extras = self.extras
        extras.goal_is_inferred |= is_inferred and extras.goal == "max" and bool(chain.links)
        extras.hides_constants |= any("~" in link for link in chain.links[:index])
        if index and len(self._following) == self._is_a_reference:
            extras.left = extras.left or chain.members[0]
        if any(self.scope.holds_tuned(member.holds) for member in chain.members[1:index]):
            self.scope.note(f"The steps that lead to member {index + 1} are not judged.")

    def step(self, source: Source, typed: str) -> str | None:
        r"""An entry of `recursion`, if it is a step. It may be `\eqref{LABEL}`."""
        reference = self.paper and _REFERENCE.fullmatch(source.text)
        statements = [self._located(reference[1])] if reference else located_in(source)
        if len(statements) != 1:
            return None
        with _within(statements[0]):
            chain = latex_chain(statements[0], self.scope)
            self._find_schedules(chain)
            recursion = recursion_of(chain, self.scope)
        return Translated(recursion.step, typed) if recursion else None

    def condition(self, eq: str) -> str:
        """A whole display, as a condition."""
        located = self._located(eq)
        with _within(located), refusals(located.source):
            nodes = [node for statement in located.siblings for node in statement.nodes]
            reader = Reader(located.source, self.scope, nodes)
            parts = [
                reader.formula(x.nodes)
                for x in (located.statement, *located.statement.beside)
                if x.stands_alone or (x.has_relation and not x.is_reason)
            ]
        return " and ".join(f"({part})" for part in parts) if len(parts) > 1 else parts[0]

    def _referred(self, eq: str) -> str:
        self._followed += 1
        if eq in self._following or self._followed > _MAX_REFERENCES:
            raise InputError(
                f"{shown(eq)} refers to itself, or to more than {_MAX_REFERENCES} displays"
            )
        located = self._located(eq)
        self._following.append(eq)
        try:
            with _within(located):
                bound = self.of_statement(located)
        finally:
            self._following.pop()
        if bound.recursion:
            raise InputError(f"{shown(eq)} is a recursion; give it with --eq or --recursion")
        self.scope.note(f"Display {shown(eq)} ({_place(located)}) {_which(bound)}.")
        return bound.text

    def _located(self, eq: str) -> Located:
        assert self.paper
        statements = statements_named(self.paper, eq)
        if not statements:
            raise InputError(f"{shown(eq)} holds no formula")
        return self._one_of(statements, eq)

    def _one_of(self, statements: list[Located], eq: str | None) -> Located:
        """Of several formulas in one place, the one that can be the bound."""
        scope, found = self.scope, statements
        # A statement such as `A = h L` is a part of another if that one uses its name.
        parts = {
            id(x): definition[0]
            for x in statements
            if (definition := defined_by(x.statement))
            and any(definition[0] in held(y.statement.nodes) for y in statements if y is not x)
        }
        tuned = {id(x) for x in statements if scope.holds_tuned(held(x.statement.nodes))}
        tuned_parts = {name for key, name in parts.items() if key in tuned}
        # Each test, in turn, narrows the choice unless nothing would be left.
        for fits in (
            lambda x: id(x) not in parts and not is_about_one_symbol(x.statement, scope),
            lambda x: id(x) in tuned or tuned_parts & held(x.statement.nodes),
            lambda x: not is_side_condition(x.statement, scope),
            lambda x: bool(scope.tuned) or x.statement.starts_row,
            lambda x: x.statement.has_relation or bool(x.display and x.display.inline),
            lambda x: not x.display or x.display.may_be_a_bound,
        ):
            found = [x for x in found if fits(x)] or found
        if len(found) == 1:
            return found[0]
        rows = [
            x.source.quoted(x.statement.nodes[0].start, x.statement.nodes[-1].end) for x in found
        ]
        if eq is None:
            raise InputError(
                f"this holds several formulas, such as {shown(rows[1])}; give only the bound"
            )
        listing = "".join(
            f"\n    {shown(eq)}#{x.rank}   {shown(row)}"
            for x, row in zip(found[:9], rows, strict=False)
        )
        raise InputError(f"{shown(eq)} holds several formulas; name one of them:{listing}")


def _is_schedule(chain: Chain, name: str, scope: Scope) -> bool:
    r"""`\gamma_t` is a schedule where t is the index of a recursion, or stands only under sums."""
    first, index = chain.members[0], name.rpartition("_")[2]
    rows = rows_within(first.around) if isinstance(first, LatexMember) else ()
    sums = (node for row in rows for node in row if node.text in (r"\sum", r"\prod"))
    holders = [member for member in chain.members if name in member.holds]
    is_summed = bool(holders) and index not in holders[-1].holds
    is_summed = is_summed and any(index in indices_of(x) for x in sums)
    return is_summed or index == step_index(chain, scope)


def _after_step(chain: Chain, recursion: Recursion, size: str, scope: Scope) -> list[Later]:
    r"""In `T(n) \le 2 T(n/2) + n = O(n \log n)`, the last member solves the recursion."""
    if recursion.index_in_chain is None:
        return []
    later = later_members(chain, recursion.index_in_chain, None, scope)
    if "".join(recursion.step.split()).startswith(f"{recursion.sequence}({size})"):
        return [*later]
    obstacle = f"it is not about {recursion.sequence}({size}); state that with --claim"
    return [replace(x, obstacle=obstacle) for x in later]


def _size(recursion: Recursion, scope: Scope) -> str:
    """With no scale named, the last index: T for t."""
    if recursion.start is None:
        return recursion.index
    taken = words_in(recursion.step)
    options = (recursion.index.upper(), "T", "N", f"{recursion.index}_last")
    return next(x for x in options if x not in taken and x not in scope.tuned)


def _which(bound: Bound) -> str:
    if bound.recursion:
        return "is read as a recursion"
    number, count = bound.member
    return "is the bound" if count == 1 else f"has the bound as member {number} of {count}"


def _place(located: Located) -> str:
    assert located.display
    return located.display.file.place_of_line(located.lines[0])


@contextmanager
def _within(located: Located) -> Iterator[None]:
    """Errors name the display's file and line."""
    try:
        yield
    except InputError as error:
        if located.display is None:
            raise
        raise InputError(f"{_place(located)}: {error}") from None
