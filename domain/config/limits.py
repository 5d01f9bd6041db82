"""Limits on input, and the checks of a name, command or goal against them."""

MAX_NAME = 100
MAX_COMMAND = 16_000
MAX_GOAL = 100_000
MAX_REASON = 2000
MAX_QUESTION = 20_000
MAX_WAITING_MESSAGES = 20
MAX_ERROR_TEXT = 2**20
MAX_CHECKS = 100
MAX_GLOBS = 100
MAX_RETRIES = 10
MAX_SETTINGS_BYTES = 256 * 1024


def name_problem(name: str) -> str | None:
    return _text_problem("a check's name", name, MAX_NAME) or (
        None if name.isprintable() else "a check's name cannot hold line breaks or control characters"
    )


def command_problem(command: str) -> str | None:
    return _text_problem("a check's command", command, MAX_COMMAND) or (
        "a check's command cannot hold a NUL character" if "\0" in command else None
    )


def goal_problem(goal: str) -> str | None:
    return _text_problem("a goal", goal, MAX_GOAL)


def message_problem(text: str) -> str | None:
    return _text_problem("a message", text, MAX_GOAL)


def question_problem(text: str) -> str | None:
    return _text_problem("a question", text, MAX_QUESTION)


def _text_problem(what: str, text: str, limit: int) -> str | None:
    if len(text) > limit:
        return f"{what} can have at most {limit:,} characters, and this has {len(text):,}"
    return None if text.strip() else f"{what} cannot be empty"
