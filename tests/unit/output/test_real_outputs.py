"""The stored outputs of real tools. `scripts/excerpts/generate.py` makes them."""

import importlib
import re
from pathlib import Path

import pytest

SCRIPTS = Path(__file__).parents[3] / "scripts/excerpts"


@pytest.fixture
def scorer(monkeypatch):
    monkeypatch.syspath_prepend(SCRIPTS)
    return importlib.import_module("score")


def test_the_cause_is_in_at_least_95_percent_of_excerpts(scorer):
    score = scorer.scores()["all"]

    assert score.cases == 81
    assert score.excerpt_hits >= 0.95 * score.cases


def test_stored_outputs_name_no_real_machine_paths(scorer):
    for case in scorer.load_cases():
        assert not re.search(r"/root\b|/work/|/tmp/(?!ccAAAAAA)", case.output), (case.tool, case.name)
