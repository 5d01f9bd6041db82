"""The root of the errors that users get to read."""


class DoggedError(Exception):
    """A failure that is no bug of ours. Its text tells the user the cause, and what to do."""
