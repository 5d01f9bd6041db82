"""Scratch folders and repositories, under a scratch home."""

import os
import stat
import subprocess

import pytest


class Project:
    """A scratch folder, and the short words that tests use on it."""

    def __init__(self, path):
        self.path = path
        path.mkdir(parents=True, exist_ok=True)

    def __truediv__(self, name):
        return self.path / name

    def folder(self, name):
        return Project(self.path / name)

    def write(self, files):
        for name, content in files.items():
            (self / name).parent.mkdir(parents=True, exist_ok=True)
            (self / name).write_bytes(content.encode())
        return self

    def edit_keeping_size_and_mtime(self, name):
        before = (self / name).stat()
        (self / name).write_text("#" * before.st_size)
        os.utime(self / name, ns=(before.st_atime_ns, before.st_mtime_ns))

    def git(self, *arguments, check=True):
        done = subprocess.run(["git", *arguments], cwd=self.path, capture_output=True, check=check)
        return os.fsdecode(done.stdout).strip()

    def init(self, *options):
        self.git("init", "-b", "main", *options)
        return self

    def commit(self, files):
        self.write(files).git("add", "--force", "--", *(f"./{name}" for name in files))
        self.git("commit", "-m", "commit")
        return self

    def files(self):
        """Every file's text, and every symlink's target, outside .git."""
        return {
            str(path.relative_to(self.path)): (
                f"-> {path.readlink()}" if path.is_symlink() else path.read_bytes().decode()
            )
            for path in self.path.rglob("*")
            if ".git" not in path.parts and not stat.S_ISDIR(path.lstat().st_mode)
        }

    def git_files(self):
        return {path: path.read_bytes() for path in (self / ".git").rglob("*") if path.is_file()}


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("GIT_") or name == "XDG_CONFIG_HOME"]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    settings = "[user]\nname = Test\nemail = test@example.com\n[protocol]\nallow = always\n"
    return Project(tmp_path / "home").write({".gitconfig": settings + "[maintenance]\nauto = false\n"})


@pytest.fixture
def scratch(tmp_path):
    return Project(tmp_path)


@pytest.fixture
def project(scratch):
    return scratch.folder("project")


@pytest.fixture
def repo(project):
    return project.init()
