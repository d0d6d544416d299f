"""The claims that displays make. A member that cannot be judged never stops the problem."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from symrates.errors import InputError
from symrates.problem.build import assemble
from symrates.problem.latex.scope import Scope
from symrates.problem.latex.text import symbols_in
from symrates.problem.messages import KeyedError, at, shown
from symrates.problem.model import LITERAL, STATEMENTS, Caveat, Problem
from symrates.problem.names import plain_name
from symrates.problem.paper.bounds import Bound, Corollary, Extras
from symrates.problem.paper.chains import CONSTANT, Later, later_members
from symrates.problem.paper.corollaries import left_sides
from symrates.problem.paper.facts import Fact
from symrates.problem.paper.members import LatexMember, Member
from symrates.problem.paper.regions import Regions
from symrates.problem.paper.small_powers import for_small_exponents, up_to_small_powers
from symrates.problem.paper.stated import (
    Stated,
    as_meant,
    check_symbols,
    claim_of,
    has_near_one,
    only_the_order,
    without_generic_constant,
)
from symrates.problem.pasted import respelt

_MAX_CLAIMS = 10
_UNBOUNDED = Caveat(
    "if the display says that no tuning does better, add --goal min",
    ("loose",),
    outcome="unbounded",
)


@dataclass
class Claims:
    entries: dict[str, Any]
    bound: Bound | None
    extras: Extras
    scope: Scope
    #: The displays that claims refer to, by the place of the claim.
    corollaries: Mapping[int, Corollary]
    unjudged: list[str] = field(default_factory=list)

    def result(self) -> dict[str, Any]:
        """The entries, with what the displays claim and where."""
        tables = [Stated(x) if isinstance(x, Mapping) else x for x in self.entries["claims"]]
        later = self.bound.later if self.bound else []
        # A table that states nothing holds the `when` and `tuning` of the chain's claims.
        shared = next((x for x in tables if self.bound and _states_nothing(x)), None)
        if shared and not later:
            raise KeyedError(
                ("claim", tables.index(shared)),
                f"{next(iter(shared))} goes with a claim, such as --claim RATE, or with a chain "
                "that goes on after its bound",
            )
        if shared and "tuning" in shared:  # which need not be the best
            later = [replace(x, is_two_sided=False) for x in later]
        places = [i for i, x in enumerate(tables) if not shared or x is not shared]
        claims = [tables[i] for i in places]
        claims = [x.changed(*self._caveats) if isinstance(x, Stated) else x for x in claims]
        self._check_level(self.extras.left, is_first=True)
        if not (later or self.extras.facts or self.corollaries or any(map(has_near_one, claims))):
            return self.entries | {"claims": claims}
        stated = {key: x for key, x in self.entries.items() if key not in ("claims", "latex")}
        self.regions = Regions(stated, self.scope)
        self.facts = self.regions.assume(self.extras.facts)
        for i, (place, claim) in enumerate(zip(places, claims[:], strict=True)):
            if place in self.corollaries:
                with at("claim", place):
                    claims[i], *others = self._of_corollary(claim, self.corollaries[place])
                claims += others
            elif isinstance(claim, Stated):
                claims[i] = self.regions.narrowed(
                    as_meant(claim, self.problem), self._facts_for(None, self.facts)
                )
        for member, claim in self._judged(later, self.facts, Stated(shared or {})):
            claims.append(self._at_the_best(claim))
            how = "up to a constant" if claim.keys().isdisjoint(LITERAL) else ""
            how = "with its leading constant" if claim.leading else how
            self.scope.note(
                f"Member {member.number} is claim {len(claims)}, which `check` judges "
                f"{how or 'with its constants'}."
            )
        for fact in self.facts:
            is_scale = fact.is_limit and fact.holds <= {self.scope.scale}
            if not is_scale and fact.typed not in self.regions.used:
                self.scope.note(f"Passed over beside the bound: {shown(fact.typed)}.")
        return self.entries | self.regions.stated | {"claims": claims, "unjudged": self.unjudged}

    def _at_the_best(self, claim: Stated) -> Stated:
        choices = [] if "tuning" in claim else self.extras.choices
        unjudged = (f"it was judged at the best tuning, not at {shown(x)}" for x in choices)
        return claim.changed(*map(Caveat, unjudged))

    @property
    def problem(self) -> Problem:
        return self.regions.problem

    @property
    def _caveats(self) -> list[Caveat]:
        """Those on every claim."""
        return [*self.extras.caveats, *[_UNBOUNDED] * self.extras.goal_is_inferred]

    def _facts_for(self, later: Later | None, facts: list[Fact]) -> list[Fact]:
        """The reason for a step counts from that step on."""
        member = later.member if later else self.bound and self.bound.chosen
        end = member.link.start if isinstance(member, LatexMember) and member.link else -1
        return [x for x in facts if x.start is None or x.start <= end]

    def _judged(
        self, members: list[Later], facts: list[Fact], shared: Stated, place: str = ""
    ) -> Iterator[tuple[Later, Stated]]:
        for i, later in enumerate(members):
            if self._check_level(later.member):
                self.scope.note(f"Member {later.number}{place} is the target.")
                continue
            try:
                if later.obstacle or i >= _MAX_CLAIMS:
                    raise InputError(later.obstacle or f"only {_MAX_CLAIMS} members are")
                claim = self._claim(later, is_checked=True).changed(*shared.caveats, **shared)
                claim = self.regions.narrowed(claim, self._facts_for(later, facts))
                _check_uniform(assemble({**self.regions.stated, "claims": [claim]}))
            except InputError as error:
                if isinstance(error, KeyedError) and shared.keys() & set(error.key):
                    raise
                cause = error.cause if isinstance(error, KeyedError) else str(error)
                reason = cause.partition("\n")[0].rstrip(".?")
                name = f"Member {later.number}{place}, {shown(later.member.typed)}"
                self.unjudged.append(f"{name}, is not judged: {reason}.")
                self.scope.note(self.unjudged[-1])
                continue
            yield later, claim

    def _claim(self, later: Later, is_checked: bool) -> Stated:
        """`is_checked` says that a symbol which the problem lacks is a fault."""
        member, caveats = later.member, self._caveats
        if isinstance(member, LatexMember):
            member = member.with_small_exponents()
        formula = member.read()
        if not later.is_reversed and (
            claim := up_to_small_powers(formula, self.problem, later.is_two_sided)
        ):
            return claim.changed(*caveats)
        formula = later.member.read()
        if is_checked:
            check_symbols(formula, self.problem, self.scope)
        may_be_generic = later.is_literal and not later.is_two_sided
        if may_be_generic and (
            generic := without_generic_constant(formula, self.problem, self.scope)
        ):
            name, formula = generic
            later = replace(later, is_literal=False)
            caveats.append(only_the_order(f"{name} may change from line to line"))
            own, bound = self.problem.symbols[name], self.problem.bound.value
            # In one term alone it shapes the rate, which `derive` must go on showing.
            if own in self.problem.keep and not (bound / own).expand().has(own):
                self.regions.hide(name)
        claim = claim_of(later, formula, self.problem, self.extras.hides_constants)
        return for_small_exponents(claim, self.problem).changed(*caveats)

    def _check_level(self, member: Member | None, is_first: bool = False) -> bool:
        """Whether a member is the target. A multiple will do, since a complexity is an order."""
        target = plain_name(str(self.entries["target"] or ""))
        if member is None or target not in member.holds:
            return False
        try:
            with self.scope.trial():
                text = respelt(member.read())[0]
        except InputError:
            text = ""
        if is_first and symbols_in(text) != {target}:
            return False
        factors = re.split(r"[\s*()]", re.sub(r"/\d+|\bO\(", "*", text))
        if [x for x in factors if x and not (x.isdigit() or CONSTANT.fullmatch(x))] != [target]:
            level = shown(member.typed)
            raise KeyedError(
                ("target",),
                f"the display asks for a bound of {level}, but the target is the level that the "
                f"bound itself must reach; write --target level, which then stands for {level}",
            )
        return True

    def _of_corollary(self, table: Stated, corollary: Corollary) -> list[Stated]:
        """The claim of its last member, and then those of the others."""
        chain, problem = corollary.chain, self.problem
        key = next(key for key in STATEMENTS if key in table)
        shared = Stated({k: x for k, x in table.items() if k != key})
        members = list(later_members(chain, corollary.start, problem.goal, self.scope))
        main = self._main(members)
        if main.is_reversed or main.obstacle:
            side = "below" if problem.goal == "min" else "above"
            raise InputError(
                f"{shown(corollary.eq)} bounds from {side}, so it does not follow from this "
                "bound; to claim that no tuning does better, write Omega(...) or O(...)"
            )
        if left := self.extras.left:
            sides = left_sides(left, chain.members[0], corollary.eq, problem, self.scope)
            shared = shared.changed(*sides)
        if main.is_two_sided:
            shared = shared.changed(Caveat("both sides were judged for the bound, at its best"))
        if key != "rate":
            claim = as_meant(Stated({key: main.member.read()}), problem)
        else:
            claim = self._claim(main, is_checked=False)
            claim = claim if "rate" in claim else claim.changed(rate=claim["at_most"])
            if (
                main.is_literal
                and {*claim.caveats} <= {*self.extras.caveats}
                and "at_most" not in claim
            ):
                claim = claim.changed(only_the_order("its constants are not those of the bound"))
        given = self._facts_for(None, self.facts)
        facts = [*(replace(x, start=None) for x in given), *corollary.facts]
        claim = self._at_the_best(claim.changed(*shared.caveats, **shared))
        others = [x for x in members if x is not main]
        judged = self._judged(others, facts, shared, f" of {shown(corollary.eq)}")
        return [self.regions.narrowed(claim, facts), *(x for _, x in judged)]

    def _main(self, members: list[Later]) -> Later:
        r"""The last member in the problem's symbols, which a closing `\le \epsilon` is not."""
        own = self.problem.symbols.keys() - {str(self.problem.target)}
        fitting = [x for x in members if not x.member.holds or x.member.holds & own]
        whole = [x for x in fitting if all(map(CONSTANT.fullmatch, x.member.holds - own))]
        if fitting:
            return (whole or fitting)[-1]
        # A problem that is made already comes without its formulas.
        if own - self.scope.defined.keys():
            check_symbols(members[-1].member.read(), self.problem, self.scope)
        return members[-1]


def _states_nothing(table: Any) -> bool:
    return isinstance(table, Stated) and bool(table) and table.keys() <= {"when", "tuning"}


def _check_uniform(problem: Problem) -> None:
    r"""An author's `O(\sqrt T)` treats the other symbols as constants, but here all are kept."""
    (claim,) = problem.claims
    if claim.rate is None or claim.at_most or claim.value or not problem.keeps_all:
        return
    kept = problem.symbols_in(problem.bound).intersection(problem.keep)
    if left_out := kept - problem.symbols_in(claim.rate):
        names = ", ".join(sorted(symbol.name for symbol in left_out))
        raise InputError(f"its constant may depend on {names}; name the --scale to have it judged")
