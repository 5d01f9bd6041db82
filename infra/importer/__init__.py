"""Reading Pi's session files into the journal."""
