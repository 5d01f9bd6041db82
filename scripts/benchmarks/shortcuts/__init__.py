"""Shortcuts and honest changes, each through `dogged run` on a small project with a real test runner."""
