"""The two ways in which a call ends without an answer."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from symrates.results import Derivation


class SymratesError(Exception):
    """An error whose message is written for the user."""

    exit_status = 2


class InputError(SymratesError, ValueError):
    """Bad input. The message names the place, the cause and, where it can, the fix."""


class Undecided(SymratesError):
    """Well-formed input that is outside the supported class, or that ran out of time.

    From `derive`, `derivation` holds the cases that were proved and the gaps that remain.
    """

    exit_status = 3

    def __init__(self, reason: str, derivation: Derivation | None = None) -> None:
        super().__init__(reason)
        self.derivation = derivation


class NothingToCheck(InputError):
    """The values that are set leave no claim to judge."""
