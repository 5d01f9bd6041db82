"""The state that the rules read, and the fold that builds it from events."""
