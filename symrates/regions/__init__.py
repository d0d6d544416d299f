"""The space of the parameters: its points, and the regions on which an argument holds."""
