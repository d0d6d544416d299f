"""The answer at one point of the parameter space, with the argument that proves it."""
