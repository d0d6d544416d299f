r"""Any name as a typeset symbol. The caller's SymPy symbols may have names that are not plain."""

from __future__ import annotations

import re
from collections.abc import Collection

from symrates.problem.own_latex import name_latex
from symrates.render.latex.text import escape


def symbol_latex(name: str, others: Collection[str] = ()) -> str:
    is_plain = re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name)
    return name_latex(name, others) if is_plain else rf"\text{{{escape(name)}}}"
