"""The value at which a line of a recursion holds with equality."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import sympy as sp
from flint import arb

from symrates.problem.nodes import symbols_in
from symrates.tripwire.balls import Balls
from symrates.tripwire.quadrature import NO_VALUE
from symrates.tripwire.reading import put, terms_in

_UNKNOWN = sp.Symbol("#unknown", positive=True)


class Limit:
    """The limit that `slack >= 0` sets for one unknown, as a function of some variables."""

    def __init__(
        self, at: Balls, slack: sp.Expr, unknown: sp.Expr, variables: Sequence[sp.Basic] = ()
    ) -> None:
        #: Whether the latest limit was an upper one.
        self.is_upper = True
        self._guess = 0.0
        self._power: list[Callable[..., arb]] = []
        if parts := _power_law(slack, unknown):
            self._power = [at.function(part, variables) for part in parts]
        else:
            self._slack = at.function(put(slack, unknown, _UNKNOWN), (*variables, _UNKNOWN))

    def __call__(self, *values: arb) -> arb:
        """It has no value if no number from 0 on meets the line with equality."""
        if self._power:
            rest, coefficient, power = [part(*values) for part in self._power]
            self.is_upper = coefficient * power < 0
            limit = -rest / coefficient
            return NO_VALUE if limit < 0 else limit if power == 1 else limit ** (1 / power)
        # A line that is not solved for its unknown is taken for an upper limit.
        log = root(lambda y: -self._slack(*values, y), self._guess)
        self._guess = log if math.isfinite(log) else self._guess
        return arb(log).exp()


@sp.cacheit
def _power_law(slack: sp.Expr, unknown: sp.Expr) -> tuple[sp.Expr, ...]:
    """(a, b, p) if the slack is a + b*unknown^p."""
    terms = terms_in(put(slack, unknown, _UNKNOWN), lambda part: _UNKNOWN in symbols_in(part))
    rest = terms.pop(sp.S.One, sp.S.Zero)
    laws = [(coefficient, *key.as_base_exp()) for key, coefficient in terms.items()]
    return (rest, *laws[0][::2]) if len(laws) == 1 and laws[0][1] == _UNKNOWN else ()


def root(excess: Callable[[arb], arb], guess: float, stride: float = 1 / 16) -> float:
    """The log of the point at which a rising function passes 0. Having no value counts as above."""

    def at(log: float) -> arb:
        return excess(arb(log).exp()).mid()

    far, far_value = guess, at(guess)
    while True:
        near, near_value = far, far_value
        far += stride if near_value < 0 else -stride
        far_value, stride = at(far), 4 * stride
        if (near_value < 0) != (far_value < 0):
            break
        if stride > 1e5:
            return math.nan
    # The Illinois method: false position, with the value at an end halved each time it stays.
    for _ in range(60):
        share = float(far_value / (far_value - near_value))
        new = far + (near - far) * (share if 0 <= share <= 1 else 0.5)
        if abs(new - far) < 1e-12:
            return new
        value = at(new)
        if (value < 0) == (far_value < 0):
            near_value /= 2
        else:
            near, near_value = far, far_value
        far, far_value = new, value
    return math.nan
