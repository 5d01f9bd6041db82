"""Checkpoints in one call each. A `store` is a goal's folder, in the `checkpoints` of a scratch home."""

from pathlib import Path

from pi_dogged.infra.config.home import Home
from pi_dogged.infra.files import restoring
from pi_dogged.infra.files.project import open_project


def opened(cwd, store):
    return open_project(cwd, Home(Path.home(), Path.home() / ".pi", store.parents[1]), store.name)


def snapshot(cwd, store, **options):
    with opened(cwd, store) as project:
        return project.checkpoint(**options).tree


def preview(cwd, store, *arguments):
    with opened(cwd, store) as project:
        return restoring.preview(project, *arguments)


def restore(cwd, store, tree):
    with opened(cwd, store) as project:
        return restoring.restore(project, tree)
