"""From commands, seeds and Pi's messages to facts."""
