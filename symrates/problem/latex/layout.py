r"""A formula as TeX sets it: a row of nodes, each with its contents, arguments and scripts.

Nothing here knows what a formula means, so this also serves for the members of a chain that are
never read. What only affects the look (spacing, sizes, alignment, labels) stays in the gaps
between nodes.
"""

from __future__ import annotations

import re
import string
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from symrates.problem.latex.names import DECORATING, FUNCTIONS, LETTERS
from symrates.problem.latex.signs import (
    ELEMENTARY,
    OPERATORS,
    RANGED,
    RELATIONS,
    SIGNS,
    STANDARD,
    WORDS,
    commands,
    ends_operand,
)
from symrates.problem.latex.source import Refusal

MAX_NESTING = 40

_BRACED = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}"
_TRANSPARENT = (
    "equation|aligned|align|split|multlined|multline|gathered|gather|eqnarray|displaymath"
)
_LOOK = re.compile(
    rf"""(?: [\s~&\u200b\u2060] | \{{\s*\}}
    | \\\\\*?(?:\[[-0-9. ]*(?:[a-z]{{2}}|\\[a-z]+)\])? | \\[,;:!>\s/]
    | \\m?(?:left|right|[bB]igg?[lr]?)\s*\.
    | \\(?:q?quad|(?:neg)?(?:thin|med|thick)space|en(?:space|skip)
          |(?:display|text|script|scriptscript)style
          |(?:no)?limits|nonumber|notag|allowbreak|nobreak|displaybreak(?:\[\d\])?|qed(?:here)?|hfill?
          |(?:footnote|script|normal)size|small|tiny|[lL]arge|newline|cr|noindent|IEEE[a-z]*number\*?
          |footnotemark|boldmath)(?![a-zA-Z])
    | \\(?:label|tag|[hvm]space)\*?\s*(?:\[[^]]*\])?{_BRACED}
    | \\(?:m?kern|[hm]skip)\s*[-0-9.]+\s*[a-z]{{2}} | \\eqno.*
    | \\(?:begin|end)\s*\{{(?:{_TRANSPARENT})\*?\}}(?:\[[tbc]\])?
    | \\begin\s*\{{alignedat\}}\{{\d\}} | \\end\s*\{{alignedat\}}
    | \\[][()] )*""",
    re.VERBOSE,
)
_ATOM = re.compile(
    r"""(?P<size>\\(?:m?left|m?right|middle|[bB]igg?[lrm]?)(?![a-zA-Z])\s*)*
    (?: \{\s*(?P<delimiter>[][()|] | \\[{}|] | \\[lr]?[vV]ert | \\[lr](?:angle|ceil|floor))\s*\}
    | (?P<atom>\\(?:begin|end)\s*\{[^{}]*\} | \\not\s*= | \\vcentcolon\s*= | \\operatorname\s*\*
    | \\[a-zA-Z]+ | \\. | [<>!]= | :\s*= | =: | \{,\} | . ))""",
    re.DOTALL | re.VERBOSE,
)
_ORDINARY = frozenset(string.ascii_letters + string.digits + "+-^_,")
TAG = re.compile(rf"\\tag\*?\s*({_BRACED})")
_ARRAY = re.compile(rf"\s*\\begin\{{array\}}(?:\[[tbc]\])?\s*{_BRACED}")
_CLOSERS = {
    "{": "}",
    **dict.fromkeys(("(", "[", r"\{"), r") ] \}"),
    r"\lceil": r"\rceil \rfloor",
    r"\lfloor": r"\rceil \rfloor",
    r"\langle": r"\rangle",
}
_CLOSING = frozenset(" ".join(_CLOSERS.values()).split())
BARS = ("|", r"\|")
_ARITY = dict.fromkeys(commands("frac binom overset underset"), 2)
_ARITY |= dict.fromkeys(WORDS | commands(" ".join(DECORATING)), 1)
_ARITY |= dict.fromkeys(commands("sqrt underbrace overbrace eqref"), 1)
_FONTS = {rf"\{font}": rf"\math{font}" for font in ("rm", "it", "sf", "tt", "cal", "bf")}
_FONTS[r"\sc"] = r"\mathrm"
#: Words that are often typed with no command. Text recognition puts spaces between their letters.
_SPACED = "|".join(map(" ?".join, ("polylog", "poly", "log", "exp", "min", "max")))
_BARE_WORD = re.compile(
    rf"(?:(?:{_SPACED}|ln|KL|kl|TV|VC|Var|Cov|Tr|tr|Pr|diam|rank|dim|sin|cos)"
    r"(?=\s*(?:\\left|\\[bB]ig+l?)?\s*(?:[([]|\\\{))|OPT)(?![a-zA-Z])"
)
_TAKES_LIMITS = commands("mathbb operatorname Pr argmin argmax")
#: Signs that are built by setting one over another.
_COMPOSED = {frozenset({"<", r"\sim"}): r"\lesssim", frozenset({">", r"\sim"}): r"\gtrsim"}


