"""Finding a project's test, lint and type commands."""
