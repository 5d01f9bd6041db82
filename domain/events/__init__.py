"""The journal's vocabulary."""
