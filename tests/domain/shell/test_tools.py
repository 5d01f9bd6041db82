import pytest

from pi_dogged.domain.shell.tools import ends_with_tests, runs_tests

TESTS = """
pytest -q; .venv/bin/pytest; python3.12 -W error -m pytest tests; python -m unittest discover; CI=1 pytest -x
uv run --with pytest-cov pytest; uv run python -m pytest; poetry run pytest; coverage run -m pytest; tox -e py
timeout 60 env A=b pytest; python manage.py test; python tests/test_a.py; npm test; npm t; npm run test:unit
npm --prefix web test; pnpm -r test; yarn jest; pnpm exec vitest run; bun test; npx --yes jest@29; npx mocha
node --test; npx tsx --test; node test.js; go test ./...; cargo +nightly test; cargo nextest run; make -j4 test
make check; just test-unit; ./mvnw -q verify; ./gradlew :app:test; scripts/test; bash run_tests.sh
vendor/bin/pest; ginkgo -r; behave; npx cypress run; cargo llvm-cov; dotnet test; docker compose exec app pytest
bundle exec rake spec; composer test; timeout 60 scripts/test; ctest --test-dir build; php artisan test
bash -c 'cd a && pytest'; cd web && npm test; pytest 2>&1 | tail; ruff check && pytest
"""
OTHERS = """
test -f x; /usr/bin/test -f x; env test -f x; grep pytest f; echo npm test; cat tests/test_a.py; ruff check tests
uv run mypy tests; python -m mypy tests; pip install pytest; uv add pytest; npm install jest; npm run lint
make -C tests lint; cargo check; cargo build --tests; go vet ./test; pytest --version; npx eslint test; make
python check.py; sh -c 'test -f x'; uv run --with pytest ruff check; echo 'open
"""


def listed(text):
    return [command.strip() for line in text.strip().splitlines() for command in line.split(";")]


def test_runners_and_test_tasks_are_told_from_other_commands():
    assert [command for command in listed(TESTS) if not (runs_tests(command) and ends_with_tests(command))] == []
    assert [c for c in listed(OTHERS) if runs_tests(c) or ends_with_tests(c)] == []


@pytest.mark.parametrize(
    "command", ["pytest && ruff check", "pytest; true", "pytest a && pytest b", "sh -c 'tox && x'"]
)
def test_a_step_after_the_tests_is_noticed(command):
    assert runs_tests(command)
    assert not ends_with_tests(command)
