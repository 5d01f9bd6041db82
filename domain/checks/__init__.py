"""Finding a project's checks, and reading the results of one, with all that the ecosystems know."""
