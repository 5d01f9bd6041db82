"""What the tests share: a scratch world with a real Pi in it, and ways to drive that."""
