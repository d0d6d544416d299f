r"""What stands beside a bound. Most of it is passed over, but not what restricts the tuning.

... \quad \text{for all } \eta \le 1/L        becomes a `require`
... \quad \text{where } A = \eta L            becomes a `define`
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from symrates.errors import InputError
from symrates.problem.latex.calls import is_lone_name
from symrates.problem.latex.layout import Row, split, texts
from symrates.problem.latex.quantities import identifier
from symrates.problem.latex.ranges import range_of
from symrates.problem.latex.scope import Scope
from symrates.problem.latex.signs import RELATIONS
from symrates.problem.latex.source import Refusal
from symrates.problem.latex.symbols import held, name_of
from symrates.problem.latex.translate import Reader, refusals
from symrates.problem.messages import shown
from symrates.problem.model import LITERAL, STATEMENTS, Caveat
from symrates.problem.paper import Translated
from symrates.problem.paper.locating import Located
from symrates.problem.paper.reasons import StepReason, is_about_one_symbol, is_tuned
from symrates.problem.paper.statements import Statement
from symrates.problem.plain import plain

#: Relations by which the author says what value is taken, which restricts nothing.
_CHOICES = {"=", ":=", r"\asymp", r"\sim", r"\approx", r"\to"}
_ALTERNATIVE = re.compile(r"\b(or|unless|not|otherwise|else|except)\b", re.IGNORECASE)
#: A condition that every symbol meets.
SAYS_NOTHING = re.compile(r"(\w+ >=? 0|0 <=? \w+|true)( and (\w+ >=? 0|0 <=? \w+))*")


@dataclass
class Remarks:
    define: dict[str, str] = field(default_factory=dict)
    require: list[str] = field(default_factory=list)
    #: The tunings that the author names, as typed.
    choices: list[str] = field(default_factory=list)
    #: The verdicts that would rest on a doubtful reading of a remark.
    caveats: list[Caveat] = field(default_factory=list)


def is_side_condition(statement: Statement, scope: Scope) -> bool:
    r"""Whether it reads as a condition beside a bound, as `\eta L \le 1` does."""
    sides, signs = split(statement.nodes, RELATIONS)
    is_first_only = bool(signs) and not any(is_tuned(side, scope) for side in sides[1:])
    is_simple = {"+", "-"}.isdisjoint(texts(sides[0])) or not held(sides[-1])
    is_short = is_first_only and is_simple and is_tuned(sides[0], scope)
    return is_short or is_about_one_symbol(statement, scope)


def defined_by(statement: Statement) -> tuple[str, Row] | None:
    """The name and the formula in `A = ...`."""
    sides, signs = split(statement.nodes, RELATIONS)
    if not signs or signs[0].text not in ("=", ":=") or not all(sides[:2]):
        return None
    name = name_of(sides[0][0]) if is_lone_name(sides[0]) else None
    return str(name or identifier(sides[0])), sides[1]


def remarks_of(located: Located, symbols: set[str], scope: Scope) -> Remarks:
    """`symbols` are those of the members that may be the bound."""
    remarks, source = Remarks(), located.source
    others = [x for x in located.siblings if x is not located.statement]
    used: list[Statement] = []
    with refusals(source):
        while found := _next_definition(others, symbols, scope):
            statement, name, row = found
            typed = source.quoted(row[0].start, row[-1].end)
            text = Reader(source, scope, row).expression(row, row[0].start).text
            remarks.define[name] = Translated(text, f"${typed}$")
            scope.defined[name] = held(row)
            symbols = symbols | held(row)
            used.append(statement)
        tuned = [x for x in split(located.statement.nodes, RELATIONS)[0] if is_tuned(x, scope)]
        own = held(tuned[-1]) if tuned else symbols
        for statement in others:
            if not any(statement is x for x in used):
                _take(statement, located, own, scope, remarks)
    return remarks


def _next_definition(
    others: list[Statement], symbols: set[str], scope: Scope
) -> tuple[Statement, str, Row] | None:
    """One that matters: its name is in the bound, and would wrongly be taken for a constant."""
    definitions = [(x, *found) for x in others if (found := defined_by(x))]
    varying = {name for _, name, row in definitions if scope.varies(held(row))}
    for statement, name, row in definitions:
        is_new = name in symbols and not scope.has_role(name) and name not in held(row)
        if is_new and (name in varying or varying & held(row)):
            return statement, name, row
    return None


def own_remarks(located: Located) -> list[Statement]:
    """What stands beside the statement, and the remarks that stand beside no other."""
    owned = {id(x) for other in located.siblings for x in other.beside}
    free = [x for x in located.siblings if not x.stands_alone and id(x) not in owned]
    return [*free, *located.statement.beside]


def condition_in(statement: Statement, located: Located, scope: Scope) -> str:
    nodes = statement.nodes
    if _has_alternatives(located.statement.beside) or r"\to" in texts(nodes):
        raise Refusal("it is one of several alternatives", nodes[0].start)
    reader = Reader(located.source, scope, nodes)
    limits = range_of(reader, nodes) if r"\in" in texts(nodes) or "=" in texts(nodes) else None
    if limits and limits.is_whole:
        return " and ".join(limits.conditions()) or "true"
    return reader.formula(nodes)


def _take(
    statement: Statement, located: Located, symbols: set[str], scope: Scope, remarks: Remarks
) -> None:
    nodes, source = statement.nodes, located.source
    beside = located.statement.beside
    is_beside = any(statement is x for x in beside)
    typed = source.quoted(nodes[0].start, nodes[-1].end)
    if not statement.has_relation:
        if is_beside and statement is beside[0] and statement.stands_alone and not statement.lead:
            raise Refusal(
                r"this is ambiguous: it may be a factor (write \cdot) or another formula (give "
                "the bound alone with --bound)",
                nodes[0].start,
            )
        if is_beside and is_tuned(nodes, scope):
            scope.note(f"Passed over beside the bound: the words about {shown(typed)}.")
        return
    # A label such as \le h under a brace bounds a part, and limits nothing.
    if nodes[0].text in RELATIONS:
        return
    is_own = is_beside or not any(
        statement is x for other in located.siblings for x in other.beside
    )
    is_used = is_own and not _serves_a_later_bound(statement, located, scope)
    if not is_tuned(nodes, scope):
        is_remark = is_beside or statement.is_reason
        if is_used and is_remark and scope.tuned and split(nodes, RELATIONS)[1]:
            remarks.caveats += _doubts(StepReason(statement, located, symbols, scope), typed)
        return
    first, second = sorted((statement.nodes, located.statement.nodes), key=lambda row: row[0].start)
    shares_row = "\\\\" not in source.text[first[-1].end : second[0].start]
    is_short = is_side_condition if shares_row or is_beside else is_about_one_symbol
    is_condition = is_short(statement, scope) or not statement.stands_alone
    is_limiting = is_used and is_condition
    reason = StepReason(statement, located, symbols, scope)
    if is_limiting and (limit := reason.range_as_a_lemma()) is not None:
        remarks.require.append(plain(limit))
        scope.note(f"The remark {shown(typed)} fails for large values, so it limits the tuning.")
        return
    is_choice = RELATIONS.intersection(texts(nodes)) <= _CHOICES and r"\dots" not in texts(nodes)
    if is_choice:
        if is_own and is_condition:
            scope.note(f"Passed over beside the bound: {shown(typed)}.")
            remarks.choices += [typed] * (
                r"\to" not in texts(nodes) and is_about_one_symbol(statement, scope)
            )
        remarks.caveats += _doubts(reason, typed) if is_used else []
        return
    if not is_limiting or reason.is_a_finding():
        if is_beside or is_condition:
            scope.note(f"Passed over: {shown(typed)}. If it restricts the tuning, add --require.")
        if is_limiting and reason.may_be_a_condition():
            doubt = f"it holds for a free tuning, but {shown(typed)} may limit the tuning"
            keys = LITERAL if scope.scale else STATEMENTS  # without a scale its symbols are kept
            remarks.caveats.append(Caveat(doubt, ("tight", "loose"), keys))
        remarks.caveats += _doubts(reason, typed) if is_used else []
        return
    try:
        text = condition_in(statement, located, scope)
    except Refusal as refusal:
        raise InputError(
            f"the remark {shown(typed)} may restrict the tuning, and cannot be read; give the "
            f"bound with --bound and the condition with --require: {source.explained(refusal)}"
        ) from None
    if not SAYS_NOTHING.fullmatch(text):
        remarks.require.append(Translated(text, f"${typed}$"))
        scope.note(f"The remark {shown(typed)} is taken as a condition on the tuning.")
        if reason.may_be_a_finding():
            doubt = f"but that is with {shown(typed)} as a condition, and it may hold by itself"
            remarks.caveats.append(Caveat(doubt, ("false",)))


def _doubts(reason: StepReason, typed: str) -> list[Caveat]:
    """A lemma that is not required must not be broken by the tuning that makes a claim true."""
    if (lemma := reason.failing_lemma()) is None:
        return []
    text = f"it holds for a free tuning, but {shown(typed)} can fail, and may limit the tuning"
    if strangers := reason.strangers(lemma):
        text += f"; say what {strangers[0]} is with --define or --constant"
    safe = lemma.safe_if_bounded() if reason.moves_with_the_tuning(lemma) else ()
    return [Caveat(text, ("tight", "loose"), unless_bounded=safe)]


def _serves_a_later_bound(statement: Statement, located: Located, scope: Scope) -> bool:
    """Whether it is the reason for a step to a tuned member below the row that was asked for."""
    if not statement.is_reason or located.limit is None or statement.nodes[0].start < located.limit:
        return False
    return is_tuned([x for x in located.statement.nodes if x.start > located.limit], scope)


def _has_alternatives(remarks: list[Statement]) -> bool:
    """In a reason, "or" may as well stand between two lemmas."""
    leads = [x.lead for x in remarks if x.has_relation]
    return any(
        not x.is_reason or leads.count(x.lead) > 1 or _ALTERNATIVE.fullmatch(x.lead.split()[-1])
        for x in remarks
        if _ALTERNATIVE.search(x.lead)
    )
