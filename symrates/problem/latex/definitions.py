r"""What `\newcommand`, `\def`, `\let` and their kin define."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from symrates.problem.latex.stream import Stream, Token, Unclosed, spelt

NO_VALUE, TRUE, FALSE = r"\NoValue", r"\BooleanTrue", r"\BooleanFalse"


class Parameter(NamedTuple):
    #: "plain", "optional" (between two `marks`), "flag" (one mark that may stand there), "until"
    #: (ended by the marks), "script" (one that may follow its mark), or
    #: "literal" (marks that must stand there and give no argument).
    kind: str
    marks: tuple[str, ...] = ()
    default: tuple[str, ...] = (NO_VALUE,)


@dataclass(frozen=True)
class Macro:
    parameters: tuple[Parameter, ...] = ()
    #: Tokens, and the numbers of arguments, from 0.
    body: tuple[str | int, ...] = ()
    #: True for `\let` to a standard command.
    standard: bool = False
    #: Why a formula that uses it cannot be read.
    fault: str = ""

    def arguments(self, stream: Stream, call: Token) -> list[list[Token]]:
        found = []
        for kind, marks, default in self.parameters:
            if kind == "literal":
                if not all(stream.accept(mark) for mark in marks if mark != " "):
                    raise Unclosed("".join(marks))
            elif kind == "plain":
                found.append(stream.argument())
            elif kind == "until":
                found.append(_unbraced(stream.until(marks)))
            elif kind == "script":
                missing = [call._replace(text=NO_VALUE)]
                found.append(stream.argument() if stream.accept(marks[0]) else missing)
            elif kind == "flag":
                found.append([call._replace(text=TRUE if stream.accept(marks[0]) else FALSE)])
            elif (given := stream.optional(*marks)) is not None:
                found.append(_unbraced(given))
            else:
                found.append([call._replace(text=text) for text in default])
        return found


def _unbraced(tokens: list[Token]) -> list[Token]:
    depth = 0
    for token in tokens[:-1]:
        depth += (token.text == "{") - (token.text == "}")
        if not depth:
            return tokens
    return tokens[1:-1] if len(tokens) > 1 else tokens


Definitions = Iterator[tuple[str, Macro]]
Macros = Mapping[str, Macro]
_PLAIN = Parameter("plain")


def _texts(tokens: Sequence[Token]) -> tuple[str, ...]:
    return tuple(token.text for token in tokens)


def _body(tokens: Sequence[Token], shift: int = 0) -> tuple[str | int, ...]:
    body: list[str | int] = []
    texts = iter(_texts(tokens))
    for text in texts:
        after = next(texts, "#") if text == "#" else text
        body.append(int(after) - 1 + shift if text == "#" and after in "123456789" else after)
    return tuple(body)


def _name(stream: Stream) -> str:
    stream.accept("*")
    return stream.word()


def _counted(stream: Stream) -> tuple[Parameter, ...]:
    """The `[2][default]` of LaTeX's own definitions."""
    count = spelt(stream.optional() or []).strip()
    default = stream.optional()
    parameters = [_PLAIN] * (int(count) if count in tuple("123456789") else 0)
    if default is not None:
        parameters[:1] = [Parameter("optional", ("[", "]"), _texts(default))]
    return tuple(parameters)


def _specified(tokens: list[Token]) -> tuple[Parameter, ...] | None:
    r"""The argument types of `\NewDocumentCommand`; None if one of them is not known."""
    stream = Stream("")
    stream.push(tokens)
    parameters = []
    while token := stream.solid():
        kind = token.text
        if kind == "m":
            parameters.append(_PLAIN)
        elif kind in ("s", "t"):
            parameters.append(Parameter("flag", ("*" if kind == "s" else stream.word(),)))
        elif kind == "e":
            parameters += [
                Parameter("script", (x.text,)) for x in stream.argument() if x.text != " "
            ]
        elif kind in tuple("oOdDrRgG"):
            marks = {"o": "[]", "g": "{}"}.get(kind.lower()) or (stream.word(), stream.word())
            default = _texts(stream.argument()) if kind.isupper() else (NO_VALUE,)
            parameters.append(Parameter("optional", tuple(marks), default))
        elif kind not in ("+", "!"):
            return None
    return tuple(parameters)


def _command(stream: Stream, _: Macros) -> Definitions:
    name, parameters = _name(stream), _counted(stream)
    yield name, Macro(parameters, _body(stream.argument()))


def _document_command(stream: Stream, _: Macros) -> Definitions:
    name, parameters, body = _name(stream), _specified(stream.argument()), stream.argument()
    if parameters is None:
        yield name, Macro(fault="has a type of argument that is not read")
    else:
        yield name, Macro(parameters, _body(body))


