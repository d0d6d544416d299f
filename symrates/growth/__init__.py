"""Orders of growth: monomials with exact exponents, and inequalities between them."""
