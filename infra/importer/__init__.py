"""SessionReader Pi's session files into the journal."""
