"""Running batches: on this machine, or on a team's workers."""
