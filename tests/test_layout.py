import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_lint_refuses_a_circle_of_imports_even_inside_a_function(tmp_path):
    package = shutil.copytree(ROOT / "src/pi_dogged", tmp_path / "pi_dogged", ignore=lambda *_: ["__pycache__"])
    with (package / "infra/team/errors.py").open("a") as file:
        file.write("def late():\n    import pi_dogged.infra.team.address\n")
    command = ["lint-imports", "--no-cache", "--config", ROOT / "pyproject.toml"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1
    assert "No cycles are allowed in pi_dogged.infra.team." in done.stdout
