"""`symrates check PAPER`: runs the comments `% symrates: OPTIONS` of a paper."""

from __future__ import annotations

import shlex
import time
from dataclasses import dataclass, replace
from typing import Any

import symrates
from symrates.cli.check import exit_status
from symrates.cli.options import problem_from_words
from symrates.cli.output import error_json, print_json, print_page
from symrates.errors import InputError, SymratesError, Undecided
from symrates.problem.messages import printable
from symrates.problem.paper.files import read_paper
from symrates.problem.paper.model import Comment, Paper
from symrates.render import terminal
from symrates.render.json import to_json
from symrates.render.page import Bad, Fields, Good, Grid, Page, Row
from symrates.results import Check


@dataclass(frozen=True)
class _Run:
    comment: Comment
    result: Check | SymratesError

    @property
    def status(self) -> int:
        return (
            exit_status(self.result) if isinstance(self.result, Check) else self.result.exit_status
        )

    @property
    def line(self) -> int:
        return self.comment.file.line(self.comment.start)


def check_comments(path: str, timeout: float, as_json: bool) -> int:
    """Print every verdict, and return the exit status. One comment never stops another."""
    deadline = time.monotonic() + timeout
    paper = read_paper(path)
    if not paper.comments:
        raise InputError(
            f"{printable(path)} has no comment to run; add one such as "
            "% symrates: --eq LABEL --tune h --scale n --claim 'n^(-2/3)'"
        )
    runs = [_Run(comment, _checked(comment, paper, deadline)) for comment in paper.comments]
    if as_json:
        print_json(_json(paper, runs))
    else:
        print_page(_page(paper, runs))
    return min((run.status for run in runs if run.status), default=0)


def _checked(comment: Comment, paper: Paper, deadline: float) -> Check | SymratesError:
    try:
        if time.monotonic() >= deadline:
            raise Undecided("not decided: the time ran out before this comment; raise --timeout")
        problem = problem_from_words(_words(comment, paper), paper)
        if not problem.claims:
            unjudged = "".join(f" {note}" for note in problem.unjudged)
            raise InputError(f"there is nothing to judge; add --claim RATE.{unjudged}")
        return symrates.check(problem, timeout=max(deadline - time.monotonic(), 0.01))
    except SymratesError as error:
        return error


def _words(comment: Comment, paper: Paper) -> list[str]:
    """Split as by a shell, but a backslash stays and % ends a line.

    A comment inside a display is about that display.
    """
    lexer = shlex.shlex(comment.options, posix=True)
    lexer.whitespace_split, lexer.escape, lexer.commenters = True, "", "%"
    try:
        words = list(lexer)
    except ValueError:
        raise InputError("a quotation mark is never closed") from None
    if any(word.partition("=")[0] in ("--eq", "--bound") for word in words):
        return words
    for display in paper.displays:
        if display.file is comment.file and display.start < comment.start < display.end:
            return [*words, "--eq", f"{comment.file.name}:{comment.file.line(comment.start)}"]
    raise InputError("name the display with --eq LABEL, or put this comment inside it")


def _json(paper: Paper, runs: list[_Run]) -> dict[str, Any]:
    comments, claims = [], []
    data: dict[str, Any]
    for run in runs:
        place = {"file": run.comment.file.name, "line": run.line}
        if isinstance(run.result, Check):
            data = to_json(run.result) | {"status": run.status}
            claims += [place | claim for claim in data["claims"]]
        else:
            data = error_json(str(run.result), run.status)
        comments.append({**place, "options": run.comment.options, **data})
    return {
        "paper": paper.main.name,
        "claims": claims,
        "comments": comments,
        "unread": paper.unread,
    }


def _page(paper: Paper, runs: list[_Run]) -> Page:
    """Each comment in full, and then a line for each verdict, as an editor can follow it."""
    blocks: list[Fields | Grid] = []
    verdicts: list[Row] = []
    for run in runs:
        place = f"{run.comment.file.name}:{run.line}:"
        heading = [" ".join([place, *run.comment.options.splitlines()])]
        if isinstance(run.result, Check):
            problem, *judgements = terminal.page(run.result).blocks
            assert isinstance(problem, Fields)
            blocks += [replace(problem, heading=heading), *judgements]
            for i, judgement in enumerate(run.result.claims, 1):
                style = Bad if judgement.verdict in ("false", "undecided") else Good
                verdicts.append((place, [f"claim {i} is ", style(judgement.verdict)]))
        else:
            word = "not decided" if isinstance(run.result, Undecided) else "error"
            cause, *excerpt = str(run.result).removeprefix(f"{word}: ").split("\n")
            blocks.append(Fields([(word, [cause]), *(("", [line]) for line in excerpt)], heading))
            verdicts.append((place, [Bad(word)]))
    verdicts += [("not read:", [sentence]) for sentence in paper.unread]
    return Page([*blocks, Fields(verdicts)])
