"""Limits on input, far above real use. Past them, input is refused before it costs much."""

FILE_BYTES = 100_000
FORMULA_CHARACTERS = 20_000
#: In all the formulas and names of one problem.
PROBLEM_CHARACTERS = 30_000
#: Levels of operations in one formula, once its `define` names are written out.
DEPTH = 100
#: Levels of powers and functions, each of which may double the time SymPy takes.
TOWER = 10
#: The same in a number, where each level multiplies the time that SymPy takes to find its sign.
NUMBER_TOWER = 5
#: Operations and symbols in one formula, once its `define` names are written out.
SIZE = 20_000
#: Operations and symbols in all the different calls of defined functions, written out.
CALL_SIZE = 20_000
#: Digits of an exact number, which SymPy may test for being prime.
DIGITS = 2_000
#: A number that is the exponent of a symbol or a sum, which SymPy may multiply out.
EXPONENT = 1_000
#: Digits of a number under a root, which SymPy tries to factor.
ROOT_DIGITS = 700
#: Digits of all the different numbers under roots in one problem.
ALL_ROOT_DIGITS = 5_000
#: Digits of the order of a root of a number. Past it the root is too near 1 to compare.
ORDER_DIGITS = 60
