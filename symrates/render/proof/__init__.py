"""A certificate as an argument that a reader can follow by hand."""
