"""Where pull requests go: the git remote, and GitHub through the user's own `gh`."""
