"""The project's files: snapshots through git, and pins by content."""
