"""`report`: derivations as a LaTeX appendix, with their proofs, claims and numerical checks."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from symrates.appendix.findings import Findings, Source, findings_of
from symrates.appendix.sections import sections_of, slug
from symrates.appendix.style import DOCUMENT_WIDTH, FRAGMENT_WIDTH, Style
from symrates.appendix.templates import Templates
from symrates.errors import InputError
from symrates.problem.messages import printable
from symrates.render.files import write_atomically
from symrates.render.latex.pdf import compile_pdf, require_tex

__all__ = ["Report", "report"]


@dataclass(frozen=True)
class Report:
    tex: str = field(repr=False)
    #: The pictures that `tex` includes, by their file names.
    figures: Mapping[str, bytes] = field(repr=False)
    #: What was found out about each problem.
    findings: tuple[Findings, ...] = field(repr=False)
    #: The files that were written, the appendix itself first.
    files: tuple[Path, ...] = ()


def report(
    problems: Source | Sequence[Source],
    output: str | os.PathLike[str] | None = None,
    *,
    fragment: bool = False,
    brief: bool = False,
    width: float | None = None,
    theorem: str | None = None,
    templates: str | os.PathLike[str] | None = None,
    figures: bool = True,
    simulate: bool = False,
    at: Mapping[Any, Any] | None = None,
    set: Mapping[Any, Any] | None = None,
    seed: int = 0,
    sizes: Sequence[int] | None = None,
    jobs: int = 1,
    timeout: float | None = None,
) -> Report:
    """The appendix for one problem or several, written to `output` (.tex or .pdf) if it is given.

    A problem is a Problem, a Derivation, a Check, a built-in case's name or a path. `set` fixes
    symbols throughout; `at` gives r and p to the simulation alone. An undecided region or a false
    claim raises nothing: the appendix says so, and `Report.findings` has it.

    `brief` gives a corollary and the proof of its upper bound alone. `width` is that of a line, in
    em, and `theorem` the name of an environment. `timeout` limits all the searches together;
    without it each problem has 30 seconds.
    """
    path = None if output is None else _checked(Path(output), fragment)
    if at and not simulate:
        raise InputError("--at chooses the test problem of --simulate, which is not given")
    if brief and simulate:
        raise InputError("--brief has no room for the numerical check of --simulate")
    if width is None:
        width = FRAGMENT_WIDTH if fragment or templates is not None else DOCUMENT_WIDTH
    style = Style.of(brief, width, theorem)
    renderer = Templates(templates)
    runs = {"seed": seed, "sizes": sizes, "jobs": jobs} if simulate else None
    findings = findings_of(problems, set or {}, at or {}, runs, timeout)

    # A PDF is compiled elsewhere, and its bytes should not depend on its name.
    is_pdf = path is not None and path.suffix.lower() == ".pdf"
    prefix = slug(path.stem) if path and not is_pdf else "appendix"
    sections = sections_of(findings, prefix, figures, style)
    tex = renderer.render("fragment.tex.j2" if fragment else "document.tex.j2", sections, style)
    pictures = {p.name: p.data for section in sections for p in section.pictures.values()}
    files: dict[Path, str | bytes] = {}
    if path and is_pdf:
        files = {path: compile_pdf(tex, pictures).pdf}
    elif path:
        files = {path: tex, **{path.with_name(name): data for name, data in pictures.items()}}
    for file in reversed(files):  # the appendix last, so that it never lacks a picture
        write_atomically(file, files[file])
    return Report(tex, pictures, findings, tuple(files))


def _checked(path: Path, fragment: bool) -> Path:
    """Refuse, before any work, an output that cannot be made."""
    name, suffix = printable(str(path)), path.suffix.lower()
    if suffix not in (".tex", ".pdf"):
        raise InputError(f"cannot write {name}: its name must end in .tex or .pdf")
    if not os.path.isdir(path.parent):
        raise InputError(f"cannot write {name}: its folder does not exist")
    if suffix == ".pdf" and fragment:
        raise InputError("a fragment is a .tex file to \\input: it cannot be a PDF by itself")
    if suffix == ".pdf":
        require_tex()
    return path
