"""Goals that work aside: their git worktrees, their commits and their branches."""
