r"""The LaTeX of a symbol: made from its name, as `C_\eta` from `C_eta`, or given by the user.

Reports print the user's own as it is, so it must be safe and well formed.
"""

from __future__ import annotations

import re
from collections.abc import Collection

from symrates.problem.latex.names import DECORATIONS, LETTERS, VARIANTS, Name
from symrates.problem.messages import KeyedError, shown

_SHAPES = {"epsilon": r"\varepsilon", "eps": r"\varepsilon", "infty": r"\infty"}

_MAX_OWN = 400
_SIGNS = """star ast prime dagger circ infty partial nabla top perp cdot times pm min max inf sup
log ln exp dim det deg vert Vert lvert rvert lVert rVert langle rangle to sharp flat bullet aleph
varsigma le leq ge geq ldots dots cdots sum prod int in mid Pr sin cos tan arg cap cup setminus sim
subset subseteq ne neq otimes lceil rceil lfloor rfloor odot oplus wedge vee mapsto exists
forall notin bmod emptyset varnothing succeq preceq lim tanh"""
_ONE_ARGUMENT = """hat widehat bar overline underline tilde widetilde check dot ddot vec breve
mathcal mathbb mathfrak mathbf boldsymbol mathrm mathit mathsf mathtt sqrt"""
_WORDS = ("text", "textrm", "textit", "textsf", "operatorname")
#: The commands allowed in a symbol's own LaTeX, with the number of arguments that each takes.
_SAFE = (
    dict.fromkeys([*LETTERS, *VARIANTS, *_SIGNS.split(), *",;! |{}_"], 0)
    | dict.fromkeys(_ONE_ARGUMENT.split(), 1)
    | {"frac": 2, "tfrac": 2, "binom": 2}
)


def name_latex(name: str, others: Collection[str] = ()) -> str:
    """The usual way to typeset a plain name, kept distinct from the `others` of its problem."""
    parts = Name.split(name)
    is_word = len(parts.letter) > 1 and parts.letter not in {*LETTERS, *_SHAPES}
    # h1 and h_1, or eps and epsilon, would look alike.
    twin = re.sub(r"^eps(?![a-z])", "epsilon", str(parts))
    if (
        "" in parts.subscripts
        or (twin != name and twin in others)
        or (is_word and any(len(part) > 1 and part.isalpha() for part in parts.subscripts))
    ):
        return _upright(name)
    tex = r"\mathit{e}" if name == "e" else _letters(parts.letter)
    for decoration in parts.decorations:
        tex = rf"\{DECORATIONS[decoration]}{{{tex}}}"
    if parts.subscripts:
        index = ",".join(map(_letters, parts.subscripts))
        tex += f"_{index}" if re.fullmatch(r"\w|\\[a-zA-Z]+", index) else f"_{{{index}}}"
    return tex + "".join("^*" if mark == "star" else "'" for mark in parts.marks)


def _letters(part: str) -> str:
    if part in _SHAPES or part in LETTERS:
        return _SHAPES.get(part, f"\\{part}")
    return part if len(part) == 1 or part.isdigit() else _upright(part)


def _upright(word: str) -> str:
    return r"\mathrm{" + word.replace("_", r"\_") + "}"


def checked_latex(name: str, tex: str) -> str:
    """A user's own LaTeX as one factor, if it is well-formed mathematics of safe commands."""
    tex = tex.strip().replace(r"\mathscr", r"\mathcal")  # reports load no script font
    try:
        if not 0 < len(tex) <= _MAX_OWN:
            raise ValueError(f"it must have 1 to {_MAX_OWN} characters")
        if re.match(r"(\s|\\[,;! ])*[_^']", tex):
            raise ValueError("it must start with a symbol")
        pending = re.findall(r"\\[a-zA-Z]+|\\.|\^\^|\S", tex, re.DOTALL)[::-1]
        _check_row(pending)
        if pending:
            raise ValueError("a } closes nothing")
    except ValueError as fault:
        raise KeyedError(("latex", name), f"cannot use {shown(tex)}: {fault}") from None
    # Something like 1-\gamma would not hold together in a product.
    is_loose = re.search(r"(?<![_^])[-+/]", outermost(tex))
    return f"({tex})" if is_loose else tex


def outermost(tex: str) -> str:
    """The LaTeX with every pair of braces, brackets or bars reduced to a placeholder."""
    pair = r"\{[^{}]*\}|\([^()]*\)|\[[^][]*\]|\\?\|[^|]*\||\\l[vV]ert.*?\\r[vV]ert"
    while (shorter := re.sub(pair, "x", tex)) != tex:
        tex = shorter
    return tex


def _check_row(pending: list[str]) -> None:
    """Take tokens off the stack up to a closing brace."""
    scripts = ""
    while pending and pending[-1] != "}":
        if pending[-1] not in ("_", "^", "'"):
            _check_item(pending)
            scripts = ""
            continue
        script = pending.pop()
        kind = "_" if script == "_" else "^"
        if kind in scripts.replace("'", "^") and not (kind == "^" and scripts[-1] == "'"):
            raise ValueError("it has a double subscript or superscript")
        scripts += script
        if script != "'":
            _check_argument(pending, r"\\(math|text)(?!tt).*")


def _check_argument(pending: list[str], commands: str = "") -> None:
    token = pending[-1] if pending else "}"
    is_letter = token.isalnum() or token in ("*", "+", "-") or token[1:] in {*LETTERS, *VARIANTS}
    is_sign = token[1:] in ("star", "ast", "prime", "infty", "dagger", "top", "perp", "emptyset")
    if not (token == "{" or is_letter or is_sign or re.fullmatch(commands, token)):
        raise ValueError("an argument is missing, or needs braces")
    _check_item(pending)


def _check_item(pending: list[str]) -> None:
    token = pending.pop()
    if token == "{":
        _check_row(pending)
        if not pending:
            raise ValueError("a { is never closed")
        pending.pop()
    elif token[0] == "\\" and token[1:] in _WORDS:
        words = re.match(r"\{([A-Za-z0-9.,-]|\\_)*\}", "".join(reversed(pending)))
        if not words:
            raise ValueError(f"{token} takes letters and digits in braces")
        del pending[-len(words[0].replace("\\_", "_")) :]
    elif token[0] == "\\":
        if token[1:] not in _SAFE:
            raise ValueError(f"{shown(token)} is not one of the commands allowed in a symbol")
        for _ in range(_SAFE[token[1:]]):
            _check_argument(pending)
    elif not re.fullmatch(r"[A-Za-z0-9()\[\]|+*/,.;:!=<>-]", token):
        raise ValueError(f"{shown(token)} is not allowed in a symbol")
