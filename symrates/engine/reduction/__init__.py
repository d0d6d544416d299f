"""From formulas to linear inequalities between logs."""
