"""Values nested in lists, tuples and dicts."""

from collections.abc import Callable
from typing import Any


def mapped(function: Callable[[Any], Any], tree: Any) -> Any:
    """The same nest, with what the function gives for each value in turn."""
    if isinstance(tree, dict):
        return {key: mapped(function, item) for key, item in tree.items()}
    if type(tree) in (list, tuple):
        return type(tree)(mapped(function, item) for item in tree)
    if isinstance(tree, tuple) and hasattr(tree, "_fields"):
        return type(tree)(*(mapped(function, item) for item in tree))
    return function(tree)


def leaves(tree: Any) -> list[Any]:
    found: list[Any] = []
    mapped(found.append, tree)
    return found
