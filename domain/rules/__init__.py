"""The decider's rules, one module for each concern."""
