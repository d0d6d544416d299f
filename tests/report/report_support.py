from functools import cache
from pathlib import Path

import symrates
from symrates.engine.explain import proof_of

CORPUS = Path(__file__).parents[1] / "corpus"


@cache
def derived(source):
    try:
        derivation = symrates.derive(source)
    except symrates.Undecided as error:
        derivation = error.derivation
    return derivation, proof_of(derivation)
