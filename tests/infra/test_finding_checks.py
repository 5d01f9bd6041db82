from pi_dogged.infra.discovery import find_checks


def test_a_fresh_checkout_gets_the_checks_and_the_setup_of_the_users_virtualenv(tmp_path):
    for name in ("fresh/pytest.ini", "own/ruff.toml", "own/.venv/bin/python", "own/.venv/bin/pytest"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    found = find_checks(tmp_path / "fresh", installed_in=tmp_path / "own")

    assert [each.command for each in found.candidates] == [".venv/bin/python -m pytest"]
    assert found.setup.endswith("-m venv .venv && .venv/bin/python -m pip install pytest")
