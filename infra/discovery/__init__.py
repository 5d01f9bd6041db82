"""Looking at a project for its checks, and trying them."""
