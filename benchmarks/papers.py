"""Times `scan` on a made-up thesis of 300 pages, or on the papers that are named.

    python benchmarks/papers.py [MAIN.tex ...]

For scale, it also times pylatexenc's own parse of the same text, which expands no macro and reads
no formula. Times are CPU seconds, the least of three runs.
"""

from __future__ import annotations

import random
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from pylatexenc.latexwalker import LatexWalker

import symrates
from symrates.problem.paper.files import read_paper

PAGES, DISPLAYS_A_PAGE = 300, 5
PREAMBLE = r"""\newcommand{\E}{\mathbb{E}} \newcommand{\norm}[1]{\left\lVert #1 \right\rVert}
\newcommand{\la}{\lambda} \DeclareMathOperator{\tr}{tr}
\begin{document}
"""
PROSE = r"For each $x \in \mathcal X$ and $\la > 0$, Lemma~\ref{one} bounds \emph{both} terms. "
TERMS = (
    r"\frac{\norm{x_0 - x^*}^2}{2 \eta T}",
    r"\la^{2r}",
    r"\sqrt{\frac{\log(1/\delta)}{n}}",
    r"\frac{\sigma^2 \tr(\Sigma)}{n \la}",
    r"\E\left[ f(x_t) - f(x^*) \right]",
    r"\sum_{t=1}^T \langle g_t, x_t - x^* \rangle",
    r"C \left( 1 + \frac{L}{\mu} \right) e^{-\mu \eta T}",
)


def thesis() -> str:
    draw, parts = random.Random(0), [PREAMBLE]
    for i in range(PAGES * DISPLAYS_A_PAGE):
        members = (" + ".join(draw.sample(TERMS, 3)) for _ in range(draw.randint(1, 3)))
        chain = " \\notag\\\\\n  &\\le ".join(members)
        parts += [
            PROSE * 5,
            f"\\begin{{align}}\n  R &\\le {chain} \\label{{{i}}}\n\\end{{align}}\n",
        ]
    return "\n".join(parts)


def seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(3):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def report(path: Path) -> None:
    displays = symrates.scan(path).displays
    texts = {x.file.name: x.file.text for x in read_paper(path).displays}.values()
    read = sum(x.read is not None for x in displays)
    print(f"{path.name}: {sum(map(len, texts)):,} characters, {read} of {len(displays)} read")
    print(f"  scan                    {seconds(lambda: symrates.scan(path)):.2f} s")
    print(f"  find and expand only    {seconds(lambda: read_paper(path)):.2f} s")
    parse = seconds(lambda: [LatexWalker(text).get_latex_nodes() for text in texts])
    print(f"  pylatexenc's own parse  {parse:.2f} s")


if __name__ == "__main__":
    for name in sys.argv[1:]:
        report(Path(name))
    if not sys.argv[1:]:
        with tempfile.TemporaryDirectory() as folder:
            made_up = Path(folder, "thesis.tex")
            made_up.write_text(thesis(), "utf-8")
            report(made_up)
