"""Walks a TeX document for its definitions, its formulas and its comments."""

from __future__ import annotations

import os
import re
from pathlib import Path

from symrates.problem.latex.definitions import DEFINERS, Macro
from symrates.problem.latex.macros import Expander, Unexpandable
from symrates.problem.latex.source import Source
from symrates.problem.latex.stream import (
    MAX_TOKENS,
    PARAGRAPH,
    Stream,
    Token,
    Unclosed,
    joined,
    spelt,
)
from symrates.problem.messages import pointing, shown
from symrates.problem.paper.files import Folder
from symrates.problem.paper.model import Comment, Display, File, Paper

#: Environments of displayed mathematics. In the first kind each row has its own number.
_ROWS = "align|alignat|flalign|xalignat|eqnarray|gather|IEEEeqnarray|empheq"
ENVIRONMENT = rf"(?:{_ROWS}|equation|multline|displaymath|dmath)\*?"
_HIDDEN = "verbatim Verbatim verbatim* lstlisting minted comment tikzpicture filecontents"
LABEL = re.compile(r"\\label\s*(?:\[[^]]*\])?\{([^{}]*)\}")
OPTIONS = re.compile(r"[%\s]*symrates\s*:(.*)", re.DOTALL | re.IGNORECASE)
_MORE_OPTIONS = re.compile(r"(?:\n[ \t]*%[% \t]*--[a-z].*)+")

_MARKUP = re.compile(r"[\\$%{}]")
_INLINE_PIECE = re.compile(r"\\.|%.*|[{}$]|\n[ \t]*\n", re.ASCII)
_CLOSER = re.compile(rf"\\end\s*\{{{ENVIRONMENT}\}}|\\\]|\$\$|\n[ \t]*\n")
_VERBATIM = {
    r"\verb": re.compile(r"\*?(.).*?\1"),
    r"\lstinline": re.compile(r"(?:\[[^]\n]*\])?(?:\{[^}\n]*\}|(.).*?\1)"),
    r"\url": re.compile(r"\{[^}\n]*\}"),
    r"\href": re.compile(r"\{[^}\n]*\}"),
}
_INPUTS = (r"\input", r"\include", r"\subfile", r"\InputIfFileExists", r"\import", r"\subimport")
_PACKAGES = {r"\usepackage": ".sty", r"\RequirePackage": ".sty", r"\documentclass": ".cls"}
#: A macro whose body has one of these is expanded in prose too.
_ACTIVE = re.compile(
    rf"\\begin ?\{{{ENVIRONMENT}\}}|\\\[|\$\$|\\iffalse|\\iftrue|"
    + "|".join(re.escape(name) + "(?![a-zA-Z])" for name in (*DEFINERS, *_INPUTS))
)
#: What the packages `physics` and `commath` define, as far as bounds use it.
_DELIMITERS = r"""
\DeclarePairedDelimiter\abs\lvert\rvert \DeclarePairedDelimiter\norm\lVert\rVert
\def\qty{} \def\dd{\mathrm{d}} \let\dif\dd \def\order#1{O(#1)} \def\del#1{(#1)}
\def\tr{\operatorname{tr}} \def\Tr{\operatorname{Tr}} \def\sbr#1{[#1]} \def\cbr#1{\{#1\}}
"""
_MAX_DEPTH = 30


