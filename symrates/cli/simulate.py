"""symrates simulate"""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import click

import symrates
from symrates.cli.options import (
    json_option,
    problem_options,
    settings_apart,
    sizes_option,
)
from symrates.cli.output import print_json, print_page
from symrates.measure.run_limits import checked_rls_runs
from symrates.render.figures.saving import figure_format

if TYPE_CHECKING:
    from symrates.problem import Problem


@contextlib.contextmanager
def _progress_bar() -> Iterator[Callable[[float], None] | None]:
    """On standard error, if that is a terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Solving RLS", total=None)
        yield lambda done: bar.update(task, total=1, completed=done)


@click.command("simulate")
@settings_apart
@problem_options
@click.option("--beta", metavar="B", help="Test this exponent in place of the derived one.")
@sizes_option
@click.option("--repeats", default=16, metavar="N", show_default=True, help="Runs at each size.")
@click.option("--seed", default=0, metavar="S", show_default=True, help="Fixes every number.")
@click.option(
    "--jobs", default=1, metavar="J", show_default=True, help="Processes; -1 for one a core."
)
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster instead.")
@click.option("--plot", metavar="FILE", help="Draw the risks into a .png, .pdf or .svg file.")
@click.option(
    "--timeout", type=float, metavar="SECONDS", help="Stop with status 3 after this long."
)
@json_option
def command(
    problem: Problem, values: dict[str, str], plot: str | None, as_json: bool, **options: Any
) -> None:
    """Measure the rate of exact RLS, and judge the rate derived from a bound on its risk.

    Give the test problem's smoothness and eigenvalue decay, as in --set r=3/4 --set p=2. The exit
    status is 1 if the rate is violated.
    """
    # Refuse these before NumPy and SciPy are loaded.
    checked_rls_runs(options["sizes"], options["repeats"])
    if plot is not None:
        figure_format(plot)
    with _progress_bar() as progress:
        simulation = symrates.simulate(problem, set=values, progress=progress, **options)
    from symrates.render.simulation import page, to_json

    if as_json:
        print_json(to_json(simulation))
    else:
        print_page(page(simulation))
    if plot is not None:  # Last, so that a file that cannot be written does not lose a long run.
        simulation.plot(plot)
    if simulation.verdict == "violated":
        sys.exit(1)
