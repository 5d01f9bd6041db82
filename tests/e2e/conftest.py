import os
import shutil

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="module")
def browser():
    program = shutil.which(os.environ.get("CHROMIUM", "chromium"))
    assert program, "These tests need Chromium. Run them through scripts/test."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)
