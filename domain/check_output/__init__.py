"""Reading a check's output: the excerpt that names the cause."""
