"""Our folders, and the user's settings files."""
