"""Compile LaTeX with the installed TeX, in a temporary folder and without shell escape."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from symrates.errors import SymratesError
from symrates.problem.messages import printable

_JOB = "appendix"
_OPTIONS = ("-no-shell-escape", "-interaction=nonstopmode", "-halt-on-error")
_COMMANDS = {"pdflatex": (), "latexmk": ("-norc", "-pdf")}
_PASSES = 4
_ENVIRONMENT = {
    # No clock in the PDF, so that the same source gives the same bytes.
    "SOURCE_DATE_EPOCH": "0",
    # No reading or writing outside the folder, but for TeX's own files.
    "openin_any": "p",
    "openout_any": "p",
    "max_print_line": "1000",
}
_NO_TEX = (
    "a PDF needs pdflatex or latexmk, and neither is on the PATH. Write a .tex file instead, "
    "which needs no TeX, or install TeX Live (Debian and Ubuntu: apt install "
    "texlive-latex-recommended lmodern), MacTeX or MiKTeX"
)


@dataclass(frozen=True)
class Compiled:
    pdf: bytes
    log: str

    @property
    def overfull(self) -> list[str]:
        """TeX's warnings about what runs past a margin."""
        return re.findall(r"^Overfull .*", self.log, re.MULTILINE)


def tex_command() -> list[str] | None:
    """The command that compiles a file, or None if no TeX is installed."""
    for program, options in _COMMANDS.items():
        if path := shutil.which(program):
            return [path, *options, *_OPTIONS]
    return None


def require_tex() -> list[str]:
    """The command, or an error that says how to get one."""
    if (command := tex_command()) is None:
        raise SymratesError(_NO_TEX)
    return command


def compile_pdf(
    source: str, files: Mapping[str, bytes] | None = None, *, timeout: float = 120
) -> Compiled:
    """Compile a whole document. `files` holds its figures, by the bare names that it uses."""
    command = require_tex()
    with TemporaryDirectory(prefix="symrates-") as name:
        folder = Path(name)
        for file, data in {**(files or {}), f"{_JOB}.tex": source.encode()}.items():
            (folder / Path(file).name).write_bytes(data)
        for _ in range(_PASSES):
            log = _run(command, folder, timeout)
            if "Rerun" not in log:
                break
        if not (pdf := folder / f"{_JOB}.pdf").exists():
            raise SymratesError("TeX made no pages")
        return Compiled(pdf.read_bytes(), log)


def _run(command: list[str], folder: Path, timeout: float) -> str:
    try:
        run = subprocess.run(
            [*command, f"{_JOB}.tex"],
            cwd=folder,
            env=os.environ | _ENVIRONMENT,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=timeout,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise SymratesError(f"TeX did not finish in {timeout:g} seconds") from None
    except OSError as error:
        raise SymratesError(f"{command[0]} cannot be run: {error.strerror}") from None
    path = folder / f"{_JOB}.log"
    log = (path.read_bytes() if path.exists() else run.stdout).decode(errors="replace")
    if run.returncode:
        raise SymratesError(f"TeX failed: {_fault(log)}")
    return log


def _fault(log: str) -> str:
    if missing := re.search(r"File `(.+\.(?:sty|cls))' not found", log):
        return f"{printable(missing[1])} is not installed; add it with TeX's package manager"
    error = re.search(r"^! ?(.*)", log, re.MULTILINE)
    cause = error[1] if error else log.strip().rpartition("\n")[2]
    line = re.search(r"^l\.(\d+) (.*)", log, re.MULTILINE)
    return printable(cause + (f" (line {line[1]}: {line[2]})" if line else ""))[:300]