class Walker:
    """Collects into `paper`. Markdown uses it too, for the formulas between its paragraphs."""

    def __init__(self, main: File, folder: Folder | None = None) -> None:
        self.paper = Paper(main)
        self.expander = Expander()
        self._folder = folder
        self._open: list[Path] = [Path(main.name)]
        self._packages: set[str] = set()
        self._hidden = set(_HIDDEN.split())
        self._active: dict[Macro, bool] = {}
        #: For each open environment, its name, its labels, and the number of displays before it.
        self._environments: list[tuple[str, list[str], int]] = []
        self._in_body = False
        self._runaways = 0

    def _refill(self) -> None:
        """Many endless macros must not add up to a long wait."""
        self.expander.budget = MAX_TOKENS >> min(self._runaways, 6)

    def walk(self, file: File, is_package: bool = False) -> None:
        stream = Stream(file.text)
        stream.internal = is_package
        conditionals = len(self.expander.conditionals)
        reached = -1
        while True:
            if not stream.pending:
                markup = _MARKUP.search(file.text, stream.at)
                stream.at = markup.start() if markup else stream.end
            if stream.at > reached:
                reached = stream.at
                self._refill()
            if (token := stream.next()) is None:
                break
            try:
                self._prose(token, stream, file, is_package)
            except (Unclosed, Unexpandable):
                if self.expander.budget < 0:
                    self._runaways += 1
                    stream.pending.clear()
        del self.expander.conditionals[conditionals:]
        self._take_comments(stream, file)

    def _take_comments(self, stream: Stream, file: File) -> None:
        """Options go on in the next line, if that is a comment that starts with `--`."""
        for start, comment in stream.comments.items():
            if options := OPTIONS.fullmatch(comment):
                more = _MORE_OPTIONS.match(file.text, start + 1 + len(comment))
                lines = (options[1] + (more[0] if more else "")).split("\n")
                text = "\n".join(line.lstrip("% \t").rstrip("\\ \t") for line in lines)
                self.paper.comments.append(Comment(file, start, text.strip()))
        stream.comments.clear()

    def _prose(self, token: Token, stream: Stream, file: File, is_package: bool) -> None:
        name, expander = token.text, self.expander
        macro = None if token.standard else expander.macros.get(name)
        if name in ("{", "}"):
            if self._in_body and not is_package:
                (expander.open_group if name == "{" else expander.close_group)("{")
        elif name in (r"\begingroup", r"\endgroup"):
            (expander.open_group if name == r"\begingroup" else expander.close_group)("group")
        elif name in _VERBATIM and not stream.pending:
            if verbatim := _VERBATIM[name].match(file.text, token.end):
                stream.at = verbatim.end()
        elif macro:
            if self._is_active(macro):
                expander.step(token, stream)
        elif name in (r"\begin", r"\end"):
            self._environment(token, stream, file)
        elif name in ("$", r"\(", "$$", r"\["):
            if not is_package:
                self._formula(token, stream, file)
        elif name in _INPUTS or name in _PACKAGES:
            self._input(token, stream, file)
        elif name in (r"\makeatletter", r"\makeatother"):
            stream.internal = is_package or name == r"\makeatletter"
        elif name == r"\label" and self._environments:
            stream.optional()
            self._environments[-1][1].append("".join(stream.word().split()))
        elif name == r"\excludecomment":
            self._hidden.add(stream.word())
        elif name == r"\endinput" and all(expander.conditionals):
            stream.at = stream.end
        elif name[0] == "\\":
            expander.step(token, stream)

    def _is_active(self, macro: Macro, depth: int = 0) -> bool:
        """Whether a macro matters in prose: it opens a display, defines, or hides its argument."""
        if macro not in self._active:
            self._active[macro] = False
            words = [part for part in macro.body if isinstance(part, str)]
            inner = [self.expander.macros[word] for word in words if word in self.expander.macros]
            hides = bool(macro.parameters) and not macro.body
            is_test = macro.standard and words[0].startswith((r"\if", r"\fi", r"\else"))
            acts = _ACTIVE.search("".join(word + " " * word[1:].isalpha() for word in words))
            self._active[macro] = bool(hides or is_test or acts) or (
                depth < _MAX_DEPTH and any(m.body and self._is_active(m, depth + 1) for m in inner)
            )
        return self._active[macro]

    def _environment(self, token: Token, stream: Stream, file: File) -> None:
        name, opens = stream.word(), token.text == r"\begin"
        call = token._replace(end=max(token.end, stream.last_end))
        macro = self.expander.macros.get(f"{token.text}{{{name}}}")
        if name == "document":
            self._in_body = True
            if not opens:  # only comments count from here on
                for comment in re.finditer(r"(?m)^[ \t]*(%.*)", file.text[stream.at :]):
                    stream.comments[stream.at + comment.start(1)] = comment[1][1:]
                stream.at = stream.end
        elif not opens:
            self.expander.close_group(name)
            self._close(name)
        elif name in self._hidden and not stream.pending:
            end = file.text.find(rf"\end{{{name}}}", stream.at)
            stream.at = stream.end if end < 0 else end
        elif re.fullmatch(ENVIRONMENT, name):
            self.display(call, stream, file, name)
        else:
            self.expander.open_group(name)
            if macro and self._is_active(macro):
                self.expander.call(macro, call, stream)
            else:
                self._environments.append((name, [], len(self.paper.displays)))

    def _close(self, name: str) -> None:
        if not self._environments or self._environments[-1][0] != name:
            return
        _, labels, first = self._environments.pop()
        inside = self.paper.displays[first:] if labels else []
        if found := [x for x in inside if not x.inline] or [x for x in inside if x.may_be_a_bound]:
            self.paper.enclosed.update(dict.fromkeys(labels, found))

    def _formula(self, token: Token, stream: Stream, file: File) -> None:
        if token.text in ("$$", r"\["):
            self.display(token, stream, file, token.text)
            return
        closer = "$" if token.text == "$" else r"\)"
        if stream.pending:
            self.display(token, stream, file, token.text)
            return
        depth = 0
        for piece in _INLINE_PIECE.finditer(file.text, stream.at):
            if piece[0][0] == "\n" or (piece[0] == r"\(" and not depth):
                return
            depth += (piece[0] == "{") - (piece[0] == "}")
            if piece[0] == closer and depth <= 0:
                self.inline(file, token.start, piece.end(), (stream.at, piece.start()))
                stream.at = piece.end()
                return

    def inline(self, file: File, start: int, end: int, inside: tuple[int, int]) -> None:
        display = Display(file, start, end, self.expander.snapshot(), inside, inline=True)
        self.paper.displays.append(display)

    def display(
        self, opening: Token, stream: Stream, file: File, kind: str, labels: tuple[str, ...] = ()
    ) -> None:
        """Read up to the end of an environment or a pair of delimiters; with no `kind`, all."""
        self._refill()
        self.expander.in_math = True
        conditionals = len(self.expander.conditionals)
        inline = kind in ("$", r"\(")
        result: Source | str
        try:
            if re.match("x?alignat|IEEE|empheq|dmath", kind):
                stream.optional()
                if "dmath" not in kind:
                    stream.argument()
            tokens, end = self._body(opening, stream, kind)
            source = joined(tokens, file.text)
            text, result = source.text, source
        except (Unexpandable, Unclosed) as fault:
            self._runaways += self.expander.budget < 0
            stream.pending.clear()
            closer = _CLOSER.search(file.text, opening.end, stream.end)
            end = closer.end() if closer else stream.end
            stream.at = max(end, opening.end) if kind and not inline else stream.at
            text = file.text[opening.start : end]
            at = getattr(fault, "token", opening).start
            start = file.text.rfind("\n", 0, at) + 1
            line = file.text[start : at + 100].partition("\n")[0]
            result = pointing(str(fault), line, at - start)
        finally:
            self.expander.in_math = False
            del self.expander.conditionals[conditionals:]
        if text.strip():
            labels += tuple("".join(label.split()) for label in LABEL.findall(text))
            has_rows = bool(re.match(_ROWS, kind))
            macros = self.expander.snapshot()
            self.paper.displays.append(
                Display(file, opening.start, end, macros, result, labels, has_rows, inline)
            )

    def _body(self, opening: Token, stream: Stream, kind: str) -> tuple[list[Token], int]:
        closer = {r"\[": r"\]", r"\(": r"\)"}.get(kind, kind)
        tokens: list[Token] = []
        environments: list[str] = []
        depth = 0
        while token := self.expander.next(stream):
            if len(tokens) > MAX_TOKENS:
                raise Unexpandable(f"this display has more than {MAX_TOKENS:,} tokens", opening)
            text = token.text
            depth += (text == "{") - (text == "}")
            if text == "$" and closer == "$$" and stream.pending[-1:] and stream.peek() == "$":
                text, token = "$$", stream.pending.pop()
            if text == closer and (depth <= 0 or text[0] == "\\") and text[0] in "$\\":
                return tokens, token.end
            if (text == PARAGRAPH and closer[:1] == "$") or (text == r"\[" and kind):
                break
            if text not in (r"\begin", r"\end"):
                tokens.append(token)
                continue
            name = stream.word()
            call = token._replace(end=max(token.end, stream.last_end))
            if macro := self.expander.macros.get(f"{text}{{{name}}}"):
                self.expander.call(macro, call, stream)
                if text == r"\end" and name not in environments:
                    self.expander.close_group(name)
                continue
            if text == r"\end" and name == kind and name not in environments:
                return tokens, call.end
            if text == r"\end" and name not in environments:
                break
            (environments.append if text == r"\begin" else environments.remove)(name)
            tokens.append(call._replace(text=f"{text}{{{name}}}"))
        if kind or token:
            raise Unexpandable("this display is never closed", opening)
        return tokens, stream.end

    def _input(self, token: Token, stream: Stream, file: File) -> None:
        if self._folder is None:
            return
        self._take_comments(stream, file)
        if token.text in _PACKAGES:
            stream.optional()
            for name in map(str.strip, stream.word().split(",")):
                if name not in self._packages:
                    self._packages.add(name)
                    self._package(name + _PACKAGES[token.text], token, file)
            return
        bases = [self._folder.path, Path(file.name).parent]
        if token.text.endswith("import"):
            stream.accept("*")
            bases = [bases[token.text == r"\subimport"] / self._path(stream)]
        name = self._path(stream)
        paths = [base / whole for base in bases for whole in (f"{name}.tex", name)]
        inside = [path for path in paths if self._folder.holds(path)]
        path = next(filter(os.path.isfile, inside), None)
        if path and path not in self._open and len(self._open) < _MAX_DEPTH:
            self._enter(path, path.suffix == ".sty")
            return
        reason = "is not there" if inside == paths else "is outside the paper's folder"
        reason = "includes itself" if path else reason
        self.paper.unread.append(f"{file.place(token.start)}: {shown(name)} {reason}")

    def _package(self, name: str, token: Token, file: File) -> None:
        assert self._folder
        path = self._folder.path / name
        if not self._folder.holds(path):
            place = file.place(token.start)
            self.paper.unread.append(f"{place}: {shown(name)} is outside the paper's folder")
        elif os.path.isfile(path) and len(self._open) < _MAX_DEPTH:
            self._enter(path, is_package=True)
        elif name in ("physics.sty", "commath.sty"):
            self.walk(File(name, _DELIMITERS), is_package=True)

    def _enter(self, path: Path, is_package: bool) -> None:
        assert self._folder
        self._open.append(path)
        self.walk(self._folder.read(path), is_package)
        self._open.pop()

    def _path(self, stream: Stream) -> str:
        r"""A file's name, in braces or up to a space, as in `\input macros`."""
        inside = Stream(stream.text, 0, 0)
        if stream.peek() == "{":
            inside.push(stream.argument())
        else:
            letters = []
            while (token := stream.next()) and token.text.strip() and token.text[0] != "\\":
                letters.append(token)
            stream.push([token] if token else [])
            inside.push(letters)
        return spelt(iter(lambda: self.expander.next(inside), None)).strip(' "')


def read_tex(main: File, folder: Folder) -> Paper:
    walker = Walker(main, folder)
    walker.walk(main)
    walker.paper.macros = walker.expander.snapshot()
    return walker.paper