class Script(NamedTuple):
    #: One of _ ^ ' !
    mark: str
    start: int
    end: int
    #: None after ' and !, or where it is missing.
    argument: Node | None = None


@dataclass(slots=True)
class Node:
    #: The standard spelling of a sign or command; for a group, of its opening delimiter.
    text: str
    start: int
    #: Where it ends, its scripts aside.
    core_end: int
    inside: list[Node] | None = None
    closing: str = ""
    arguments: list[Node] = field(default_factory=list)
    scripts: list[Script] = field(default_factory=list)
    #: For a command that sets words, their text.
    words: str = ""
    #: Its translation, where that is known in advance.
    plain: str = ""
    #: What is set over or under a relation.
    stacked: tuple[Node, ...] = ()
    #: What symbols.py has worked out about it. A changed copy starts with nothing.
    memo: dict[str, Any] = field(default_factory=dict, init=False, compare=False, repr=False)

    @property
    def end(self) -> int:
        return max(self.core_end, self.scripts[-1].end) if self.scripts else self.core_end

    @property
    def row(self) -> list[Node]:
        """The node as an argument: what is between its braces, or itself."""
        is_braced = self.text == "{" and not self.scripts
        return self.inside if is_braced and self.inside is not None else [self]

    def script(self, mark: str) -> list[Node]:
        """The row of the first script of this kind; empty if there is none."""
        found = (s.argument.row for s in self.scripts if s.mark == mark and s.argument)
        return next(found, [])

    def parts(self) -> Iterator[list[Node]]:
        """The rows directly below it."""
        if self.inside is not None:
            yield self.inside
        yield from (argument.row for argument in self.arguments)
        yield from (script.argument.row for script in self.scripts if script.argument)

    def is_bracket(self) -> bool:
        return self.inside is not None and self.text in ("(", "[", r"\{")


Row = Sequence[Node]


def texts(row: Row) -> list[str]:
    return [node.text for node in row]


def split(
    row: Row, separators: Sequence[str] | frozenset[str]
) -> tuple[list[list[Node]], list[Node]]:
    """The pieces of a row, and the separators between them."""
    pieces: list[list[Node]] = [[]]
    found = []
    for node in row:
        if node.text in separators and node.inside is None:
            found.append(node)
            pieces.append([])
        else:
            pieces[-1].append(node)
    return pieces, found


def rows_within(row: Row) -> Iterator[Row]:
    """The row and every row below it."""
    yield row
    for node in row:
        if node.inside or node.arguments or node.scripts:
            for part in node.parts():
                yield from rows_within(part)


def laid_out(text: str, is_chain: bool = False) -> list[Node]:
    """The top row. In a chain, `n!=` is a factorial and an equals sign."""
    start, end = 0, len(text)
    if (array := _ARRAY.match(text, _skip_look(text, 0))) and text.count("{array}") == 2:
        start = array.end()
        text = text.replace(r"\end{array}", " " * len(r"\end{array}"))
    return _Binder(text).row(_grouped(text, start, end, is_chain), 0)


def laid_out_between(text: str, start: int, end: int) -> list[Node]:
    """The row of a formula that stands inside words."""
    return _Binder(text).row(_grouped(text, start, end, False), 0)


