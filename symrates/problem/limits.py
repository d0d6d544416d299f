"""Limits on input, far above real use. Past them, input is refused before it costs much."""

FILE_BYTES = 100_000
FORMULA_CHARACTERS = 20_000
#: Levels of operations in one formula, once its `define` names are written out.
DEPTH = 100
#: Operations and symbols in one formula, once its `define` names are written out.
SIZE = 20_000
#: Digits of an exact number. Python prints integers of up to 4,300 digits.
DIGITS = 4_000
#: Digits of a number under a root, which SymPy tries to factor.
ROOT_DIGITS = 700
