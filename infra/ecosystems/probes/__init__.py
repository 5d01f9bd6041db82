"""Code that runs inside a project's own test runner. It is copied there, and never imported here."""
