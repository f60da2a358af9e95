"""Lets the examples in docstrings run, also those of compiled modules."""

from importlib import import_module
from pkgutil import walk_packages

import pytest

import durak_rules

# Otherwise pytest loads a compiled module's .py under its name, and no binary can link to that.
for module in walk_packages(durak_rules.__path__, "durak_rules."):
    import_module(module.name)


@pytest.fixture(autouse=True)
def public_names(doctest_namespace: dict[str, object]) -> None:
    """Gives the examples the public names, because a cimported class is not a module's global."""
    doctest_namespace.update({name: getattr(durak_rules, name) for name in durak_rules.__all__})
