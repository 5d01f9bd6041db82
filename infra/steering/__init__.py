"""Finding the live loops, and reaching one from another process."""
