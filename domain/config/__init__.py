"""The settings, and the limits on input."""
