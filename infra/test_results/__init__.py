"""Getting the result of each test out of a check, and keeping it."""
