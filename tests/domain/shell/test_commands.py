import pytest

from pi_dogged.domain.shell.commands import is_variable


@pytest.mark.parametrize(
    "flag",
    [
        "CI=true npm test",
        'CI="true" npm test',
        "CI=1 FOO=bar pytest",
        "DEBUG=False ./check",
        "NODE_ENV=test npx jest -x",
        "NODE_ENV=test jest",
        "RUST_BACKTRACE=1 cargo test && echo ok",
    ],
)
def test_a_variable_in_front_of_a_command_is_no_name(flag):
    assert is_variable(*flag.split("=", 1))


@pytest.mark.parametrize(
    "flag",
    [
        "E2E=npx playwright test",
        "OK=true",
        "OK=true && make",
        "OK=true > /dev/null",
        "OK=false 2>&1",
        "OK=test -f out",
        "OK=test ! -e out",
        'OK=test "$(cat n)" = 3',
        "OK=test a != b",
        "ci=true npm test",
        "OK='",
    ],
)
def test_other_checks_keep_their_names(flag):
    assert not is_variable(*flag.split("=", 1))