def _environment(stream: Stream, _: Macros) -> Definitions:
    name, parameters = _name(stream), _counted(stream)
    yield rf"\begin{{{name}}}", Macro(parameters, _body(stream.argument()))
    yield rf"\end{{{name}}}", Macro((), _body(stream.argument()))


def _document_environment(stream: Stream, _: Macros) -> Definitions:
    name, parameters = _name(stream), _specified(stream.argument())
    opening, closing = stream.argument(), stream.argument()
    if parameters is not None:
        yield rf"\begin{{{name}}}", Macro(parameters, _body(opening))
        yield rf"\end{{{name}}}", Macro((), _body(closing))


def _environ(stream: Stream, _: Macros) -> Definitions:
    r"""`\NewEnviron`, whose `\BODY` is all up to the end of the environment."""
    name, parameters = _name(stream), _counted(stream)
    body = tuple(len(parameters) if part == r"\BODY" else part for part in _body(stream.argument()))
    rest = Parameter("until", (r"\end", "{", *name, "}"))
    yield rf"\begin{{{name}}}", Macro((*parameters, rest), body)


def _primitive(stream: Stream, _: Macros) -> Definitions:
    name = stream.word()
    runs: list[list[str]] = [[]]
    while (token := stream.next()) and token.text != "{":
        if token.text != "#":
            runs[-1].append(token.text)
        elif (number := stream.next()) and number.text != "{":
            runs.append([])
        else:
            break
    parameters = [Parameter("until", tuple(run)) if run else _PLAIN for run in runs[1:]]
    if runs[0]:
        parameters.insert(0, Parameter("literal", tuple(runs[0])))
    yield name, Macro(tuple(parameters), _body(stream.until("}")))


def _let(stream: Stream, macros: Macros) -> Definitions:
    name = stream.word()
    stream.accept("=")
    if other := stream.solid():
        yield name, macros.get(other.text) or Macro(body=(other.text,), standard=True)


def _copy(stream: Stream, macros: Macros) -> Definitions:
    name, other = stream.word(), stream.word()
    yield name, macros.get(other) or Macro(body=(other,), standard=True)


def _operator(stream: Stream, _: Macros) -> Definitions:
    name = _name(stream)
    yield name, Macro(body=(r"\operatorname", "{", *_body(stream.argument()), "}"))


def _alphabet(stream: Stream, _: Macros) -> Definitions:
    """A font of the author's own. Its letters must stay apart from the plain ones."""
    name = stream.word()
    if name not in (r"\mathcal", r"\mathbb", r"\mathscr", r"\mathbf", r"\mathsf", r"\mathit"):
        yield name, Macro(body=(r"\mathsf" if "sf" in name else r"\mathscr",), standard=True)


def _delimiter(stream: Stream, _: Macros, with_body: bool = False) -> Definitions:
    name = stream.word()
    own = _counted(stream) if with_body else (_PLAIN,)
    opening, closing = _texts(stream.argument()), _texts(stream.argument())
    inside = _body(stream.argument(), shift=2) if with_body else (2,)
    size = (Parameter("flag", ("*",)), Parameter("optional", ("[", "]")))
    yield name, Macro((*size, *own), (r"\left", *opening, *inside, r"\right", *closing))


def _delimiter_with_code(stream: Stream, _: Macros) -> Definitions:
    name, own = stream.word(), _counted(stream)
    before, opening, closing, after, inside = (_body(stream.argument(), 2) for _ in range(5))
    size = (Parameter("flag", ("*",)), Parameter("optional", ("[", "]")))
    body = (*before, r"\left", *opening, *inside, r"\right", *closing, *after)
    yield name, Macro((*size, *own), body)


_READERS: dict[str, Callable[[Stream, Macros], Definitions]] = {
    "newcommand renewcommand providecommand DeclareRobustCommand newrobustcmd": _command,
    "NewDocumentCommand RenewDocumentCommand DeclareDocumentCommand ProvideDocumentCommand "
    "NewExpandableDocumentCommand": _document_command,
    "newenvironment renewenvironment": _environment,
    "NewDocumentEnvironment RenewDocumentEnvironment": _document_environment,
    "NewEnviron": _environ,
    "def gdef edef xdef": _primitive,
    "let": _let,
    "NewCommandCopy RenewCommandCopy LetLtxMacro": _copy,
    "DeclareMathOperator": _operator,
    "DeclareMathAlphabet": _alphabet,
    "DeclarePairedDelimiter": _delimiter,
    "DeclarePairedDelimiterX": lambda stream, macros: _delimiter(stream, macros, with_body=True),
    "DeclarePairedDelimiterXPP": _delimiter_with_code,
}
#: For each defining command, what reads the rest of the definition.
DEFINERS = {f"\\{name}": read for names, read in _READERS.items() for name in names.split()}
