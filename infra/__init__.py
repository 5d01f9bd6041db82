"""Adapters: the journal, processes, the work tree, settings and Pi's files."""
