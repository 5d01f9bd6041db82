"""What `scripts/bench` measures. Each speed figure is a ratio of two things timed in turn in one run."""
