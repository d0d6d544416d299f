"""The parameter space: its points, its regions and their signs."""
