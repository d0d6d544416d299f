"""The sub-cases of the proof of a statement, and the check of that proof."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, reduce
from operator import or_
from typing import NamedTuple, TypeAlias

import sympy as sp

from symrates.growth.exponents import Cube
from symrates.growth.rows import Constraint
from symrates.growth.terms import Terms
from symrates.kernel import farkas
from symrates.kernel.facts import Facts
from symrates.kernel.literal import Comparison
from symrates.kernel.monotone import Stretches, obligations
from symrates.kernel.setting import Setting
from symrates.kernel.statement import Statement
from symrates.obstacles import Obstacle, Rejected
from symrates.regions.algebraic import exact_value
from symrates.regions.point import Point
from symrates.regions.refutation import Refutation


@dataclass(frozen=True)
class Absurd:
    """The exact facts of the sub-case contradict each other."""


@dataclass(frozen=True)
class Cut:
    """A sub-case for each set of signs of a quantity: one of `Branch.questions`, or any formula."""

    question: int | sp.Expr
    cases: tuple[tuple[int, Proof], ...]


Proof: TypeAlias = Cut | Absurd | Refutation | Stretches
Hypotheses: TypeAlias = tuple[Comparison, ...]


class Branch:
    """All that follows if the statement fails in one sub-case."""

    def __init__(
        self, setting: Setting, point: Point, statement: Statement, hypotheses: Hypotheses
    ) -> None:
        self.point, self.hypotheses = point, hypotheses
        self.facts = facts = Facts(setting, point, dict(statement.values))
        for hypothesis in hypotheses:
            facts.add(hypothesis, "cut", hypothesis)
        # One condition may fix a sign that another needs, so they are read while that helps.
        unread = [*setting.assumed, *statement.given]
        while True:
            waiting = []
            facts.questions.clear()
            for condition in unread:
                asked = len(facts.questions)
                readings = facts.read(condition)
                waiting += [condition] if len(facts.questions) > asked else []
                for reading in readings:
                    facts.add(reading, "given", condition)
            if len(waiting) == len(unread) or not waiting:
                break
            unread = waiting
        # The goal is read before its denial is a fact, for that must not give it a value.
        for reading in facts.read(statement.goal, denied=True):
            facts.add(reading, "goal", statement.goal)
        facts.known.sort(key=lambda entry: entry[1] != "goal")
        self.rows = facts.rows()
        self.constraints: list[Constraint] = self.rows + facts.orders.background(self.rows)
        #: The sums that a proof may cut on: first those that a formula needs.
        self.questions: list[Terms] = list(dict.fromkeys(facts.questions + facts.algebra.ties))
        self.needed = len(set(facts.questions))

    @cached_property
    def is_absurd(self) -> bool:
        return self.facts.is_absurd()

    def asked(self, question: int | sp.Expr) -> Terms:
        """Raises Obstacle unless the quantity has a value all over the sub-case."""
        if not isinstance(question, int):
            return self.facts.algebra.terms(question)
        if question not in range(len(self.questions)):
            raise Obstacle("there is no such question")
        return self.questions[question]


class SubCases(NamedTuple):
    """A checked Cut."""

    terms: Terms
    cases: tuple[tuple[int, Checked], ...]


class Checked(NamedTuple):
    """A checked proof, with all that a reader needs to follow it."""

    branch: Branch
    step: SubCases | Absurd | farkas.Checked | Stretches


class Kernel:
    """Checks proofs at one point of the parameter space. They hold on all of its cube."""

    def __init__(self, setting: Setting, point: Point) -> None:
        self.setting, self.point = setting, point
        self._branches: dict[tuple[Statement, Hypotheses], Branch] = {}
        self._verified = setting.verified.setdefault(tuple(map(exact_value, point.coordinates)), {})

    def branch(self, statement: Statement, hypotheses: Hypotheses = ()) -> Branch:
        """Each has its own record of signs, so that an attempt that fails narrows no cell."""
        if (branch := self._branches.get(key := (statement, hypotheses))) is None:
            branch = self._branches[key] = Branch(self.setting, self.point.fork(), *key)
        return branch

    def verify(self, statement: Statement, proof: Proof) -> Cube:
        """The parameters at which the proof holds. Raises Rejected if it is none."""
        if (cube := self._verified.get((statement, proof))) is None:
            point = self.point.fork()
            self.check(point, statement, proof)
            cube = self._verified[statement, proof] = point.cube
        return cube

    def check(
        self, point: Point, statement: Statement, proof: Proof, hypotheses: Hypotheses = ()
    ) -> Checked:
        """The steps of a proof. The signs that they need join the point's cube."""
        branch = self.branch(statement, hypotheses)
        step: SubCases | Absurd | farkas.Checked | Stretches
        if isinstance(proof, Cut):
            terms = branch.asked(proof.question)
            if branch.facts.signs(terms) & ~reduce(or_, (signs for signs, _ in proof.cases), 0):
                raise Rejected("a cut leaves a sign out")
            cases = [
                (
                    signs,
                    self.check(point, statement, inner, (*hypotheses, Comparison(terms, signs))),
                )
                for signs, inner in proof.cases
            ]
            step = SubCases(terms, tuple(cases))
        elif isinstance(proof, Stretches):
            proof.confirm_cover()
            for stretch, proofs in proof.parts:
                needed = obligations(self.setting, statement, proof.symbol, stretch)
                if len(needed) != len(proofs):
                    raise Rejected("a stretch lacks a proof")
                for own, inner in zip(needed, proofs, strict=True):
                    self.check(point, own, inner)
            step = proof
        elif isinstance(proof, Absurd):
            if not branch.is_absurd:
                raise Rejected("the facts do not contradict each other")
            step = proof
        else:
            step = farkas.check(point, branch.constraints, proof)
        point.remember(branch.point.cube)
        return Checked(branch, step)
