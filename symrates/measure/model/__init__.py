"""`fit --model`: the constants and exponents of a formula, from a table.

columns    the formulas that add columns and select rows
arrays     a formula's values and derivatives over many rows at once
law        the loss, as a function of the constants
starts     where the search begins
descent    many fits at once, for the starts and the bootstrap
search     the best fit
bootstrap  intervals
run        the steps in order
"""