def asides(row: Row) -> Iterator[tuple[Node, Node]]:
    """Each relation or brace that has a remark set over or under it, with that remark."""
    for node in (node for part in rows_within(row) for node in part):
        if node.text in RELATIONS or node.text in (r"\underbrace", r"\overbrace"):
            remarks = (*node.stacked, *(script.argument for script in node.scripts))
            yield from ((node, remark) for remark in remarks if remark)


def check_depth(depth: int, at: int) -> None:
    if depth > MAX_NESTING:
        raise Refusal(f"the formula is nested more than {MAX_NESTING} deep", at)


def _skip_look(text: str, at: int) -> int:
    return _LOOK.match(text, at).end()  # type: ignore[union-attr]


def _grouped(text: str, at: int, end: int, is_chain: bool) -> list[Node]:
    """Atoms, with delimiters paired. One that finds no partner stays a plain atom."""
    row: list[Node] = []
    opened: list[int] = []

    def close(index: int, closer: Node) -> None:
        start = opened[index]
        del opened[index:]
        row[start].inside, row[start].closing = row[start + 1 :], closer.text
        row[start].core_end = closer.core_end
        del row[start + 1 :]

    while True:
        if at < end and text[at] in _ORDINARY:
            row.append(Node(text[at], at, at + 1))
            at += 1
            continue
        after_script = bool(row) and (row[-1].text in ("_", "^") or row[-1].text in _ARITY)
        look = _skip_look(text, at)
        if after_script and (empty := text.find("{", at, look)) >= 0 and not text[at:empty].strip():
            look = empty  # an empty argument
        if look >= end:
            return row
        match = _ATOM.match(text, look)
        assert match
        typed = match["delimiter"] or "".join(match["atom"].split())
        size, at = match["size"] or "", match.end()
        top = row[opened[-1]].text if opened else ""
        follows_operand = bool(row) and opened[-1:] != [len(row) - 1] and _ends_operand(row)
        if typed == "!=" and is_chain and follows_operand and not text[look - 1].isspace():
            typed, at = "!", at - 1
        if typed == "|" and text[at : at + 1] == "|" and not (top == "|" and follows_operand):
            typed, at = r"\|", at + 1
        atom = STANDARD.get(typed, typed.rstrip("*") if "operatorname" in typed else typed)
        if size and typed in ("<", ">"):
            atom = r"\langle" if typed == "<" else r"\rangle"
        node = Node(atom or " ", look, at)
        if atom in BARS:
            side = _side(size, typed)
            if side != "l" and side != "m" and top == atom and (follows_operand or side == "r"):
                close(-1, node)
                continue
            if side in ("m", "r") and top not in BARS:
                row.append(node)
                continue
        if atom in _CLOSING or atom.startswith(r"\end{"):
            index = _partner(atom, [row[i].text for i in opened])
            if index is not None:
                close(index, node)
                continue
        elif atom in _CLOSERS or atom in BARS or atom.startswith(r"\begin{"):
            opened.append(len(row))
            check_depth(len(opened), look)
        row.append(node)


def _ends_operand(atoms: list[Node]) -> bool:
    r"""The star of `x^*` does, and so does the dot of `\|\cdot\|`."""
    before = atoms[-2] if len(atoms) > 1 else atoms[-1]
    return ends_operand(atoms[-1].text) or (before.text in ("_", "^", *BARS) and not before.closing)


def _side(size: str, typed: str) -> str:
    """Whether a bar says that it opens (l), closes (r) or stands in the middle (m)."""
    size = size.strip()
    if typed in (r"\lvert", r"\lVert") or size.endswith(("left", "gl")):
        return "l"
    if typed in (r"\rvert", r"\rVert") or size.endswith(("right", "gr")):
        return "r"
    return "m" if size.endswith(("middle", "gm")) or typed == r"\parallel" else ""


def _partner(closer: str, opened: list[str]) -> int | None:
    """Braces and environments close whatever is open in them; brackets pass only over bars."""
    for index in reversed(range(len(opened))):
        opener = opened[index]
        if closer in _CLOSERS.get(opener, opener.replace(r"\begin", r"\end")).split():
            return index
        if opener == "{" or (opener not in BARS and closer != "}" and closer[:4] != r"\end"):
            return None
    return None


