"""The kernel: all that must be right for an answer to be right. docs/engine.md has a glossary.

It reads the Problem itself. The engine proposes a rate, a tuning and the outline of a proof, and
none of that is trusted.

A statement such as `B <= C*R` fails only along some sequence of values of the scale and the kept
and tuned symbols. Every rule here is a fact about such a sequence, after passing to a subsequence
on which each sign is fixed and each ratio of monomials has a limit. The statement is proved when
those facts contradict each other.

    theorem.py     what a case asserts, as statements about the problem's formulas
    branch.py      a statement in one sub-case: its facts, and the check of its proof
    algebra.py     a formula as an exact term
    facts.py       the signs that the conditions fix, and the rows that they give
    literal.py     contradictions between exact inequalities
    orders.py      a term up to constant factors: one rule for each operator
    comparable.py  operators that are known only up to constant factors
    farkas.py      the check of a refutation
"""
