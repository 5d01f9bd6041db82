"""Making text safe to store and to show."""
