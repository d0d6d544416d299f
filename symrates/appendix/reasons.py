"""The engine's one-line reasons, with the formulas in them found again so as to be typeset."""

from __future__ import annotations

import re
from itertools import accumulate, groupby

from symrates.errors import InputError
from symrates.problem.model import Problem
from symrates.problem.reading import Reader
from symrates.prose import Piece, Words


def with_formulas(reason: str, problem: Problem) -> Words:
    """What does not read as a formula stays text."""
    # "a" is far more often the article.
    names = problem.symbols.keys() - {"a"}

    def is_mathematics(word: str) -> bool:
        return word.rstrip(",:;") in names or bool(re.search(r"[\d^*/(+<>=]|^-$", word))

    tokens = reason.split()
    flags = [
        is_mathematics(word)
        or (word == "a" and any(map(_is_operator, tokens[max(i - 1, 0) : i + 2])))
        for i, word in enumerate(tokens)
    ]
    # A comma outside all brackets ends a formula.
    depths = accumulate(word.count("(") - word.count(")") for word in tokens)
    ends = (word.endswith(",") and not depth for word, depth in zip(tokens, depths, strict=True))
    runs = zip(flags, accumulate(ends, initial=0), tokens, strict=False)
    pieces: list[Piece] = []
    for (is_formula, _), group in groupby(runs, key=lambda entry: entry[:2]):
        run = " ".join(word for *_, word in group)
        body = run.rstrip(",:;")
        pieces += [" "] * bool(pieces)
        pieces += [_read(body), run.removeprefix(body)] if is_formula else [run]
    return tuple(piece for piece in pieces if piece != "")


def _is_operator(word: str) -> bool:
    return bool(re.fullmatch(r"[-+<>!=]=?", word))


def _read(text: str) -> Piece:
    if re.fullmatch(r"[\d.]+", text):
        return text
    try:
        return Reader().formula(text, condition=bool(re.search("[<>=]", text)))
    except InputError:
        return text
