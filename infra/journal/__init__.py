"""The journal on eventsourcing's recorders, and the projections stored beside it."""
