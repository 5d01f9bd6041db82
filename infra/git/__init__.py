"""Git as a program, and the user's repository: its commit, its branches and its remotes."""
