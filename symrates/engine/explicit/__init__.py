"""The inequality with all its constants."""

from __future__ import annotations

from symrates.deadline import Deadline
from symrates.results import Derivation


def with_explicit(derivation: Derivation, deadline: Deadline) -> Derivation:
    return derivation
