"""What goes into a goal's commit, whether that is fit to push, and how its message reads."""
