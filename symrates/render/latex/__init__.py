"""Formulas and text as LaTeX, and LaTeX as PDF."""
