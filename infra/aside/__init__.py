"""Checking another tree in a copy of ours, so that the user's folder is never written to."""
