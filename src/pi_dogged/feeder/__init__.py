"""The process beside each Pi: facts in, journal, effects out."""
