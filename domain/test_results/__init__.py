"""Reading what each test did, and comparing two runs."""
