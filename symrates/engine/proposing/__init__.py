"""Guesses at the best tuning and its rate. Nothing here is trusted: the kernel checks each."""
