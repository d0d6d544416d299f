"""Output files are whole or absent, never half written."""

from __future__ import annotations

import os
import shutil
import tempfile
from pathlib import Path

from symrates.errors import InputError


def write_atomically(path: str | os.PathLike[str], data: str | bytes) -> None:
    """Replace the file at `path`, or the file it links to, with `data`; text is UTF-8."""
    target = Path(os.path.realpath(path))
    content = data.encode() if isinstance(data, str) else data
    try:
        if target.exists() and not target.is_file():  # a device or a pipe must not be replaced
            Path(path).write_bytes(content)
            return
        # A file in a temporary folder gets the usual permissions; a temporary file would not.
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".symrates-") as folder:
            draft = Path(folder, "draft")
            draft.write_bytes(content)
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {os.fspath(path)}: {error.strerror}") from None
