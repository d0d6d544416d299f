"""How wide LaTeX mathematics will be, estimated without TeX and slightly on the high side."""

from __future__ import annotations

import re

_TOKEN = re.compile(r"\\text\{[^{}]*\}|\\[a-zA-Z]+|\\.|\S")
# Widths in em, rounded up from those of Computer Modern.
_WIDTHS = {
    token: width
    for tokens, width in [
        (r"\! \mathrm \mathit \mathcal \mathbb \mathfrak \boldsymbol \hat \bar \tilde \check", 0),
        (r"\dot \vec \underline \operatorname", 0),
        (r"\, \left \right \bigl \bigr", 0.2),
        (r"' . | ! i l t \lvert \rvert", 0.38),
        (r"( ) [ ] \ell c \_", 0.45),
        (r"0 1 2 3 4 5 6 7 8 9 / \{ \} r s e j \lceil \rceil \lfloor \rfloor \Big", 0.51),
        (r", a b d g o p q v y z \eta \kappa \varepsilon \Bigl \Bigr", 0.55),
        (r"w", 0.76),
        (r"m \sqrt", 0.9),
        (r"M W \quad \infty", 1.1),
        (r"\log \sum \prod \int \sup \inf", 1.6),
        (r"\exp \min \max \qquad", 2.1),
    ]
    for token in tokens.split()
}
_OPERATORS = {"+": 0.45, "-": 0.45, r"\times": 0.45, r"\cdot": -0.05}
_RELATIONS = r"< > = \le \ge \ne \asymp \lesssim \gtrsim \sim \to \in"
_OPERATORS |= dict.fromkeys(_RELATIONS.split(), 0.56)
#: Glyph widths in text, script and second-order script size, relative to the first.
_SCALES = (1.0, 0.82, 0.74)


def width_of(tex: str) -> float:
    """The width, in em, of displayed mathematics."""
    return _row(_TOKEN.findall(tex)[::-1], 0, True)


def _row(pending: list[str], size: int, display: bool) -> float:
    total = 0.0
    while pending and pending[-1] != "}":
        scripts = []
        while pending and pending[-1] in "^_":
            pending.pop()
            scripts.append(_item(pending, min(size + 1, 2), False) + 0.05)
        total += max(scripts) if scripts else _item(pending, size, display)
    return total


def _item(pending: list[str], size: int, display: bool) -> float:
    token = pending.pop() if pending else ""
    if token == "{":
        width = _row(pending, size, display)
        del pending[-1:]
        return width
    if token in (r"\frac", r"\tfrac"):
        inner = size if display and token == r"\frac" else min(size + 1, 2)
        return 0.24 + max(_item(pending, inner, False), _item(pending, inner, False))
    if token == r"\binom":
        return 1.5 + max(_item(pending, size, False), _item(pending, size, False))
    if token in _OPERATORS:
        return 0.78 * _SCALES[size] + (0 if size else _OPERATORS[token])
    if token in (r"\left", r"\right"):
        return 0.45
    if token.startswith(r"\text{"):
        return 0.55 * (len(token) - 7) * _SCALES[size]
    return _SCALES[size] * _WIDTHS.get(token, 0.88 if token.lstrip("\\")[:1].isupper() else 0.62)
