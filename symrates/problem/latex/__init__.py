"""Reads LaTeX as papers type it."""
