"""The sharp constants of a case: the kernel computes them, once the tuning's order is unique."""

from __future__ import annotations

from dataclasses import replace

from symrates.engine.context import Context, cell_of
from symrates.engine.prover import Prover
from symrates.kernel.sharp import sharp_constants, uniqueness
from symrates.kernel.theorem import Theorem
from symrates.regions.point import Point
from symrates.regions.shapes import irredundant
from symrates.regions.space import intersection
from symrates.results import Case, SharpConstants


def with_sharp_constants(context: Context, case: Case, theorem: Theorem, point: Point) -> Case:
    """They hold on a part of the case around the point. Raises Obstacle if there are none."""
    assert case.rate is not None and case.certificate is not None
    orders = {x: choice.order for x, choice in case.tuning.items()}
    rate, tuning = sharp_constants(context, point, replace(theorem, tuning=orders))
    if (proofs := Prover(context, point).prove(*uniqueness(context, case.rate, orders))) is None:
        return case
    inside = point.cube_in(context.split_when(case.when)[0])
    region = irredundant(context.sampler, intersection(point.cube, inside))
    return replace(
        case,
        sharp=SharpConstants(context.notation.region([region]), rate, tuning),
        certificate=replace(case.certificate, sharp=cell_of(point, region, proofs)),
    )
