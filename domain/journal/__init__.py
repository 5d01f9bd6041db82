"""Rules about the journal itself: its hash chains, and what is shared with a team."""
