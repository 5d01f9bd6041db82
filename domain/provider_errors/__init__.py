"""Reading a provider's error: its kind, and the wait that it states."""
