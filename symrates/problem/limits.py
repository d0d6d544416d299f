"""Limits on input, far above real use. Past them, input is refused before it costs much."""

FILE_BYTES = 100_000
FORMULA_CHARACTERS = 20_000
#: Levels of operations in one formula, once its `define` names are written out.
DEPTH = 100
#: Levels of powers, logs and exponentials, each of which may double the time SymPy takes.
TOWER = 10
#: Operations and symbols in one formula, once its `define` names are written out.
SIZE = 20_000
#: Digits of an exact number, which SymPy may test for being prime.
DIGITS = 2_000
#: A number that is the exponent of a symbol or a sum, which SymPy may multiply out.
EXPONENT = 1_000
#: Digits of a number under a root, which SymPy tries to factor.
ROOT_DIGITS = 700
#: Digits of the order of a root of a number. Past it the root is too near 1 to compare.
ORDER_DIGITS = 60
