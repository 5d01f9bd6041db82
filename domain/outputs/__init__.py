"""What follows from a state: effects in Pi, replies to Pi, jobs, and the view."""
