r"""Sums, products, integrals, suprema and infima: their limits, and how far they reach."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from symrates.problem.latex.calls import is_lone_name
from symrates.problem.latex.layout import Node, Row, split, texts
from symrates.problem.latex.signs import BREAKS, RANGED, RELATIONS, SIGNS
from symrates.problem.latex.source import Refusal
from symrates.problem.latex.symbols import held, indices_of, letter_of, name_of, term_end
from symrates.problem.latex.text import SUM, Plain, call, words_in

if TYPE_CHECKING:
    from symrates.problem.latex.translate import Reader

_BELOW, _ABOVE = ("<", r"\le"), (">", r"\ge")
_POSITIVE_REALS = re.compile(r"R_bb(_plus|_\w*0)+")
_WHOLE_NUMBERS = re.compile(r"N_bb(_star|_plus)?|Z_bb_plus")


@dataclass(frozen=True)
class Range:
    index: str
    #: None where the page gives no limit.
    low: str | None = None
    high: str | None = None
    above_low: bool = False
    below_high: bool = False
    is_whole: bool = False

    def conditions(self) -> list[str]:
        """On a symbol that is positive anyway."""
        found = []
        if self.low not in (None, "0"):
            found.append(f"{self.index} >{'' if self.above_low else '='} {self.low}")
        if self.high not in (None, "oo"):
            found.append(f"{self.index} <{'' if self.below_high else '='} {self.high}")
        return found


def range_of(reader: Reader, below: Row, above: Row = ()) -> Range | None:
    """What the scripts of an operator say; None if they name a set that is not an interval."""
    sides, signs = split(below, RELATIONS)
    relations = texts(signs)
    if relations and all(sign in _ABOVE for sign in relations):
        if len(sides) == 2 and is_lone_name(sides[0]):
            ends = _limit(reader, sides[1]), _limit(reader, above) if above else "oo"
            return Range(str(name_of(sides[0][0])), *ends, relations[0] == ">")
        sides, relations = sides[::-1], [_BELOW[_ABOVE.index(sign)] for sign in relations[::-1]]
    place = int(len(sides) == 3 or (len(sides) == 2 and not is_lone_name(sides[0])))
    if not all(sides) or not is_lone_name(sides[place]) or not (name := name_of(sides[place][0])):
        return None
    if relations == ["="] and r"\dots" in texts(sides[1]) and not place:
        return _counted(reader, str(name), split(sides[1], (",",))[0])
    if any(node.text in (",", ":", r"\substack") for side in sides for node in side):
        return None
    index = str(name)
    if not relations:
        return Range(index)
    if relations == ["="] and above and not place:
        return Range(index, _limit(reader, sides[1]), _limit(reader, above))
    if relations == ["="] and not place:
        return None
    if relations == [r"\in"] and not place and len(sides[1]) == 1:
        return _set(reader, index, sides[1][0])
    if len(sides) > 3 or not all(sign in _BELOW for sign in relations):
        return None
    low = _limit(reader, sides[0]) if place else None
    high = _limit(reader, sides[-1]) if place + 1 < len(sides) else "oo"
    return Range(
        index, low, high, bool(place) and relations[0] == "<", relations[-1] == "<" and high != "oo"
    )


def _limit(reader: Reader, row: Row) -> str:
    if texts(row) in ([r"\infty"], ["+", r"\infty"], ["-", r"\infty"]):
        return "-oo" if row[0].text == "-" else "oo"
    return reader.expression(row, row[0].start if row else 0).text


def _set(reader: Reader, index: str, domain: Node) -> Range | None:
    if domain.inside is None:
        name = str(name_of(domain))
        if _POSITIVE_REALS.fullmatch(name):
            return Range(index, "0", "oo")
        if name == "R_bb" and not domain.scripts:
            return Range(index, "-oo", "oo")
        return Range(index, "1", "oo", is_whole=True) if _WHOLE_NUMBERS.fullmatch(name) else None
    items = split(domain.inside, (",",))[0]
    if domain.scripts or not all(items):
        return None
    if domain.text == "[" and len(items) == 1:
        return Range(index, "1", _limit(reader, items[0]), is_whole=True)
    if domain.text == r"\{":
        return _counted(reader, index, items)
    if domain.text in ("(", "[") and len(items) == 2:
        low, high = (_limit(reader, item) for item in items)
        return Range(index, low, high, domain.text == "(", domain.closing == ")")
    return None


def _counted(reader: Reader, index: str, items: list[list[Node]]) -> Range | None:
    r"""`1, \dots, n`, `0, 1, \dots, n` or `1, 2, \dots`."""
    words = ["".join(texts(item)) for item in items]
    if words[0] not in ("0", "1") or r"\dots" not in words[-2:]:
        return None
    count = words.index(r"\dots")
    if words[:count] != [str(int(words[0]) + i) for i in range(count)]:
        return None
    high = "oo" if count + 1 == len(items) else _limit(reader, items[-1])
    return Range(index, words[0], high, is_whole=True)


def ranged(reader: Reader, row: Row, i: int) -> tuple[Plain | None, int]:
    """The operator at `i`, and where it ends. None if its value can only be a name."""
    node = row[i]
    if node.text == r"\int":
        return _integral(reader, row, i)
    end = reach(row, i)
    body = row[i + 1 : end]
    if not body:
        raise Refusal("this operator needs something to apply to", node.start)
    limits = range_of(reader, node.script("_"), node.script("^")) if node.script("_") else None
    if limits is None or limits.high is None:
        return None, end
    is_sum = node.text in (r"\sum", r"\prod")
    if is_sum and limits.index == "p" and "=" not in texts(node.script("_")):
        return None, end  # it may run over the primes
    if _has_unknown_terms(reader, body, limits.index):
        return None, end
    value = reader.expression(body, node.start)
    if _depends_by_name(reader, value, limits.index):
        return None, end
    low, high = limits.low, limits.high
    is_whole = is_sum or limits.is_whole or limits.index in tuple("ijklmn")
    if low is None:
        low = "1" if is_whole else "0"
        reader.scope.note(f"{limits.index} in {RANGED[node.text]}(...) is taken to start at {low}.")
    if is_sum and limits.above_low and low != "-oo":
        low = str(int(low) + 1) if low.isdigit() else f"floor({low}) + 1"
    if is_sum and limits.below_high and high != "oo":
        high = str(int(high) - 1) if high.isdigit() else f"ceil({high}) - 1"
    if is_whole and not is_sum:
        reader.scope.note(f"{limits.index} in {RANGED[node.text]}(...) ranges over real numbers.")
    return call(RANGED[node.text], value, *map(Plain, (limits.index, low, high))), end


def reach(row: Row, i: int) -> int:
    """An operator takes the rest of its term. A sup takes later terms that hold its index."""
    node, end = row[i], term_end(row, i + 1) if i + 1 < len(row) else i + 1
    indices = set(indices_of(node))
    for j in range(i + 1, end - 1):
        if row[j].text == "/" and row[j + 1].text in RANGED and row[j + 1].script("_"):
            return j
    stop = next((j for j in range(end, len(row)) if row[j].text in BREAKS - SIGNS), len(row))
    if indices.isdisjoint(held(row[end:stop])):
        return end
    starts_term = i == 0 or row[i - 1].text in ("+", ",") or row[i - 1].text in RELATIONS
    if node.text not in (r"\sum", r"\prod") and starts_term:
        return stop
    raise Refusal(
        f"{min(indices & held(row[end:stop]))} stands after the first term too, so it is unclear "
        "how far this reaches; put brackets around all that it applies to",
        node.start,
    )


def _has_unknown_terms(reader: Reader, body: Row, index: str) -> bool:
    """Whether a norm or an expectation in the body changes with the index."""
    opaque = [node for node in body if node.text in (r"\|", r"\langle") and node.inside is not None]
    return index in held(opaque) and not reader.scope.functions


def _depends_by_name(reader: Reader, value: Plain, index: str) -> bool:
    r"""Whether the body has a symbol such as `a_i`, which stands for many values."""
    scope = reader.scope
    unknown = (x for x in words_in(value.text) if x in scope.named and x not in scope.defined)
    return any(index in scope.named[name].holds for name in unknown)


def _differential(row: Row, j: int) -> str | None:
    """The variable, if `d x` stands at `j`."""
    d = letter_of(row[j])
    if d is None or str(d) != "d" or row[j].scripts or not is_lone_name(row[j + 1 : j + 2]):
        return None
    return str(name_of(row[j + 1]))


def _integral(reader: Reader, row: Row, i: int) -> tuple[Plain | None, int]:
    node = row[i]
    stop = next((j for j in range(i + 1, len(row)) if row[j].text in BREAKS - SIGNS), len(row))
    candidates, inner = list[int](), 0
    for j in range(i + 1, stop):
        if row[j].text in SIGNS and candidates:
            break
        top = row[j].arguments[0].row if row[j].text == r"\frac" and row[j].arguments else []
        inner += row[j].text == r"\int"
        if _differential(row, j) or (len(top) > 1 and _differential(top, len(top) - 2)):
            if not inner:
                candidates.append(j)
            inner = max(0, inner - 1)
    if not candidates:
        if not {"d", "d_bf"} & held(row[i + 1 : stop]) and term_end(row, i) < stop:
            raise Refusal(r"this integral has no differential, as in \,dx", node.start)
        return None, term_end(row, i)
    upright = [j for j in candidates if row[j].text != "d"]
    j = (upright or candidates)[-1]
    if row[j].text == r"\frac":
        *top, _, variable = row[j].arguments[0].row
        one = Node("1", variable.start, variable.end, plain="1")
        above = Node("{", row[j].arguments[0].start, row[j].arguments[0].end, top or [one], "}")
        end = term_end(row, j) if j == i + 1 else j + 1
        body = [*row[i + 1 : j], replace(row[j], arguments=[above, *row[j].arguments[1:]])]
        body += row[j + 1 : end]
    else:
        variable = row[j + 1]
        end = term_end(row, j) if j == i + 1 else j + 2
        body = [*row[i + 1 : j], *row[j + 2 : end]]
    index = str(name_of(variable))
    if end < len(row) and row[end].is_bracket() and is_lone_name(row[end].inside or []):
        return None, end + 1  # a measure, as in dP(x)
    if index in held(row[end : term_end(row, end - 1)]):
        raise Refusal(
            f"{index} stands after its differential too; move d{index} to the end", node.start
        )
    if not (node.script("_") and node.script("^")):
        return None, end
    if body and body[-1].text in (r"\cdot", r"\times"):
        body.pop()
    value = reader.expression(body, node.start) if body else Plain("1")
    if _depends_by_name(reader, value, index):
        return None, end
    limits = (Plain(_limit(reader, node.script(mark)), SUM) for mark in "_^")
    return call("integral", value, Plain(index), *limits), end
