"""`dogged run`: a Pi kept alive and at work, with nobody watching."""
