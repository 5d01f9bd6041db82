"""Running shell commands, and ending every process that they leave."""
