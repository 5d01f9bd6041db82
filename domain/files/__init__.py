"""Rules about a project's files."""
