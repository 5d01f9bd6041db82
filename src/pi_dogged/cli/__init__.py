"""The `dogged` command."""
