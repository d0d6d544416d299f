r"""LaTeX source to tokens, without what only affects the look: spacing, sizes and alignment.

A symbol with its decorations, such as `\hat{\mathcal N}`, is one token, and so is a subscript,
because neither holds arithmetic.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from difflib import get_close_matches

from lark import Token

from symrates.problem.latex.names import (
    DECORATING,
    FUNCTIONS,
    LETTERS,
    VARIANTS,
    Name,
    greek_name,
    is_word,
)

MAX_NESTING = 40


class Refusal(Exception):
    """Why the source cannot be read, and the offset at which that shows."""

    def __init__(self, reason: str, at: int) -> None:
        super().__init__(reason)
        self.at = at


_LOOK = re.compile(
    r"""(?: [\s~&] | %[^\n]*\n | \{\} | \\\\(?:\[[-0-9.]+(?:pt|ex|em|mm)\])? | \\[,;:!>\s]
    | \\(?:left|right|middle|mleft|mright|[bB]igg?[lrm]?)(?![a-zA-Z])(?:\s*\.)?
    | \\(?:q?quad|(?:neg)?(?:thin|med|thick)space|enspace|(?:display|text|script)style|(?:no)?limits
          |nonumber|notag|allowbreak|displaybreak(?:\[\d\])?)(?![a-zA-Z])
    | \\(?:label|tag|hspace)\*?\{[^{}]*\}
    | \\(?:begin|end)\{(?:equation|align|aligned|split|multline|multlined|gather|gathered)\*?\}
    | \\[][()] )*""",
    re.VERBOSE,
)
_ATOM = re.compile(r"\\not\s*=|\\[a-zA-Z]+|\\.|[<>!]=|\{,\}|.", re.DOTALL)
_SPELLINGS = {
    ("SIGN", "+"): "+",
    ("SIGN", "-"): "- − –",
    ("TIMES", "*"): r"* \cdot \times \ast \cdotp · ⋅ ×",
    ("SLASH", "/"): r"/ \div \slash",
    ("OVER", "/"): r"\over",
    ("LATTICE", "min"): r"\wedge ∧",
    ("LATTICE", "max"): r"\vee ∨",
    ("RELATION", "<"): r"< \lt",
    ("RELATION", ">"): r"> \gt",
    ("RELATION", "<="): r"<= \le \leq \leqslant \leqq \lesssim ≤ ⩽ ≲",
    ("RELATION", ">="): r">= \ge \geq \geqslant \geqq \gtrsim ≥ ⩾ ≳",
    ("RELATION", "="): r"= \asymp ≍",
    ("RELATION", "!="): r"!= \ne \neq \not= ≠",
    ("RELATION", "in"): r"\in ∈",
    ("AND", "and"): r"\land",
    ("OR", "or"): r"\lor",
    ("COMMA", ","): ", ;",
    ("DIGIT", ","): "{,}",
    ("FRAC", ""): r"\frac \dfrac \tfrac \cfrac \nicefrac \sfrac",
    ("SQRT", ""): r"\sqrt",
    ("INFINITY", ""): r"\infty ∞",
    ("MARK", "prime"): "' ′",
    ("LBRACE", "{"): "{",
    ("RBRACE", "}"): "}",
    ("OPEN", "("): "(",
    ("CLOSE", ")"): ")",
    ("OPEN", "["): r"[ \lbrack",
    ("CLOSE", "]"): r"] \rbrack",
    ("OPEN", r"\{"): r"\{ \lbrace",
    ("CLOSE", r"\}"): r"\} \rbrace",
    ("OPEN", r"\lceil"): r"\lceil ⌈",
    ("CLOSE", r"\rceil"): r"\rceil ⌉",
    ("OPEN", r"\lfloor"): r"\lfloor ⌊",
    ("CLOSE", r"\rfloor"): r"\rfloor ⌋",
}
_FIXED = {typed: token for token, spellings in _SPELLINGS.items() for typed in spellings.split()}
_ADVICE = {
    r"| \| \vert \Vert \lvert \lVert \mid": (
        r"norms and absolute values are not read; use a symbol, or \max(x, -x)"
    ),
    r"\ll \gg": r"this may mean 'at most a constant times' or 'of smaller order'; for the first, "
    r"write \lesssim or \gtrsim",
    r"\sim \approx \simeq \propto": r"this has several meanings; for 'of the same order', "
    r"write \asymp",
    r"\lg": r"\lg may be to base 2 or 10; write \log_2 or \log_{10}",
    r"\sum \prod \int \inf \sup \lim": "this operator is not read; write its value in closed form",
    r"\dots \ldots \cdots": "dots are not read; write out the terms",
    r"\pm \mp": "this may be + or -; write the one that is meant",
    "$": "dollar signs go around the whole formula only",
    "%": "in LaTeX, % hides the rest of the line; remove it",
}
_UPRIGHT = {rf"\{font}" for font in ("mathrm", "mathit", "mathsf", "mathtt", "operatorname")}
_UPRIGHT |= {rf"\text{font}" for font in ("", "rm", "it", "sf", "tt", "up", "sc", "normal")}
_UPRIGHT |= {r"\mbox"}
_OLD_FONT = re.compile(r"\{\s*\\(rm|it|sf|tt|cal|bf)(?![a-zA-Z])")
_STAR = r"(?:\*|\\(?:star|ast)(?![a-zA-Z]))"
_PRIME = r"\\prime(?![a-zA-Z])"
_MARK = re.compile(rf"\s*(?:{_STAR}|{_PRIME}|\{{\s*(?:{_STAR}\s*|(?:{_PRIME}\s*)+)\}})")
_LABELS = {r"\min", r"\max", r"\inf", r"\sup", r"\log"}
_LABEL_LOOK = {"{", "}", ",", r"\,", r"\;", r"\!", r"\_", r"\rm", r"\it", r"\mathcal", r"\mathbb"}
_LABEL_SIGNS = {"*": "star", r"\star": "star", r"\ast": "star", r"\infty": "infty"}
_LABEL_SIGNS |= {"+": "plus", "-": "minus"}


def tokens(source: str, defined: Collection[str]) -> Iterator[Token]:
    """The tokens of grammar.lark. The value of a NAME is a Name, that of a SUBSCRIPT a tuple."""
    return _Scanner(source, defined).tokens()


class _Scanner:
    def __init__(self, source: str, defined: Collection[str]) -> None:
        self.source = source
        self.defined = defined
        self.at = 0
        self.shapes: dict[str, str] = {}

    def tokens(self) -> Iterator[Token]:
        opened: list[tuple[int, bool]] = []  # each bracket's offset, and whether it has a label
        previous = Token("", "")
        while self._skip_look() < len(self.source):
            start = self.at
            labelled = self._accept(r"\\(?:under|over)brace\s*(?=\{)")
            kind, value = self._next(previous)
            if kind in ("COMMA", "DIGIT") and value in (",", ".") and self._at_end():
                break  # the punctuation of the sentence around the formula
            previous = Token(kind, value, start_pos=start, end_pos=self.at)
            if kind in ("OPEN", "LBRACE"):
                opened.append((start, labelled))
                _limit(len(opened), start)
            elif kind in ("CLOSE", "RBRACE"):
                if not opened:
                    raise Refusal("this bracket closes nothing", start)
                if opened.pop()[1]:
                    # A brace drawn under a sum groups it as visibly as brackets do.
                    previous.value = "labelled"
                    if self._accept(r"\s*[_^]"):
                        self._argument()
            yield previous
        if opened:
            raise Refusal("this bracket is never closed", opened[-1][0])

    def _next(self, previous: Token) -> tuple[str, object]:
        start = self.at
        if _OLD_FONT.match(self.source, start):
            return self._word_or_name(start)
        atom = self._atom()
        if atom in _FIXED:
            return _FIXED[atom]
        if atom in "0123456789.":
            return "DIGIT", atom
        if atom == "^":
            if mark := _MARK.match(self.source, self.at):
                self.at = mark.end()
                return "MARK", "_".join(["prime"] * mark[0].count("prime")) or "star"
            return "CARET", atom
        if atom == "_":
            if previous.type == "FUNCTION" and previous.value == "log":
                return "BASE", atom
            return "SUBSCRIPT", self._subscript()
        if atom[0] == "\\" and atom[1:] in FUNCTIONS:
            return "FUNCTION", atom[1:].replace("ln", "log")
        if previous.type not in ("NAME", "SUBSCRIPT") or previous.end_pos != start:
            self._refuse_word(start)
        return self._word_or_name(start)

    def _word_or_name(self, start: int) -> tuple[str, object]:
        self.at = start
        name = self._name(0)
        if str(name) in FUNCTIONS:
            return "FUNCTION", name.letter.replace("ln", "log")
        if str(name) in ("and", "or"):
            return name.letter.upper(), name.letter
        return "NAME", name

    def _refuse_word(self, start: int) -> None:
        run = re.compile("[a-zA-Z]*").match(self.source, start)[0]  # type: ignore[index]
        if is_word(run, self.defined):
            commands = LETTERS | FUNCTIONS | {"sqrt", "frac"}
            meant = f"\\{run}" if run in commands else rf"\mathrm{{{run}}}"
            raise Refusal(
                f"'{run}' may be one word or the product {'*'.join(run)}; "
                f"write {meant} or {' '.join(run)}",
                start,
            )

    def _name(self, depth: int) -> Name:
        start = self._skip_look()
        _limit(depth, start)
        if old := _OLD_FONT.match(self.source, start):
            self.at = old.end()
            if old[1] in ("cal", "bf"):
                return _decorated(self._rest_of_braces(depth), old[1])
            self.at = start
            word = self._word(self._argument()[old.end() - start - 1 :], start)
            return replace(word, font="italic" if old[1] == "it" else "upright")
        atom = self._atom()
        if atom == "{":
            return self._rest_of_braces(depth)
        if atom in _UPRIGHT:
            self._accept(r"\*")
            font = "italic" if atom.endswith("it") else "upright"
            return replace(self._word(self._argument(), start), font=font)
        if atom[0] == "\\" and atom[1:] in DECORATING:
            return _decorated(self._name(depth + 1), DECORATING[atom[1:]])
        if letter := self._letter(atom, start):
            return Name(letter)
        raise Refusal(_why_not(atom), start)

    def _rest_of_braces(self, depth: int) -> Name:
        name = self._name(depth + 1)
        if self._accept(r"\s*_"):
            name = replace(name, subscripts=name.subscripts + self._subscript())
        if not self._accept(r"\s*\}"):
            raise Refusal(
                r"an accent or font goes on one symbol; for a word, write \mathrm{word}", self.at
            )
        return name

    def _word(self, text: str, start: int) -> Name:
        word = re.sub(r"\\[,;: ]|~", " ", text).strip().replace(r"\_", "_")
        if letter := self._letter(word, start):
            return Name(letter)
        if not re.fullmatch(r"[a-zA-Z_][a-zA-Z0-9_]*", word):
            raise Refusal("this text is not a name, 'and' or 'or'", start)
        return Name(word)

    def _letter(self, atom: str, start: int) -> str | None:
        if re.fullmatch("[a-zA-Z]", atom):
            return atom
        if len(atom) == 1:
            return greek_name(atom)
        command = atom[1:]
        if not atom.startswith("\\") or (command not in LETTERS and command not in VARIANTS):
            return None
        letter = VARIANTS.get(command, command)
        if (other := self.shapes.setdefault(letter, atom)) != atom:
            raise Refusal(
                f"{other} and {atom} may be one symbol or two; use one shape, or another letter",
                start,
            )
        return letter

    def _subscript(self) -> tuple[str, ...]:
        start = self.at
        text = self._argument(fonts=True)
        parts = []
        for atom in re.findall(r"\\[a-zA-Z]+|\\.|[a-zA-Z0-9]+|\S", text):
            if atom in _UPRIGHT or atom in _LABEL_LOOK:
                continue
            if atom in _LABELS or re.fullmatch("[a-zA-Z0-9]+", atom):
                parts.append(atom.lstrip("\\"))
            elif atom == text.strip() and atom in _LABEL_SIGNS:
                parts.append(_LABEL_SIGNS[atom])
            elif letter := self._letter(atom, start):
                parts.append(letter)
            else:
                raise Refusal("a subscript is part of a name and holds no arithmetic", start)
        if not parts:
            raise Refusal("this subscript is empty", start)
        return tuple(parts)

    def _argument(self, fonts: bool = False) -> str:
        """The source of one TeX argument: a token, or what is between braces."""
        self._accept(r"\s*")
        start = self.at
        atom = self._atom()
        if fonts and (atom in _UPRIGHT or atom in (r"\mathcal", r"\mathbb")):
            return self._argument()
        depth = int(atom == "{")
        if not depth:
            return atom
        while depth:
            if self.at == len(self.source):
                raise Refusal("this bracket is never closed", start)
            depth += {"{": 1, "}": -1}.get(self._atom(), 0)
        return self.source[start + 1 : self.at - 1]

    def _atom(self) -> str:
        match = _ATOM.match(self.source, self.at)
        if not match:
            raise Refusal("the formula ends too early", self.at)
        self.at = match.end()
        return re.sub(r"(?<=not)\s+", "", match[0])

    def _accept(self, pattern: str | re.Pattern[str]) -> bool:
        if match := re.compile(pattern).match(self.source, self.at):
            self.at = match.end()
        return bool(match)

    def _skip_look(self) -> int:
        self._accept(_LOOK)
        return self.at

    def _at_end(self) -> bool:
        return _LOOK.match(self.source, self.at).end() == len(self.source)  # type: ignore[union-attr]


def _limit(depth: int, at: int) -> None:
    if depth > MAX_NESTING:
        raise Refusal(f"the formula is nested more than {MAX_NESTING} deep", at)


def _decorated(name: Name, decoration: str) -> Name:
    return replace(name, decorations=(*name.decorations, decoration))


def _why_not(atom: str) -> str:
    for atoms, advice in _ADVICE.items():
        if atom in atoms.split():
            return advice
    if not re.fullmatch(r"\\[a-zA-Z]+", atom):
        return f"{atom!r} is not expected here"
    known = [f"\\{name}" for name in (*LETTERS, *VARIANTS, *FUNCTIONS, *DECORATING)] + [*_FIXED]
    if atom in known:
        return f"a symbol is expected here, not {atom}"
    if close := get_close_matches(atom, sorted(known), 1, 0.8):
        return f"{atom} is not known; did you mean {close[0]}?"
    return f"{atom} is not known; macros and other functions must be written out"
