"""The folder in which a goal works instead of the user's: making it, setting it up, and committing its work."""
