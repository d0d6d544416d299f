r"""Cuts a display into statements, and the remarks that stand beside them.

    a &\le b + c      && \text{(convexity)} \\
      &\le d,  \quad  \text{if } h \le 1    \\
    x &=   y

holds two statements, `a \le b + c \le d` and `x = y`. The first has the remark `h \le 1`.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace

from symrates.problem.latex.calls import bracket_after, is_lone_name, is_operator
from symrates.problem.latex.layout import (
    TAG,
    Node,
    Row,
    asides,
    laid_out,
    laid_out_between,
    split,
    texts,
)
from symrates.problem.latex.signs import (
    BREAKS,
    ELEMENTARY,
    INEQUALITIES,
    OPERATORS,
    RANGED,
    RELATIONS,
    WORDS,
    ends_operand,
)
from symrates.problem.latex.source import Source
from symrates.problem.latex.symbols import held, letter_of

_NEW_ROW = re.compile(r"\\\\|\\newline|\\cr\b")
_WIDE = re.compile(r"&|\\q?quad|\\hspace|\\hfill|(?:(?:\\[ ;]|~)\s*){3}")
_PARTING = re.compile(r"\\\\|quad|&")
_CONDITIONAL = (
    "if|for|where|with|when|whenever|provided|since|because|as|by|given|assuming|whp|s\\.t"
)
_CONNECTIVE = re.compile(
    rf"\W*({_CONDITIONAL}|and|or|so|then|hence|thus|otherwise|else|unless|on|in|a\.[se]|w\.)(?![a-z])",
    re.IGNORECASE,
)
_INTRODUCES = re.compile(rf"\b({_CONDITIONAL}|such|subject|unless|or|not)\b", re.IGNORECASE)
_CONCLUDES = re.compile(r"\b(then|so|hence|thus|have|get|implies)\b\W*$", re.IGNORECASE)
_CONDITIONS = re.compile(r"\b(if|for|when|whenever|provided|assuming|given|where|with)\b", re.I)
_REASONS = re.compile(r"\b(since|because|by|using|as|from)\b|^\s*[([]", re.IGNORECASE)
_INLINE = re.compile(r"(?<!\\)\$(.+?)(?<!\\)\$|\\\((.+?)\\\)", re.DOTALL)
_ABBREVIATION = re.compile(r"a\.[se]\.?|w\.h\.p\.?|w\.p\.|i\.i\.d\.?|s\.t\.")
_ORNAMENTS = (r"\square", r"\Box", r"\blacksquare", r"\checkmark")
_LEADS = {r"\forall": "for", r"\exists": "for", r"\implies": "so", r"\because": "since"}


@dataclass
class Statement:
    """A formula or a chain."""

    nodes: list[Node]
    #: The words before it, such as "for all".
    lead: str = ""
    #: What stands beside it, on its rows.
    beside: list[Statement] = field(default_factory=list)
    #: False for a remark, which cannot be the bound.
    stands_alone: bool = True
    starts_row: bool = False
    #: The relation or the brace that it is set over or under.
    host: Node | None = None

    @property
    def has_relation(self) -> bool:
        return not RELATIONS.isdisjoint(texts(self.nodes))

    @property
    def is_introduced(self) -> bool:
        """Whether words such as "if" or "where" make it a remark."""
        return bool(_INTRODUCES.search(self.lead)) and not _CONCLUDES.search(self.lead)

    @property
    def is_reason(self) -> bool:
        """Whether it says why one step holds, and not where the whole display does."""
        is_conditional = bool(_CONDITIONS.search(self.lead))
        return bool(self.host) or (bool(_REASONS.search(self.lead)) and not is_conditional)


def statements_of(source: Source) -> list[Statement]:
    """In the order of the page, remarks included."""
    cutter = _Cutter(source.text)
    cutter.cut(laid_out(source.text, is_chain=True))
    cutter.add_asides()
    return sorted(cutter.found, key=lambda statement: statement.nodes[0].start)


def _waits(node: Node) -> bool:
    """Whether something must follow it."""
    takes_operand = node.text in RANGED or node.text in ELEMENTARY or node.text[:4] == r"\arg"
    return takes_operand or not ends_operand(node.text)


def _about(host: Node, remark: Row) -> Row:
    r"""`\underbrace{1 - hL}_{\ge 0}` says `1 - hL \ge 0`."""
    is_limit = len(remark) > 1 and remark[0].text in INEQUALITIES and not held(remark)
    is_plain = is_limit and host.text not in RELATIONS and BREAKS.isdisjoint(texts(remark[1:]))
    return [replace(host, scripts=[]), *remark] if is_plain else remark


class _Cutter:
    def __init__(self, text: str) -> None:
        self.text = text
        self.found: list[Statement] = []
        #: The statement that a row such as `\le c` or `+ d` continues.
        self.main: Statement | None = None
        #: The statement that the next node joins, unless something parts them.
        self.current: Statement | None = None
        self.lead = ""
        self.in_new_row = True

    def cut(self, row: Row, is_remark: bool = False) -> list[Statement]:
        skip_to = 0
        for i, node in enumerate(row):
            if node.start < skip_to:
                continue
            gap = self.text[row[i - 1].end : node.start] if i else ""
            waits = self.current is not None and _waits(self.current.nodes[-1])
            if _NEW_ROW.search(gap) and not waits:
                self.in_new_row, self.lead = True, ""
            is_apart = not waits and (
                self.current is None or bool(_NEW_ROW.search(gap) or _WIDE.search(gap))
            )
            abbreviation = None if waits else _ABBREVIATION.match(self.text, node.start)
            if abbreviation and (is_apart or gap.strip()):
                self.current, self.lead, skip_to = (
                    None,
                    f"{self.lead} {abbreviation[0]}",
                    abbreviation.end(),
                )
            elif node.text in _LEADS or node.text in _ORNAMENTS:
                self.current, self.lead = None, f"{self.lead} {_LEADS.get(node.text, '')}"
            elif not waits and self._is_prose(row, i, is_apart):
                self.current = None
                self._prose(node.arguments[0].start, node.arguments[0].end)
            elif self._is_punctuation(row, i):
                self.current = None
                self.lead = self.lead if self.main else ""
            elif is_apart and not self._is_alignment_point(gap, node):
                self._start(row, i, gap, is_remark)
            else:
                assert self.current
                self.current.nodes.append(node)
        return self.found

    def _is_parted(self, row: Row, i: int) -> bool:
        """Whether a wide space, an alignment point or the end of a row follows the node."""
        return i + 1 == len(row) or bool(_PARTING.search(self.text, row[i].end, row[i + 1].start))

    def _is_alignment_point(self, gap: str, node: Node) -> bool:
        """One `&` in a left side parts nothing."""
        if self.current is None or self.current.has_relation or node.text in WORDS:
            return False
        return gap.count("&") == 1 and not _NEW_ROW.search(gap) and "quad" not in gap

    def _is_prose(self, row: Row, i: int, is_apart: bool) -> bool:
        node = row[i]
        if node.text not in WORDS or not node.arguments:
            return False
        words = re.sub(r"\\[,;: ]|~", " ", node.words).strip()
        is_used = i + 1 < len(row) and row[i + 1].text in OPERATORS | RELATIONS
        is_used = is_used and not _NEW_ROW.search(self.text, node.end, row[i + 1].start)
        if "intertext" in node.text or not words.strip(".,;: "):
            return True
        if _CONNECTIVE.match(words) or words[0] in "([":
            is_name = words.isalpha() and (is_used or node.scripts or node.text == r"\operatorname")
            return not is_name
        if is_used or node.scripts or is_operator(node):
            return False
        if not is_apart:  # after an operand, only spaces or a sentence tell text from a name
            is_spaced = node.words != node.words.strip() and node.text != r"\mathrm"
            bracket = bracket_after(row, i)
            is_call = bracket is not None and RELATIONS.isdisjoint(texts(bracket.inside or []))
            return letter_of(node) is None or (is_spaced and len(words) > 1 and not is_call)
        is_parted = self._is_parted(row, i) or row[i + 1].text in tuple(",.;:")
        is_applied = not is_parted and row[i + 1].inside is not None
        return not is_applied and (not words.isalnum() or (is_parted and len(row) > 1))

    def _prose(self, start: int, end: int) -> None:
        """The formulas among words are remarks."""
        self.lead += " " + _INLINE.sub(" ", self.text[start:end]).strip("{}")
        for formula in _INLINE.finditer(self.text, start, end):
            self._remarks(laid_out_between(self.text, *formula.span(formula.lastindex or 0)))

    def _remarks(self, row: Row, host: Node | None = None) -> None:
        inner = _Cutter(self.text)
        inner.lead, inner.main = self.lead, Statement([])
        found = [x for x in inner.cut(row, is_remark=True) if x.has_relation or not host]
        for remark in found:
            remark.host = host
        self.found += found
        if self.main:
            self.main.beside += found

    def add_asides(self) -> None:
        """The remarks in a tag, and over or under a relation or a brace."""
        alone = [x for x in self.found if x.stands_alone]
        for self.main in alone:
            for host, remark in asides(self.main.nodes):
                self.lead = ""
                self._remarks(_about(host, remark.row), host)
        for tag in TAG.finditer(self.text):
            end = (_NEW_ROW.search(self.text, tag.end()) or tag).start()
            owners = [x for x in alone if x.starts_row and x.nodes[0].start < end] or alone
            self.main, self.lead = owners[-1] if owners else None, "("
            self._prose(*tag.span(1))

    def _is_punctuation(self, row: Row, i: int) -> bool:
        node = row[i]
        after = row[i + 1] if i + 1 < len(row) else None
        before_digit = after is not None and after.text.isdigit() and after.start == node.end
        if node.text == r"\cdot":  # the French full stop after a fraction
            return after is None and i > 0 and row[i - 1].text in (r"\frac", r"\sqrt")
        if node.text == ".":
            return not before_digit
        if node.text not in (",", ";", ":"):
            return False
        if self.current is None or after is None:
            return True
        is_wide = self._is_parted(row, i)
        if r"\dots" in texts(row[max(i - 1, 0) : i + 6]) and self.current is not self.main:
            return is_wide or "=" not in texts(self.current.nodes)  # k = 1, 2, \dots, n
        if self.current is self.main:
            return not (before_digit and row[i - 1].text.isdigit())
        # In a remark, a comma may list symbols: `h, k \le 1`.
        sides, signs = split(self.current.nodes, RELATIONS)
        lists = node.text == "," and is_lone_name(sides[-1]) and is_lone_name([after])
        lists = lists and texts(signs[-1:]) != [r"\in"]
        return is_wide or not lists or after.text in WORDS

    def _start(self, row: Row, i: int, gap: str, is_remark: bool) -> None:
        """The node is set apart from the one before: it goes on with a statement, or opens one."""
        node = row[i]
        if (owner := self._continued(row, i, gap)) is not None:
            owner.nodes.append(node)
            self.current, self.lead, self.in_new_row = owner, "", False
            return
        inside = node.inside or []
        ends_here = self._is_parted(row, i) or row[i + 1].text in tuple(",.;")
        has_remark = any(x.text in RELATIONS or x.text in WORDS or x.text in _LEADS for x in inside)
        is_tag = len(inside) < 4 and (OPERATORS - {"*"}).isdisjoint(texts(inside))
        if self.main and node.is_bracket() and ends_here and (has_remark or is_tag):
            self._remarks(inside)
            self.current = None
            return
        statement = Statement([node], self.lead.strip(), starts_row=self.in_new_row)
        statement.stands_alone = not (is_remark or statement.is_introduced)
        if statement.stands_alone and (
            self.main is None or self.in_new_row or _CONCLUDES.search(self.lead)
        ):
            self.main = statement
        elif self.main:
            self.main.beside.append(statement)
        self.found.append(statement)
        self.current, self.in_new_row = statement, False

    def _continued(self, row: Row, i: int, gap: str) -> Statement | None:
        node, is_new_row = row[i], bool(_NEW_ROW.search(gap))
        if self.main is None or not (self.main.nodes or self.current):
            return None
        if node.text in OPERATORS | RELATIONS:
            if not self.in_new_row:
                is_aside = self.lead.strip()[:1] in ("(", "[", "")
                return self.current or (self.main if is_aside else None)
            return None if node.text == "-" and self._has_left_side(row, i, gap) else self.main
        if not is_new_row or self.current is not self.main:
            return None
        # A row with no relation, or one that starts right of the relations, may be a factor.
        rest = self._rest_of_row(row, i)
        is_indented = "&" in gap.rpartition("\\\\")[2] and "&" not in self.text[: row[0].start]
        return self.main if is_indented or RELATIONS.isdisjoint(texts(rest)) else None

    def _rest_of_row(self, row: Row, i: int) -> Row:
        for j in range(i + 1, len(row)):
            if _NEW_ROW.search(self.text, row[j - 1].end, row[j].start):
                return row[i:j]
        return row[i:]

    def _has_left_side(self, row: Row, i: int, gap: str) -> bool:
        """Whether the row has one of its own: before its `&`, or after a row that is numbered."""
        before, _, indent = gap.rpartition("\\\\")
        rest = self._rest_of_row(row, i)
        if "&" in indent:
            return False
        if r"\label" in before and not RELATIONS.isdisjoint(texts(rest)):
            return True
        return any(
            node.text in RELATIONS
            and "&" in self.text[rest[j - 1].end : rest[min(j + 1, len(rest) - 1)].start]
            for j, node in enumerate(rest)
            if j
        )
