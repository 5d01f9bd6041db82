"""What Pi's session files say: the state of a branch, or the events of an import."""
