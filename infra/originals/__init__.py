"""The files that a goal began with: recording them, comparing with them, and running the checks with them."""
