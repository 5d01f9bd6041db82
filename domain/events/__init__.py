"""What the journal stores: facts, decisions, and the values inside them."""
