"""The signs and standard commands of a formula, and the one spelling that stands for each."""

from __future__ import annotations


def commands(names: str) -> frozenset[str]:
    return frozenset(f"\\{name}" for name in names.split())


_SPELLINGS = {
    "-": "− –",
    r"\cdot": r"\cdotp · ⋅",
    r"\times": "×",
    "*": r"\ast ∗",
    r"\star": "⋆",
    "/": r"\div \slash",
    r"\wedge": "∧",
    r"\vee": "∨",
    "<": r"\lt",
    ">": r"\gt",
    r"\le": r"<= \leq \leqslant \leqq ≤ ⩽",
    r"\ge": r">= \geq \geqslant \geqq ≥ ⩾",
    r"\lesssim": r"≲ \lessapprox \precsim \apprle",
    r"\gtrsim": r"≳ \gtrapprox \succsim \apprge",
    r"\ll": "≪",
    r"\gg": "≫",
    r"\asymp": "≍",
    r"\sim": "∼",
    r"\approx": r"≈ \simeq \propto \cong \approxeq \eqsim",
    r"\ne": r"!= \neq \not= ≠ \nleq \ngeq \nless \ngtr",
    ":=": r"\coloneqq \coloneq \triangleq \doteq \equiv ≔ \vcentcolon=",
    "=:": r"\eqqcolon \eqcolon",
    ":": r"\colon",
    r"\in": "∈",
    r"\infty": "∞",
    r"\dots": r"\ldots \cdots \dotsc \dotsb \dotsm \hdots \vdots …",
    r"\implies": r"\Rightarrow \Longrightarrow \iff \Leftrightarrow \Longleftrightarrow \therefore",
    r"\to": r"\rightarrow \longrightarrow",
    "'": "′",
    "[": r"\lbrack",
    "]": r"\rbrack",
    r"\{": r"\lbrace",
    r"\}": r"\rbrace",
    r"\lceil": "⌈",
    r"\rceil": "⌉",
    r"\lfloor": "⌊",
    r"\rfloor": "⌋",
    r"\langle": "⟨",
    r"\rangle": "⟩",
    "|": r"\vert \lvert \rvert",
    r"\|": r"\Vert \lVert \rVert ‖ ∥ \parallel",
    r"\frac": r"\dfrac \tfrac \cfrac \nicefrac \sfrac",
    r"\binom": r"\dbinom \tbinom",
    r"\log": r"\ln",
    r"\sum": "∑",
    r"\prod": "∏",
    r"\int": "∫",
    r"\top": r"\intercal ⊤",
    r"\mathbb": r"\mathbbm \mathds \Bbb",
    r"\boldsymbol": r"\pmb \bm",
    r"\eqref": r"\ref \cref \Cref \autoref",
    r"\overset": r"\stackrel",
}
STANDARD = {typed: sign for sign, others in _SPELLINGS.items() for typed in others.split()}

#: The relations that may link the members of a chain, in the plain syntax.
LINKS = {
    **{sign: sign for sign in ("<", ">", "=", ":=", "=:")},
    r"\le": "<=",
    r"\ge": ">=",
    **dict.fromkeys((r"\lesssim", r"\ll"), "<~"),
    **dict.fromkeys((r"\gtrsim", r"\gg"), ">~"),
    **dict.fromkeys((r"\asymp", r"\sim", r"\approx"), "~"),
}
#: Those that limit a size from one side.
INEQUALITIES = frozenset(sign for sign, link in LINKS.items() if link[0] in "<>")
_OTHER_RELATIONS = r"""\ne \in \notin \to \subset \subseteq \supset \supseteq \preceq \succeq \prec
\succ \mapsto \leftarrow \gets \xrightarrow"""
RELATIONS = frozenset({*LINKS, *_OTHER_RELATIONS.split()})
SIGNS = frozenset({"+", "-", r"\pm", r"\mp"})
_IN_PRODUCTS = {r"\cdot", r"\times", "*", "/"}
#: What stands between two operands.
OPERATORS = SIGNS | _IN_PRODUCTS | {r"\wedge", r"\vee", r"\over", r"\choose"}
PUNCTUATION = frozenset(",;:")
#: What ends a term.
BREAKS = (OPERATORS - _IN_PRODUCTS) | RELATIONS | PUNCTUATION | {r"\land", r"\lor"}

#: Operators over a range, by their names in the plain syntax.
RANGED = {r"\sum": "sum", r"\prod": "prod", r"\int": "integral"}
RANGED |= {r"\sup": "sup", r"\max": "sup", r"\inf": "inf", r"\min": "inf"}
#: Functions that the plain syntax has.
ELEMENTARY = frozenset({r"\log", r"\lg", r"\exp", r"\min", r"\max"})
#: Functions that it lacks, whose values are therefore only names.
OPAQUE = commands(
    """sin cos tan cot sec csc sinh cosh tanh coth arcsin arccos arctan det dim deg
    gcd Pr nabla partial # Re Im ker"""
)
#: Commands that set their argument as upright text or as a word.
WORDS = commands(
    """mathrm mathit mathsf mathtt operatorname text textrm textit textsf texttt textup
    textsc textnormal textbf mbox hbox emph intertext shortintertext"""
)


def ends_operand(text: str) -> bool:
    return bool(text) and text not in OPERATORS and text not in BREAKS
