"""The addresses of git remotes."""

import re


def without_credentials(url: str) -> str:
    return re.sub(r"(https?://)[^/@\s]*@", r"\1", url)


def repository_name(url: str) -> str:
    """Safe as a folder's name."""
    return re.sub(r"[^\w-]+", "-", remote_key(url).rpartition("/")[2])[:50].strip("-") or "remote"


def remote_key(url: str) -> str:
    """The same for the usual spellings of one remote."""
    address = re.sub(r"^\w+://([^/@]*@)?|^[^/@]*@", "", url).replace(":", "/", 1)
    return re.sub(r"/+", "/", address).rstrip("/").removesuffix(".git").rstrip("/")
