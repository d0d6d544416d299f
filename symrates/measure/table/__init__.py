"""A user's table, from a file, a data frame or arrays, with an account of each unusable row."""

from symrates.measure.table.rows import Skipped, Table
from symrates.measure.table.sources import array_table, read_table

__all__ = ["Skipped", "Table", "array_table", "read_table"]