class _Binder:
    """Gives commands their arguments and nodes their scripts."""

    def __init__(self, text: str) -> None:
        self.text = text

    def row(self, atoms: list[Node], depth: int) -> list[Node]:
        pending, row = atoms[::-1], list[Node]()
        while pending:
            atom = pending[-1]
            if atom.text in ("_", "^", "'", "!") and row:
                pending.pop()
                argument = self._argument(pending, depth) if atom.text in "_^" else None
                end = argument.end if argument else atom.end
                if argument is None or argument.row:
                    row[-1].scripts += _parted(Script(atom.text, atom.start, end, argument))
                continue
            previous = row[-1].text if row else ""
            is_repeated = atom.text == previous and previous in OPERATORS | RELATIONS
            if is_repeated and "\\\\" in self.text[row[-1].end : atom.start]:
                pending.pop()  # some authors repeat the sign at which a line breaks
                continue
            node = self._word(pending) or self._node(pending, depth)
            if previous == r"\arg" and node.text in (r"\min", r"\max"):
                node = replace(node, text=rf"\arg{node.text[1:]}", start=row.pop().start)
            if previous == r"\not" and node.text in RELATIONS:
                node = replace(node, text=r"\ne", start=row.pop().start)
            scripted = bool(pending) and pending[-1].text in ("_", "^", "'", "!")
            row += _unbraced(node, previous, scripted)
        return row

    def _word(self, pending: list[Node]) -> Node | None:
        start = pending[-1].start
        word = len(pending[-1].text) == 1 and _BARE_WORD.match(self.text, start)
        if not word or self.text[start - 1 : start].isalpha():
            return None
        name = word[0].replace(" ", "")
        letters = [pending.pop() for _ in name]
        if (command := STANDARD.get(f"\\{name}", f"\\{name}")) in ELEMENTARY:
            return Node(command, start, word.end())
        argument = Node("{", start, word.end(), letters, "}")
        return Node(r"\mathrm", start, word.end(), arguments=[argument], words=name)

    def _argument(self, pending: list[Node], depth: int) -> Node | None:
        if not pending or pending[-1].text in ("_", "^"):
            return None
        return self._node(pending, depth + 1, is_argument=True)

    def _node(self, pending: list[Node], depth: int, is_argument: bool = False) -> Node:
        node = pending.pop()
        check_depth(depth, node.start)
        if node.text in WORDS and pending and _is_boxed_formula(pending[-1]):
            node = replace(pending.pop(), start=node.start)
        if node.text in WORDS and pending and (bracket := _trailing_bracket(pending[-1])):
            word = pending.pop()
            pending += [bracket, replace(word, core_end=bracket.start + 1, inside=word.row[:-1])]
        if _is_boxed_formula(node):
            node.inside = [x for x in node.row if x.text != "$"]
        if node.text in _FONTS and pending:  # a switch, which takes the rest of its group
            rest = Node("{", node.core_end, pending[0].core_end, pending[::-1], "}")
            pending[:] = [rest]
            node.text = _FONTS[node.text]
            words = self.text[rest.start : rest.core_end]
        else:
            words = ""
        if node.inside is not None:
            node.inside = self.row(node.inside, depth + (not is_argument))
        count = _ARITY.get(node.text, 0)
        count += node.text == r"\sqrt" and bool(pending) and pending[-1].text == "["
        while len(node.arguments) < count and (argument := self._argument(pending, depth)):
            node.arguments.append(argument)
            node.core_end = argument.end
        if node.arguments and (node.text in WORDS or node.text == r"\eqref"):
            argument = node.arguments[0]
            edge = int(argument.text == "{")
            node.words = words or self.text[argument.start + edge : argument.end - edge]
            if re.fullmatch(r" ?[a-zA-Z]( [a-zA-Z])+ ?", node.words) and node.text != r"\eqref":
                node.words = node.words.replace(" ", "")
            if node.text != r"\eqref" and (command := _as_command(node.words.strip(), pending)):
                return Node(command, node.start, node.end)
        if node.text[1:] in DECORATING and [texts(x.row) for x in node.arguments] == [[r"\nabla"]]:
            return Node(r"\nabla", node.start, node.end)
        if node.text in (r"\overset", r"\underset") and len(node.arguments) == 2:
            return self._stacked(node)
        return node

    def _stacked(self, node: Node) -> Node:
        r"""`\overset{(a)}{\le}` is a relation with a remark; `\underset{k}{\min}` is `\min_k`."""
        remark, below = node.arguments
        if len(below.row) != 1:
            return node
        base = replace(below.row[0], start=node.start, core_end=node.core_end)
        if composed := _COMPOSED.get(frozenset([base.text, *texts(remark.row)])):
            return replace(base, text=composed)
        if (
            node.text == r"\overset"
            and texts(remark.row) == [r"\sim"]
            and base.text not in RELATIONS
        ):
            return replace(node, text=r"\tilde", arguments=[below])
        if base.text in RELATIONS:
            defines = re.search(r"def|\\triangle|\\Delta", self.text[remark.start : remark.end])
            sign = ":=" if defines and base.text == "=" else base.text
            return replace(base, text=sign, stacked=(*base.stacked, remark))
        mark = "^" if node.text == r"\overset" else "_"
        is_operator = mark == "_" and base.text in _TAKES_LIMITS
        if is_operator or base.text in RANGED or base.text in (r"\underbrace", r"\overbrace"):
            script = Script(mark, remark.start, node.end, remark)
            return replace(base, scripts=[*base.scripts, script])
        return node


