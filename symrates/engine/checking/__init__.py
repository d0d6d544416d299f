"""The parts of `check`: a verdict on each kind of claim, and counterexamples."""
