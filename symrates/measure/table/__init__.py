"""The rows of a user's experiment, from a file, a data frame or arrays."""
