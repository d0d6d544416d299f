"""The text of a derivation file: TOML's errors in a user's words, and the line of each entry."""

from __future__ import annotations

import re
import tomllib
from typing import Any

from symrates.errors import InputError
from symrates.problem.messages import Key, pointing, shown

_STRING_OR_COMMENT = (
    r"""#.*|'{3}[\s\S]*?'{3,5}|"{3}(?:[^\\]|\\[\s\S])*?"{3,5}|'[^'\n]*'|"(?:[^"\\\n]|\\.)*"?"""
)
#: No-break and other special spaces, and marks of no width, which come with text from a web page.
_SPACES = "\xa0\u1680\u2000-\u200d\u202f\u205f\u2060\u3000\ufeff"


def with_plain_spaces(text: str) -> str:
    """The text with an ordinary space for each special one outside its strings."""
    pattern = f"({_STRING_OR_COMMENT})|[{_SPACES}]"
    return text if text.isascii() else re.sub(pattern, lambda match: match[1] or " ", text)


def escaped_command(text: str) -> str | None:
    r"""Where LaTeX in double quotes has a command that is a TOML escape, as in "$\tr A$"."""
    for string in re.finditer(_STRING_OR_COMMENT, text):
        if re.match(r'"+\s*\$', string[0]):
            commands = (
                m for m in re.finditer(r"\\\\|\\[tnr][A-Za-z]+", string[0]) if m[0] != "\\\\"
            )
            if command := next(commands, None):
                line = text.count("\n", 0, string.start() + command.start()) + 1
                return (
                    f"line {line}: {shown(command[0])} was read as an escape, not as LaTeX: "
                    "put the text in single quotes"
                )
    return None


def parse_toml(text: str, name: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{name}, {_toml_fault(str(error), text)}") from None
    except (RecursionError, ValueError):
        raise InputError(f"{name}: lists nest too deeply, or a number is too long") from None


def _toml_fault(message: str, text: str) -> str:
    cause, _, where = message.rpartition(" (at ")
    lines = text.split("\n")
    place = re.match(r"line (\d+), column (\d+)", where)
    row, column = (int(place[1]), int(place[2]) - 1) if place else (len(lines), len(lines[-1]))
    line = lines[row - 1].rstrip("\r")
    if re.search("Unescaped|hex value|Escaped char", cause):
        column = max(line.rfind("\\", 0, column + 1), 0)
        cause = "a backslash in double quotes is an escape: put LaTeX in single quotes, '$...$'"
    elif line[column : column + 1] in tuple("“”‘’„"):
        cause = 'these are curly quotes: use straight ones, "..."'
    elif "\r" in line:
        cause = "lines end in a lone carriage return: save the file with LF or CRLF line ends"
    elif line.startswith("```"):
        cause = "remove this Markdown fence"
    elif "Cannot overwrite" in cause or "Cannot declare" in cause:
        cause = "this key or heading is given twice; each claim starts with [[claim]]"
    elif cause.startswith("Illegal character") or cause == "Unterminated string":
        cause = (
            'the closing quote is missing; a formula of several lines goes in """triple quotes"""'
        )
    elif cause == "Unclosed array":
        cause = "a comma or the closing ] of the list is missing"
    elif re.match(r"""\s*[^\s="'#]*[^\x00-\x7f][^\s=]*\s*=""", line):
        cause = 'a key with such letters needs quotes, as in "λ" = ...'
    elif cause == "Invalid value" or re.match(r"[^=]*=\s*[-+\d]", line):
        cause = 'names and formulas go in quotes, as in scale = "n"'
    else:
        cause = f"not valid TOML: {shown(cause)}"
    return f"line {row}: {pointing(cause, line, min(column, len(line)))}"


def line_of(key: Key, text: str) -> int | None:
    """The line of an entry. tomllib keeps no positions, so follow the key through the text."""
    position, found = 0, None
    for previous, part in zip(("", *key), key, strict=False):
        if isinstance(part, str):
            name = re.escape(part)
            pattern, skip = (
                rf"""^[ \t]*\[+[ \t]*{name}[ \t]*\]|(?:^|[{{,])[ \t]*["']?{name}["']?[ \t]*=""",
                0,
            )
        elif previous == "claim":
            pattern, skip = r"^[ \t]*\[\[[ \t]*claim", part
        else:
            pattern, skip = r"""#.*|("{3}[^"]*"{3}|"[^"]*"|'[^']*')""", part
        matches = re.compile(pattern, re.MULTILINE).finditer(text, position)
        starts = [match.start() for match in matches if not match[0].startswith("#")]
        if len(starts) <= skip:
            break
        found = position = starts[skip]
    return None if found is None else text.count("\n", 0, found) + 1