def _parted(script: Script) -> list[Script]:
    r"""`^{* 2}` and `^{\prime 2}` are a mark and a power."""
    row = script.argument.row if script.argument and script.mark == "^" else []
    if len(row) == 2 and row[0].text in ("*", r"\star", r"\prime") and row[1].text.isdigit():
        return [script._replace(end=row[0].end, argument=row[0]), script._replace(argument=row[1])]
    return [script]


def _is_boxed_formula(node: Node) -> bool:
    r"""Whether it is the `{$...$}` of `\mbox` or `\resizebox`."""
    atoms = texts(node.row)
    return node.text == "{" and atoms.count("$") == 2 and atoms[0] == atoms[-1] == "$"


def _trailing_bracket(braces: Node) -> Node | None:
    r"""The arguments in `\mathrm{polylog(n)}`."""
    *word, last = braces.row or [braces]
    is_word = len(word) > 1 and "".join(texts(word)).isalpha() and last.start == word[-1].end
    is_joined = is_word and last.start - word[0].start == len(word)
    return (
        last if is_joined and last.closing == ")" and "$" not in texts(last.inside or []) else None
    )


def _as_command(word: str, pending: list[Node]) -> str | None:
    r"""`\mathrm{log}` is `\log`. `\mathrm{sup}` is a name, unless it has a range."""
    after = pending[-1].text if pending else ""
    has_operand = word == "lg" and ends_operand(after)
    if re.fullmatch(r"arg\W*(min|max)", word):
        return f"\\arg{word[-3:]}"
    if word in FUNCTIONS or has_operand or (word in ("sup", "inf") and after == "_"):
        return STANDARD.get(f"\\{word}", f"\\{word}")
    return None


def _takes_no_script(node: Node) -> bool:
    """Whether a script after it would mean something else than after braces around it."""
    is_raised = any(script.mark == "^" for script in node.scripts)
    return is_raised or node.text in ("{", r"\underbrace", r"\overbrace")


def _unbraced(node: Node, previous: str, scripted: bool) -> list[Node]:
    """Macros and colours leave braces that group nothing. Those after a function may."""
    inside = node.inside
    if node.text != "{" or inside is None or previous in ELEMENTARY:
        return [node]
    if len(inside) == 1 and not (scripted and _takes_no_script(inside[0])):
        return inside
    continues = bool(inside) and inside[0].text in SIGNS and ends_operand(previous)
    # After a command that is not known, the braces are its argument.
    is_argument = previous[1:].isalpha() and ends_operand(previous) and previous[1:] not in LETTERS
    has_relation = not (is_argument or RELATIONS.isdisjoint(texts(inside)))
    if not scripted and (not inside or continues or has_relation):
        return inside
    return [node]
