from pi_dogged.domain.commits.not_work import by_products


def test_only_what_the_model_made_or_changed_is_its_work():
    start = {"gen/a.py": "1", "gen/b.py": "1", "env/pyvenv.cfg": "1", ".env": "1"}
    new = {
        "gen/b.py": "2",
        "gen/c.py": "1",
        "env/lib/added.py": "1",
        ".env": "2",
        "src/__pycache__/x.pyc": "1",
        ".env.example": "1",
    }
    end = start | new
    assert end.keys() - by_products(end, start, end, [".env"], ["gen/", "env/"]) == {
        "gen/b.py",
        "gen/c.py",
        ".env.example",
    }
