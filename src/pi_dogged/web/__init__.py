"""`dogged serve`: the live page."""
