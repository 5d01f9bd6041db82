"""The second decider: a list's goals, their attempts and merges, and the limits on them all."""
