"""A project's files: one walker, one cache of their states, one store of their contents, and what rests on those."""
