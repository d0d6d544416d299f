"""Pictures of hand-built derivations: labels stand in their regions, and curves are right."""

import numpy as np
import pytest
import sympy as sp
from click.testing import CliRunner
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

import symrates
from symrates.cli.derive import command
from symrates.errors import InputError
from symrates.problem import build_problem
from symrates.render.figures.phases import draw
from symrates.results import Case, Derivation, Gap, Tuning

n, h, a, b = sp.symbols("n h a b", positive=True)


def case(when, beta, log_power=0, span=None):
    beta = sp.S.One * beta
    tuning = {h: Tuning(n ** (-2 * beta), 2 * beta, range=span)}
    return Case(when, "rate", n**-beta * sp.log(n) ** log_power, beta, tuning=tuning)


def derivation(bound, *cases, gaps=(), **entries):
    return Derivation(build_problem(bound, tune="h", scale="n", **entries), cases, gaps)


def plane(*cases, **entries):
    return derivation("h^a + 1/(n*h^b)", *cases, **entries)


def line(*cases, **entries):
    return derivation("h^a + 1/(n*h)", *cases, **entries)


def figure_of(result):
    draw(result, figure := Figure())
    return figure


def corners(figure, label):
    """The corners of a label, in the coordinates of the data."""
    axes = figure.axes[0]
    (text,) = (text for text in axes.texts if text.get_text() == label)
    box = text.get_window_extent(FigureCanvasAgg(figure).get_renderer())
    return axes.transData.inverted().transform(box.corners())


def texts(figure):
    return [text.get_text() for axes in figure.axes for text in axes.texts]


def test_labels_lie_inside_their_regions_however_far_out():
    figure = figure_of(plane(case(a + b <= 40, a), case(a + b >= 40, b)))
    assert (corners(figure, "$n^{-a}$").sum(axis=1) < 40).all()
    assert (corners(figure, "$n^{-b}$").sum(axis=1) > 40).all()


def test_a_narrow_region_goes_to_the_legend():
    narrow = sp.Rational(1, 50)
    figure = figure_of(
        plane(case(a <= narrow, a * b + a + b), case(a >= narrow, b), assume=["a <= 1", "b <= 2"])
    )
    assert texts(figure).count("1") == 2
    assert (corners(figure, "$n^{-ab-a-b}$")[:, 1] < 0).all()
    assert (figure.axes[0].get_xlim(), figure.axes[0].get_ylim()) == ((0, 1), (0, 2))


def drawn(figure):
    points = np.concatenate([line.get_xydata() for line in figure.axes[0].lines])
    return points[np.isfinite(points).all(axis=1)]


def test_a_boundary_case_is_a_curve():
    on_curve = sp.And(sp.Eq(a * b, 1), a > 1)
    points = drawn(figure_of(plane(case(a * b < 1, a), case(on_curve, 1, 1), case(a * b > 1, b))))
    assert points.prod(axis=1) == pytest.approx(1, abs=1e-3)
    assert 1 < points[:, 0].min() < 1.05


def test_a_case_of_one_point_is_a_dot():
    dot = sp.And(sp.Eq(a, 1), sp.Eq(b, 2))
    points = drawn(figure_of(plane(case(dot, 1, 1), case(sp.Or(sp.Ne(a, 1), sp.Ne(b, 2)), a))))
    assert points.tolist() == [pytest.approx([1, 2], abs=0.02)]


def test_one_parameter_gives_beta_and_alpha():
    half = sp.S.Half
    cases = (
        case(a < half, a, span=(1 / n, sp.oo)),
        case(sp.Eq(a, half), half, 1),
        case(a > half, half),
    )
    figure = figure_of(line(*cases, assume=["a <= 2"]))
    _, rate, tuning = figure.axes
    for axes, multiple in ((rate, 1), (tuning, 2)):
        curves = [c.get_xydata() for c in axes.lines if c.get_transform() == axes.transData]
        x, y = np.concatenate(curves).T
        assert y == pytest.approx(multiple * np.minimum(x, 0.5))
        assert (x.min(), x.max()) == pytest.approx((0, 2), abs=1e-4)
    assert "$1/2$" in [label.get_text() for label in tuning.get_xticklabels()]
    assert r"$\frac{\log n}{\sqrt{n}}$" in texts(figure)


def test_regions_without_a_rate_say_why():
    figure = figure_of(line(Case(a <= 1, "infeasible"), gaps=(Gap(a > 1, "out of time"),)))
    assert {"infeasible", "not decided"} <= set(texts(figure))


def test_the_callers_own_symbols():
    r, size = sp.Symbol("r", real=True), sp.Symbol("n")
    problem = build_problem(h**r + 1 / (size * h), tune=[h], scale=size, assume=[r > -1, r < 1])
    cases = [Case(r <= 0, "vanishing"), Case(r > 0, "rate", size**-r, r)]
    assert figure_of(Derivation(problem, tuple(cases))).axes[0].get_xlim() == (-1, 1)


def test_without_parameters_the_rate_is_drawn_against_the_scale():
    figure = figure_of(derivation("h + 1/(n*h)", case(sp.true, sp.S.Half)))
    x, y = figure.axes[0].lines[0].get_data()
    assert y == pytest.approx(x**-0.5)


def test_three_parameters_are_refused(tmp_path):
    with pytest.raises(InputError, match="--set c=VALUE"):
        symrates.plot(derivation("h^a + 1/(n*h^b)^c", case(sp.true, a)), tmp_path / "p.png")
    assert not list(tmp_path.iterdir())


def test_an_unknown_format_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"\.png, \.pdf or \.svg"):
        symrates.plot(line(case(sp.true, a)), tmp_path / "p.jpg")


@pytest.mark.parametrize(
    ("suffix", "magic"), [("png", b"\x89PNG"), ("pdf", b"%PDF"), ("svg", b"<?xml")]
)
def test_files_are_deterministic(tmp_path, suffix, magic):
    result = plane(case(sp.true, a / (a + b)))
    symrates.plot(result, path := tmp_path / f"phases.{suffix}")
    assert path.read_bytes().startswith(magic)
    symrates.plot(result, again := tmp_path / f"again.{suffix}")
    assert path.read_bytes() == again.read_bytes()


def test_the_command_draws_what_it_derives(tmp_path):
    arguments = ["--case", "basic", "--plot", str(tmp_path / "rate.svg")]
    assert CliRunner().invoke(command, arguments).exit_code == 0
    drawing = (tmp_path / "rate.svg").read_text(encoding="utf-8")
    assert r"\ell^{-\frac{4r}{2r+3}}" in drawing
    assert r"\ell^{-\frac{2r}{2r+1}}" in drawing
