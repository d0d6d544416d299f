"""The limits on a sweep or a simulation. They import nothing heavy, so that refusal is quick."""

from __future__ import annotations

from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any

from symrates.errors import InputError
from symrates.problem.messages import shown

FEWEST_SIZES, MOST_SIZES = 3, 64
MAX_REPEATS = 10_000
MAX_JOBS = 256
#: For RLS: the range of a size, the fewest repeats, and the most samples in all.
RLS_SIZES = (64, 10**9)
RLS_REPEATS = 4
RLS_SAMPLES = 10**11


def whole_number(value: Any, name: str, least: int, most: int) -> int:
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or not least <= int(value) <= most
    ):
        raise InputError(
            f"{name} must be a whole number from {least:,} to {most:,}, not {shown(str(value))}"
        )
    return int(value)


def checked_seed(seed: Any) -> int:
    return whole_number(seed, "seed", 0, 2**64 - 1)


def checked_sizes(sizes: Iterable[float]) -> list[float]:
    """Distinct and increasing; whole numbers become ints."""
    if not isinstance(sizes, Iterable) or isinstance(sizes, str):
        raise InputError("sizes must be a list of numbers")
    found: set[float] = set()
    for count, size in enumerate(sizes, 1):
        if count > MOST_SIZES:
            raise InputError(f"give at most {MOST_SIZES} sizes")
        if not (isinstance(size, Real) and 1 < size < 1e300):
            raise InputError(f"sizes must be finite numbers above 1, not {shown(str(size))}")
        found.add(int(size) if size == int(size) else float(size))
    if len(found) < FEWEST_SIZES:
        raise InputError(f"a slope needs at least {FEWEST_SIZES} different sizes")
    return sorted(found)


def checked_rls_runs(sizes: Iterable[float] | None, repeats: Any) -> tuple[list[int] | None, int]:
    repeats = whole_number(repeats, "repeats", RLS_REPEATS, MAX_REPEATS)
    if sizes is None:
        return None, repeats
    whole = [whole_number(size, "a size", *RLS_SIZES) for size in checked_sizes(sizes)]
    if (total := sum(whole) * repeats) > RLS_SAMPLES:
        raise InputError(
            f"these sizes and repeats make {total:.3g} samples, and the limit is {RLS_SAMPLES:.0g}"
        )
    return whole, repeats
