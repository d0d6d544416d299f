"""From a problem to its cases, each with a certificate."""
