"""What the user does with a goal that has ended: answer it, drop it, or open its pull request."""
