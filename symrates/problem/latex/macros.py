"""Expands the author's macros as TeX would. TeX is not run, and nothing here opens a file."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache

from symrates.errors import InputError
from symrates.problem.latex.definitions import DEFINERS, NO_VALUE, TRUE, Macro, Macros
from symrates.problem.latex.names import DECORATING, LETTERS
from symrates.problem.latex.signs import commands
from symrates.problem.latex.source import Source
from symrates.problem.latex.stream import MAX_TOKENS, Stream, Token, Unclosed, joined, spelt
from symrates.problem.messages import pointing, shown

#: Standard commands that only colour, box or space their argument.
_PRELUDE = r"""
\newcommand\ensuremath[1]{#1} \newcommand\color[2][]{} \newcommand\textcolor[3][]{{#3}}
\let\mathcolor\textcolor \newcommand\boxed[1]{{#1}} \newcommand\Aboxed[1]{#1}
\newcommand\smash[2][]{{#2}} \let\smashoperator\smash \let\mathclap\boxed \let\mathllap\boxed
\let\mathrlap\boxed \let\lefteqn\ensuremath \let\shoveleft\ensuremath \let\shoveright\ensuremath
\let\mathop\boxed \let\mathord\boxed \let\mathinner\boxed \let\mathbin\ensuremath
\let\mathrel\ensuremath \let\mathopen\ensuremath \let\mathclose\ensuremath \let\alert\boxed
\let\mathnormal\boxed \let\cramped\smash \newcommand\MoveEqLeft[1][]{} \newcommand\phantom[1]{}
\let\hphantom\phantom \let\vphantom\phantom \let\index\phantom \let\footnote\color
\let\noalign\phantom \let\todo\color \let\marginpar\color \let\stepcounter\phantom
\let\refstepcounter\phantom \def\addtocounter#1#2{} \let\setlength\addtocounter
\def\mathchoice#1#2#3#4{{#1}} \def\xspace{} \def\relax{} \def\protect{} \def\delimsize{\middle}
\def\splitfrac#1#2{#1#2} \let\splitdfrac\splitfrac \def\texorpdfstring#1#2{#1}
\let\mathstrut\relax \let\strut\relax \let\begingroup\relax \let\endgroup\relax \let\pause\relax
\newcommand\resizebox[3]{{#3}} \newcommand\scalebox[2]{{#2}} \let\adjustbox\scalebox
\let\colorbox\textcolor \let\fbox\boxed \let\hiderel\ensuremath
\newcommand\condition[2][]{,\quad\text{#2}}
"""
#: Commands that lay a formula out. A paper that redefines one changes only how it looks.
_LAYOUT = re.compile(
    r"\\([\\,;:! {}]|begin|end|label|tag|eqref|[cC]?ref|left|right|middle"
    r"|[bB]igg?[lrm]?|[dt]?frac|sqrt|text"
    r"|input|include|nonumber|notag|q?quad|color|textcolor|ensuremath|relax|par|else|fi|def|let"
    r"|sum|prod|int|underbrace|overbrace|mathrm|mathcal|operatorname|(re)?newcommand"
    r"|(begin|end)\{(document|equation|align|eqnarray|gather|multline|split|comment)\*?\})"
)
_INTERNAL = re.compile(r"\\.*@.*|\\mathaccent|\\hbox|\\mathpalette|\\ooalign|\\accentset")
#: Standard commands that take a macro whole as an argument, and how many arguments they have.
_ARITY = dict.fromkeys(commands("frac dfrac tfrac nicefrac binom"), 2) | {
    f"\\{name}": 1 for name in (*DECORATING, "mathrm", "text")
}
_UNDEFINED = (r"\undefined", r"\@undefined", r"\relax")


class Unexpandable(Exception):
    def __init__(self, reason: str, token: Token) -> None:
        super().__init__(reason)
        self.token = token


class Expander:
    """Holds the macros in force, and applies them to the front of a stream."""

    def __init__(self, macros: Macros | None = None) -> None:
        self.macros = _prelude() if macros is None else macros
        self._shared = True
        #: Whether a second `\newcommand` replaces the first, as in MathJax.
        self.lenient = False
        self.in_math = False
        self.budget = MAX_TOKENS
        #: For each open conditional, whether its outcome is known.
        self.conditionals: list[bool] = []
        #: For each open group, its name and the meanings that it will restore.
        self._groups: list[tuple[str, dict[str, Macro | None]]] = []

    def snapshot(self) -> Macros:
        """The macros now in force. Later definitions leave the result as it is."""
        self._shared = True
        return self.macros

    def open_group(self, name: str) -> None:
        self._groups.append((name, {}))

    def close_group(self, name: str) -> None:
        if not self._groups or (name == "{" and self._groups[-1][0] != name):
            return
        closes = any(opened == name for opened, _ in self._groups[:-20:-1])
        while closes:
            opened, saved = self._groups.pop()
            for command, macro in saved.items():
                self._set(command, macro)
            closes = opened != name

    def define(self, name: str, macro: Macro, definer: str = r"\def") -> None:
        if _LAYOUT.fullmatch(name) or name[:1] != "\\":
            return
        is_standard = name[1:] in DECORATING or name[1:] in LETTERS or name in (r"\[", r"\]")
        if is_standard and any(_INTERNAL.fullmatch(str(part)) for part in macro.body):
            return
        old = self.macros.get(name)
        if old and old is not _prelude().get(name) and old != macro and old.body != (r"\relax",):
            if "rovide" in definer:
                return
            twice = definer == r"\newcommand" and not self.lenient and not old.standard
            if twice or not all(self.conditionals):
                macro = Macro(fault="is defined in two ways, under a condition that is not read")
        if self._groups and definer not in (r"\gdef", r"\xdef"):
            self._groups[-1][1].setdefault(name, old)
        self._set(name, macro)

    def _set(self, name: str, macro: Macro | None) -> None:
        if self._shared:
            self.macros, self._shared = dict(self.macros), False
        assert isinstance(self.macros, dict)
        if macro is None:
            self.macros.pop(name, None)
        else:
            self.macros[name] = macro

    def next(self, stream: Stream) -> Token | None:
        """The next token that does not expand."""
        while (token := stream.next()) and token.text[0] == "\\" and self.step(token, stream):
            pass
        return token

    def step(self, token: Token, stream: Stream) -> bool:
        """Carry out a command that has been taken off the stream. False if it is not for us."""
        try:
            return self._step(token, stream)
        except Unclosed as missing:
            typed = shown(stream.text[token.start : token.end])
            raise Unexpandable(f"{missing} is missing after {typed}", token) from None
        except RecursionError:
            raise _endless(token, stream) from None

    def _step(self, token: Token, stream: Stream) -> bool:
        name = token.text
        if not token.standard and name in self.macros:
            self.call(self.macros[name], token, stream)
        elif name in DEFINERS:
            for defined, macro in DEFINERS[name](stream, self.macros):
                self.define(defined, self._frozen(macro) if name[1:] in _EAGER else macro, name)
        elif name in _ARITY:
            self._brace_arguments(_ARITY[name], token, stream)
            return False
        elif name in _COMMANDS:
            _COMMANDS[name](self, token, stream)
        elif self._is_conditional(name, stream):
            self._branch(self._outcome(name, stream), stream)
        else:
            return False
        return True

    def call(self, macro: Macro, token: Token, stream: Stream) -> None:
        if macro.fault:
            raise Unexpandable(f"{shown(token.text)} {macro.fault}", token)
        stream.last_end = token.end
        arguments = macro.arguments(stream, token)
        end = max(token.end, stream.last_end)
        produced: list[Token] = []
        for part in macro.body:
            if isinstance(part, str):
                produced.append(Token(part, token.start, end, macro.standard))
            elif part < len(arguments):
                produced += arguments[part]
            if len(produced) >= self.budget:
                break
        self.budget -= len(produced) + 1
        if self.budget < 0:
            raise _endless(token, stream)
        stream.push(produced)

    def _frozen(self, macro: Macro) -> Macro:
        r"""For `\edef`: the macros in its body mean what they mean now."""
        body: list[str | int] = []
        for part in macro.body:
            inner = self.macros.get(part) if isinstance(part, str) else None
            is_simple = inner and not (inner.parameters or inner.fault) and len(body) < 1000
            body += inner.body if inner and is_simple else [part]
        return Macro(macro.parameters, tuple(body))

    def _brace_arguments(self, count: int, token: Token, stream: Stream) -> None:
        r"""`\frac\nh2` has all of `\nh` on top, so it needs braces before it expands."""
        taken: list[Token] = []
        for last in (False, True)[-count:]:
            if (first := stream.peek()) in self.macros and not self.macros[first].parameters:
                macro = stream.pending.pop()
                taken += [macro._replace(text="{"), macro, macro._replace(text="}")]
            elif last or first in ("", "}"):
                break
            else:
                taken.append(stream.pending.pop())
                if first == "{":
                    try:
                        inside = stream.until("}")
                    except Unclosed:
                        break
                    taken += [*inside, Token("}", stream.last_end - 1, stream.last_end)]
        stream.push(taken)

    def _is_conditional(self, name: str, stream: Stream) -> bool:
        r"""A package's test, such as `\iftoggle`, takes arguments and has no `\fi`."""
        if name in (r"\iftrue", r"\iffalse", r"\ifmmode", r"\ifx"):
            return True
        return name.startswith(r"\if") and name != r"\iff" and stream.peek() != "{"

    def _outcome(self, name: str, stream: Stream) -> bool | None:
        if name == r"\ifx":
            first, second = (self._meaning(stream.solid()) for _ in range(2))
            if second in _UNDEFINED and isinstance(first, str) and first[:1] == "\\":
                return first[1:] not in LETTERS
            return first == second
        if name == r"\ifdefined":
            return isinstance(self._meaning(stream.solid()), Macro)
        return {r"\iftrue": True, r"\iffalse": False, r"\ifmmode": self.in_math}.get(name)

    def _meaning(self, token: Token | None) -> Macro | str:
        text = token.text if token else ""
        return text if text in _UNDEFINED else self.macros.get(text, text)

    def _branch(self, outcome: bool | None, stream: Stream) -> None:
        if outcome is None and self.in_math:
            raise Unclosed("a condition that can be read")
        self.conditionals.append(outcome is not None)
        if outcome is False and self._skip(stream, (r"\else", r"\fi")) != r"\else":
            self.conditionals.pop()

    def _skip(self, stream: Stream, ends: tuple[str, ...]) -> str:
        """Pass over a branch. One that a macro opens does not reach into the text after it."""
        depth, comments = 0, dict(stream.comments)
        in_macro = len(stream.pending) > 1
        while (stream.pending or not in_macro) and (token := stream.next()):
            name = token.text
            if name in ends and not depth:
                stream.comments = comments
                return name
            if name == r"\newif":
                stream.solid()
            elif (macro := self.macros.get(name)) is None or macro.standard:
                name = str(macro.body[0]) if macro else name
                depth += self._is_conditional(name, stream) - (name == r"\fi")
        return ""

    def _else(self, _: Token, stream: Stream) -> None:
        if self.conditionals and self.conditionals[-1]:
            self._skip(stream, (r"\fi",))
            self.conditionals.pop()

    def _fi(self, *_: object) -> None:
        del self.conditionals[-1:]

    def _new_if(self, _: Token, stream: Stream) -> None:
        name = stream.word()
        self.define(name, Macro(body=(r"\iffalse",), standard=True))
        for word in ("true", "false"):
            self.define(f"\\{name[3:]}{word}", Macro(body=(r"\let", name, rf"\if{word}")))

    def _expand_after(self, token: Token, stream: Stream) -> None:
        first, second = stream.solid(), stream.solid()
        if second and (second.text in DEFINERS or not self._step(second, stream)):
            stream.push([second])
        stream.push([first] if first else [])

    def _named(self, token: Token, stream: Stream) -> None:
        inside = Stream(stream.text, 0, 0)
        inside.push(stream.until([r"\endcsname"]))
        name = spelt(iter(lambda: self.next(inside), None))
        stream.push([token._replace(text=f"\\{name}")])

    def _choose(self, token: Token, stream: Stream) -> None:
        r"""A test that is followed by its branches as arguments, such as `\IfNoValueTF`."""
        name = token.text.rstrip("TF")
        branches = token.text[len(name) :] or "TF"
        tested = "" if name == r"\@ifstar" else stream.word()
        given = {branch: stream.argument() for branch in branches}
        if name in (r"\@ifstar", r"\@ifnextchar"):
            holds = bool(stream.accept("*")) if name == r"\@ifstar" else stream.peek() == tested
        else:
            holds = {
                r"\IfNoValue": tested == NO_VALUE,
                r"\IfValue": tested != NO_VALUE,
                r"\IfBoolean": tested == TRUE,
                r"\@ifundefined": f"\\{tested}" not in self.macros,
            }.get(name, not tested)
        stream.push(given.get("T" if holds else "F", []))

    def _if_then_else(self, token: Token, stream: Stream) -> None:
        test, yes, no = stream.word(), stream.argument(), stream.argument()
        equal = re.fullmatch(r"\\(?:equal|isempty)\{([^{}]*)\}(?:\{([^{}]*)\})?", test)
        if equal and not any(word in self.macros for word in equal.groups("")):
            stream.push(yes if equal[1] == (equal[2] or "") else no)
            return
        if self.in_math:
            raise Unclosed("a condition that can be read")
        # Both branches count, as under any test whose outcome is not known.
        *opening, closing = (token._replace(text=x) for x in (r"\ifunknown", r"\relax", r"\fi"))
        stream.push([*opening, *yes, *no, closing])


_EAGER = ("edef", "xdef")
_TESTS = [rf"\If{test}{tail}" for test in ("NoValue", "Value", "Boolean") for tail in ("TF", *"TF")]
_TESTS += commands("@ifstar @ifnextchar @ifundefined ifstrempty ifblank IfBlankTF")
_COMMANDS: dict[str, Callable[[Expander, Token, Stream], None]] = {
    r"\else": Expander._else,
    r"\fi": Expander._fi,
    r"\newif": Expander._new_if,
    r"\expandafter": Expander._expand_after,
    r"\csname": Expander._named,
    r"\ifthenelse": Expander._if_then_else,
    **dict.fromkeys(_TESTS, Expander._choose),
}


def _endless(token: Token, stream: Stream) -> Unexpandable:
    typed = shown(stream.text[token.start : token.end])
    return Unexpandable(
        f"{typed} expands without end, or to more than {MAX_TOKENS:,} tokens", token
    )


@cache
def _prelude() -> Macros:
    macros: dict[str, Macro] = {}
    stream = Stream(_PRELUDE)
    while token := stream.next():
        if token.text in DEFINERS:
            macros.update(DEFINERS[token.text](stream, macros))
    return macros


def expanded(
    typed: str, macros: Macros | None = None, start: int = 0, end: int | None = None
) -> Source:
    """A formula, or the part of a text from `start` to `end`, with its macros expanded."""
    stream, expander = Stream(typed, start, end), Expander(macros)
    expander.in_math = True
    try:
        source = joined(iter(lambda: expander.next(stream), None), typed)
    except Unexpandable as fault:
        formula = typed[start:end]
        raise InputError(pointing(str(fault), formula, max(0, fault.token.start - start))) from None
    for at, comment in stream.comments.items():
        if end is None and at + len(comment) + 1 >= len(typed) and "\n" not in typed:
            reason = "in LaTeX, % hides the rest of the line; remove it"
            raise InputError(pointing(reason, typed, at))
    return source
