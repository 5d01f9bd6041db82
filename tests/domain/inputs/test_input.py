"""Commands, settings and seeds, as users write them."""

import pytest

from pi_dogged.domain.config.settings import Given, Settings, from_environment, overlay
from pi_dogged.domain.events.branch import Check
from pi_dogged.domain.events.facts import CommandReceived
from pi_dogged.domain.inputs import command_parser
from pi_dogged.domain.inputs.seed import read_seed
from pi_dogged.domain.text.units import duration


@pytest.mark.parametrize(
    ("command", "arguments", "expected"),
    [
        ("gauntlet", "add t  a  'b  c' | d", CommandReceived("gauntlet add", name="t", text="a  'b  c' | d")),
        ("gauntlet", "rm unit tests", CommandReceived("gauntlet rm", name="unit tests")),
        ("goal", "", CommandReceived("goal status")),
        ("goal", " STOP ", CommandReceived("goal stop")),
        ("goal", "stop the leak", CommandReceived("goal start", text="stop the leak")),
        ("goal", "restore 2", CommandReceived("goal restore", text="2")),
        ("goal", "restore the old\nlayout", CommandReceived("goal start", text="restore the old\nlayout")),
        ("watchdog", "Off", CommandReceived("watchdog off")),
    ],
)
def test_commands_are_read_and_their_text_is_left_alone(command, arguments, expected):
    assert command_parser.typed(command, arguments) == expected


@pytest.mark.parametrize(
    ("command", "arguments", "cause"),
    [
        ("watchdog", "maybe", "Usage: /watchdog"),
        ("gauntlet", "add name", "Usage: /gauntlet"),
        ("gauntlet", "add t a\0b", "NUL"),
        ("gauntlet", "add \x1b[2J true", "control characters"),
        ("gauntlet", "add t " + "x" * 16_001, "at most 16,000"),
        ("gauntlet", "protect /etc", "is absolute"),
        ("goal", "x" * 10_000_000, "at most 100,000"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_command_is_refused_with_its_cause_and_without_its_bulk(command, arguments, cause):
    refused = command_parser.typed(command, arguments)
    assert (refused.verb, cause in refused.text, len(refused.text) < 300) == ("invalid", True, True)


def test_the_environment_beats_the_file():
    environment = {
        "PI_GAUNTLET_MAX_ITERATIONS": " 4 ",
        "PI_GAUNTLET_MAX_TOKENS": "none",
        "PI_GAUNTLET_PARALLEL": "Yes",
        "PI_WATCHDOG_ENABLED": "0",
        "PI_WATCHDOG_FALLBACK_MODELS": "a/b, c/d/e,",
    }
    file = [Given("file", "maxIterations", 2), Given("file", "maxTokens", 9), Given("file", "checkTimeoutMs", 6e4)]
    assert overlay(Settings(), file + from_environment(environment)) == (
        Settings(4, 60_000, parallel=True, enabled=False, fallback_models=("a/b", "c/d/e")),
        [],
    )


@pytest.mark.parametrize(
    ("key", "value", "problem"),
    [
        ("maxIterations", 0, "maxIterations must be a whole number of at least 1, not 0"),
        ("maxIterations", True, "maxIterations must be a whole number of at least 1, not true"),
        ("maxIterations", "5", 'maxIterations must be a whole number of at least 1, not "5"'),
        ("maxCostUsd", -0.5, "maxCostUsd must be a number above 0, not -0.5"),
        ("fallbackModels", ["gpt"], 'fallbackModels must be a list of "provider/model" names, not ["gpt"]'),
        ("max_tokens", 1, 'unknown key "max_tokens"; did you mean "maxTokens"?'),
    ],
)
def test_a_bad_setting_is_named_with_its_source_and_changes_nothing(key, value, problem):
    assert overlay(Settings(), [Given("file", key, value)]) == (Settings(), [f"file: {problem}"])


def test_a_seed_takes_both_forms_of_check():
    checks = {"a": "one", "b": {"command": "two", "timeoutMs": 5, "retries": 1, "inputs": ["*.ts"], "retrys": 1}}
    seed = read_seed("file", {"checks": checks, "protect": ["tests/**"]}, vouched=True)
    assert (seed.checks, seed.protect) == ((Check("a", "one"), Check("b", "two", 5, 1, ("*.ts",))), ("tests/**",))
    assert (seed.problems, seed.broken) == (('file: checks.b: unknown key "retrys"; did you mean "retries"?',), False)


@pytest.mark.parametrize(
    ("values", "key"),
    [
        ({"checks": ["npm test"]}, "checks must be an object"),
        ({"checks": {"a": " "}}, "checks.a: a check's command cannot be empty"),
        ({"checks": {"a": {"cmd": "x"}}}, "checks.a.command must be a shell command"),
        ({"checks": {"a": {"command": "x", "timeoutMs": "1m"}}}, "checks.a.timeoutMs must be a whole number"),
        ({"protect": "tests"}, "protect must be a list"),
        ({"protect": ["../x"]}, 'protect: the glob "../x" leaves the project'),
    ],
)
def test_a_broken_seed_names_the_key(values, key):
    seed = read_seed("file", values, vouched=True)
    assert (seed.broken, seed.problems[0].startswith(f"file: {key}")) == (True, True)


@pytest.mark.parametrize(
    ("seconds", "text"),
    [(0, "0s"), (0.644, "644ms"), (0.9999, "1s"), (4.25, "4.2s"), (59.6, "1m"), (185, "3m 5s"), (187_200, "2d 4h")],
)
def test_durations_have_two_units_at_most(seconds, text):
    assert duration(seconds) == text


@pytest.mark.parametrize("word", ["diff", "help", "Help?", "--help", "run", "add", "log", "audit", "explain-error"])
def test_a_lone_command_word_starts_no_goal(word):
    assert command_parser.typed("goal", word).verb == ("goal diff" if word == "diff" else "invalid")
    assert command_parser.validated("goal start", "runner", text=word).verb == "invalid"
    assert command_parser.typed("goal", f"{word} the parser").verb == "goal start"
