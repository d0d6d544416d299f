r"""How a typeset symbol is spelt as a plain name. Reading and printing LaTeX share these tables.

A name is its letter, then its decorations from the inside out, then its subscripts, then its
marks: `\hat{\mathcal N}_{\mathrm{eff}}^*` is `N_cal_hat_eff_star`.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass, field

_SMALL = """alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma
tau upsilon phi chi psi omega ell hbar"""
_CAPITAL = "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
#: Letters that are typed as a command of the same name.
LETTERS = frozenset(f"{_SMALL} {_CAPITAL}".split())
#: Other shapes of the same letters.
VARIANTS = {
    f"var{name}": name for name in f"epsilon theta kappa rho sigma phi {_CAPITAL}".split()
} | {"varpi": "varpi"}

#: The command that prints each decoration.
DECORATIONS = {
    "hat": "hat",
    "bar": "bar",
    "tilde": "tilde",
    "check": "check",
    "dot": "dot",
    "vec": "vec",
    "under": "underline",
    "cal": "mathcal",
    "bb": "mathbb",
    "frak": "mathfrak",
    "bf": "boldsymbol",
}
#: The decoration that each command stands for.
DECORATING = {command: name for name, command in DECORATIONS.items()} | {
    "widehat": "hat",
    "overline": "bar",
    "widetilde": "tilde",
    "mathscr": "scr",
    "mathbf": "bf",
    "ddot": "ddot",
    "breve": "breve",
    "mathring": "ring",
    "widecheck": "check",
    "widebar": "bar",
}
FUNCTIONS = frozenset({"log", "ln", "exp", "min", "max"})

_FUNCTION_LETTERS = frozenset(
    {*"fgOo", "Gamma", "Omega", "Theta", "Phi", "Psi", "phi", "psi", "zeta"}
)
_FUNCTION_FONTS = frozenset({"cal", "scr", "bb", "frak"})
_SHORT_WORDS = "sin cos tan det dim deg sup inf var Var Cov vol Vol Lip Reg err"
_STYLES = {
    "SCRIPT": "cal",
    "DOUBLE-STRUCK": "bb",
    "FRAKTUR": "frak",
    "BLACK-LETTER": "frak",
    "BOLD": "bf",
}


@dataclass(frozen=True)
class Name:
    letter: str
    decorations: tuple[str, ...] = ()
    subscripts: tuple[str, ...] = ()
    marks: tuple[str, ...] = ()
    #: "upright" or "italic" where the source says so. It tells Euler's number from a symbol e.
    font: str = field(default="", compare=False)

    def __str__(self) -> str:
        return "_".join((self.letter, *self.decorations, *self.subscripts, *self.marks))

    @classmethod
    def split(cls, plain: str) -> Name:
        """The parts of a plain name. Digits that end the first part are a subscript: `h1`."""
        letter, *rest = plain.split("_")
        decorations: list[str] = []
        marks: list[str] = []
        if numbered := re.fullmatch(r"(\D+)([0-9]+)", letter):
            letter, rest = numbered[1], [numbered[2], *rest]
        while rest and rest[0] in DECORATIONS and _takes(letter, rest[0], decorations):
            decorations.append(rest.pop(0))
        if rest and rest[-1] == "star":
            marks.append(rest.pop())
        else:
            while rest and rest[-1] == "prime":
                marks.append(rest.pop())
        return cls(letter, tuple(decorations), tuple(rest), tuple(marks))

    def suggests_function(self) -> bool:
        r"""Whether a reader takes a bracket after it for an argument: `f(x+1)`, `\mathcal N(`."""
        is_word = len(self.letter) > 1 and self.letter not in LETTERS
        return (
            is_word
            or self.letter in _FUNCTION_LETTERS
            or not _FUNCTION_FONTS.isdisjoint(self.decorations)
        )


def _takes(letter: str, decoration: str, inner: list[str]) -> bool:
    """The alphabets of amssymb have only Latin capitals."""
    return decoration not in _FUNCTION_FONTS or (not inner and bool(re.fullmatch("[A-Z]", letter)))


def is_word(run: str, defined: Collection[str]) -> bool:
    """Whether adjacent Latin letters may be meant as one name rather than as a product."""
    return len(run) > 1 and (
        run in defined
        or run in LETTERS
        or run in _SHORT_WORDS.split()
        or bool(re.search("log|ln|exp|min|max|(?=[a-z]{4})[a-z]{0,3}[aeiou]", run))
    )


def styled_letter(character: str) -> tuple[str, tuple[str, ...]] | None:
    """A letter typed as one Unicode character, with its style as decorations: 𝒩 is N_cal."""
    described = unicodedata.name(character, "")
    folded = unicodedata.normalize("NFKC", character)
    letter = greek_name(character) or (folded if re.fullmatch("[a-zA-Z]", folded) else None)
    if letter is None or "MODIFIER" in described or "SUBSCRIPT" in described:
        return None
    if "SUPERSCRIPT" in described or "ORDINAL" in described:
        return None
    styles = (style for word, style in _STYLES.items() if word in described)
    return letter, () if character == "ℓ" else tuple(styles)


def greek_name(character: str) -> str | None:
    """The name of a Greek letter, or of ℓ, typed as one Unicode character."""
    if character == "ℓ":
        return "ell"
    described = unicodedata.name(unicodedata.normalize("NFKC", character)[0], "")
    if not (greek := re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", described)):
        return None
    name = greek[2].lower().replace("lamda", "lambda")
    return name if greek[1] == "SMALL" else name.capitalize()
