"""Keep the Pi coding agent going until the work is really done.

The public surface is the `dogged` command and its JSON. `__version__` is the only public Python
name; every submodule is private.
"""

__version__ = "0.2.0"
__all__ = ["__version__"]
