"""Opens a paper and the files that it names, inside its folder only."""

from __future__ import annotations

import os
from pathlib import Path

from symrates.errors import InputError
from symrates.problem.messages import printable
from symrates.problem.paper import MARKDOWN
from symrates.problem.paper.model import File, Paper

#: In all the files of one paper, each counted as often as it is read.
MAX_BYTES = 20_000_000
MAX_FILES = 2_000


class Folder:
    def __init__(self, main: Path) -> None:
        self.path = main.parent
        self._real = main.parent.resolve()
        self._bytes = self._files = 0

    def holds(self, path: Path) -> bool:
        """Whether the path, with its links followed, stays inside."""
        return Path(os.path.realpath(path)).is_relative_to(self._real)

    def read(self, path: Path) -> File:
        name = printable(str(path))
        if not os.path.exists(path):
            raise InputError(f"{name}: no such file")
        if not os.path.isfile(path):
            raise InputError(f"{name}: not a file; name the paper's main .tex or .md file")
        self._bytes += path.stat().st_size
        self._files += 1
        if self._bytes > MAX_BYTES or self._files > MAX_FILES:
            raise InputError(f"{name}: a paper may have {MAX_BYTES:,} bytes in {MAX_FILES:,} files")
        try:
            # An accent in another encoding does no harm in prose, and is refused in a formula.
            text = path.read_text("utf-8-sig", errors="replace")
        except OSError as error:
            raise InputError(f"{name}: cannot be read: {error.strerror}") from None
        if "\0" in text:
            raise InputError(f"{name}: not UTF-8 text: give the paper's source, saved as UTF-8")
        return File(str(path), text)


def read_paper(paper: str | os.PathLike[str] | Paper) -> Paper:
    if isinstance(paper, Paper):
        return paper
    if not isinstance(paper, str | os.PathLike):
        raise InputError("expected the path of a .tex or .md file")
    path = Path(paper)
    folder = Folder(path)
    if path.suffix.lower() in MARKDOWN:
        from symrates.problem.paper.markdown import read_markdown

        return read_markdown(folder.read(path))
    from symrates.problem.paper.tex import read_tex

    return read_tex(folder.read(path), folder)
