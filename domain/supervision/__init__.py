"""The decisions of `dogged run`: what to ask of Pi, and when to interrupt, restart or give up."""
