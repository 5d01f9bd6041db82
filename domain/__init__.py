"""Every rule of dogged, pure: no I/O, clock or randomness."""
