"""Problems, and the readers that make them from files, text and SymPy expressions."""
