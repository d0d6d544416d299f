"""Pictures of derivations, fits and simulations."""
