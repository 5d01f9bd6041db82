"""Secrets are hidden, and everything else is left for the model to act on."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pi_dogged.domain.sanitize.masking import mask

# Keys are put together here so that no secret scanner takes this file for a leak.
RANDOM = "a1B2c3D4e5F6g7H8i9J0" * 2
PREFIXES = "sk- sk-ant-api03- sk-proj- AIza gsk_ xai- hf_ ghp_ github_pat_ glpat- xoxb- npm_ pypi-Ag sk_live_"
KEYS = [prefix + RANDOM for prefix in PREFIXES.split()] + [
    "AKIA" + "ABCD2345" * 2,
    f"eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}",
]
BEGIN, END = (f"-----{edge} RSA PRIVATE KEY-----" for edge in ("BEGIN", "END"))


@pytest.mark.parametrize("key", KEYS)
def test_a_key_is_known_by_its_shape(key):
    assert mask(f"Refused {key}. Retry in 20s") == "Refused [masked]. Retry in 20s"
    assert mask(rf'"Refused:\n{key}"') == r'"Refused:\n[masked]"'


@pytest.mark.parametrize(
    ("form", "secret"),
    [
        ("Authorization: Bearer @", "abc123.def"),
        ("Authorization: Basic @", "dXNlcjpwYXNz"),
        ("postgres://app:@@db.example/shop", "p@ss"),
        ("redis://:@@cache:6379", "swordfish"),
        ("AWS_SECRET_ACCESS_KEY=@ make deploy", f"{RANDOM[:19]}/{RANDOM[:20]}"),
        ("aws_secret_access_key = @", f"/{RANDOM[:39]}"),
        ("PGPASSWORD=@ psql", "swordfish"),
        ("host=db password=@ port=5", "swordfish"),
        ("export DEPLOY_TOKEN='@'", "letmein"),
        ('{"password": "@", "retry_after": 30}', "correct horse"),
        (r"{\"apiKey\":\"@\"}", "letmein"),
        ("x-api-key: @", RANDOM),
        ("env: API_KEY=@", "letmein"),
        ("deploy --token @ --fast", "letmein"),
        ("deploy --db-password=@", "swordfish"),
        ("https://example.test/v1?key=@&alt=sse", RANDOM),
        ("curl -u admin:@ https://example.test", "swordfish"),
    ],
)
def test_a_secret_is_known_by_its_place(form, secret):
    assert mask(form.replace("@", secret, 1)) == form.replace("@", "[masked]", 1)


def test_a_private_key_goes_whole_even_if_its_end_is_cut_off():
    assert mask(f"before\n{BEGIN}\n{RANDOM}\nAb==\n{END}\nafter") == "before\n[masked]\nafter"
    assert mask(f"{BEGIN}\n{RANDOM}\n{RANDOM}\n3 failed") == "[masked]\n3 failed"


@pytest.mark.parametrize(
    "text",
    [
        "commit 3f786850e387550fdab836ed7e6dc881de23001b",
        "key: 123e4567-e89b-12d3-a456-426614174000",
        '{"request_id":"req_011a1B2c3D4e5F6g7H8i9J0"}',
        "max_tokens=4096 MAX_TOKEN=1000000 input_tokens: 123456789",
        "token = parse(x)",
        "password = user.password",
        "connect(password=password, api_key=settings.api_key, secret=app_secret)",
        "def login(password: str, api_key: str | None = None):",
        "if token == expected_token_1:",
        "sorted(rows, key=len)",
        '{"key": "user_name", "token": "IDENTIFIER"}',
        "API_KEY=$OPENAI_API_KEY TOKEN=${TOKEN} SSH_KEY=/home/me/.ssh/id_ed25519",
        "SyntaxError: Unexpected token: '}'",
        "Missing Bearer token. Basic authentication is off. Basic TypeScript support",
        "src/task-runner/sk-learn-compatible-estimators.py:12",
        "tests/test_auth.py::test_password::test_empty FAILED",
        "test_reset_password: FAILED",
        "PASS: test_1 bypass=1",
        "the --password flag is required",
        "http://localhost:8080/@scope/name and git@example.test:me/repo.git",
        "Limit hit for api_key: 7m12.5s until reset",
        'x-ratelimit-reset-token: 6m0s "RESET_TOKEN": "2026-10-07T12:00:00Z"',
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert mask(text) == text


FRAGMENTS = [*KEYS[:3], RANDOM, BEGIN, END, "password", "API_KEY", "--token", "Bearer ", "a://u:", "abc123"]


@settings(derandomize=True, deadline=None, database=None, max_examples=400)
@given(st.lists(st.sampled_from([*FRAGMENTS, *"=: \"'\\@/.(\n"]), max_size=12).map("".join))
def test_masking_twice_is_masking_once(text):
    assert mask(mask(text)) == mask(text)


@pytest.mark.parametrize("unit", ["a", "key=", "sk-", "eyJ", "://a:", "\\", BEGIN])
def test_a_long_run_of_false_starts_does_not_hide_the_key_after_it(unit):
    assert mask(unit * (200_000 // len(unit)) + f" then {KEYS[0]}").endswith(" then [masked]")
