"""The arguments and results of transformed functions: arrays in containers and dataclasses."""

import collections
import copy
import dataclasses
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from kiln._core import Array

Builder = Callable[[dict[Any, Any]], Any]


def fields_of(instance: Any) -> dict[str, Any]:
    names = (field.name for field in dataclasses.fields(instance))
    return {name: getattr(instance, name) for name in names if hasattr(instance, name)}


def _is_dataclass(value: Any) -> bool:
    return dataclasses.is_dataclass(type(value))


def _with_fields(instance: Any, fields: dict[str, Any]) -> Any:
    """The constructor is not called, since it may check or convert what it is given."""
    twin = copy.copy(instance)
    for name, value in fields.items():
        object.__setattr__(twin, name, value)
    return twin


def _items_of(value: Any) -> dict[Any, Any] | None:
    """None unless it is a container."""
    if isinstance(value, dict):
        return value
    if isinstance(value, list | tuple):
        return dict(enumerate(value))
    return fields_of(value) if _is_dataclass(value) else None


def _builder_of(container: Any) -> Builder:
    """It keeps none of the items alive."""
    kind = type(container)
    if isinstance(container, collections.defaultdict):
        factory = container.default_factory
        return lambda items: collections.defaultdict(factory, items)
    if isinstance(container, dict):
        return collections.OrderedDict if kind is collections.OrderedDict else dict
    if isinstance(container, list):
        return lambda items: list(items.values())
    if isinstance(container, tuple):
        make = getattr(kind, "_make", tuple)
        return lambda items: make(items.values())
    blank = _with_fields(container, dict.fromkeys(fields_of(container)))
    return lambda items: _with_fields(blank, items)


def _is_leaf(value: Any, is_in_dataclass: bool) -> bool:
    """A dataclass often has settings beside its arrays, such as a number of heads."""
    if is_in_dataclass:
        return isinstance(value, Array | np.ndarray | np.inexact | float | complex)
    return value is not None and not isinstance(value, str)


class Nesting:
    """How some leaves were nested, and whatever else was in the nest."""

    __slots__ = ("_build", "_parts", "_setting", "count")

    def __init__(self, nest: Any, leaves: list[Any], is_in_dataclass: bool = False) -> None:
        """Appends the nest's leaves to `leaves`."""
        first = len(leaves)
        self._parts: dict[Any, Nesting] | None = None
        self._setting = None
        if type(nest) is Array:
            leaves.append(nest)
        elif (items := _items_of(nest)) is not None:
            inside = is_in_dataclass or _is_dataclass(nest)
            self._parts = {key: Nesting(item, leaves, inside) for key, item in items.items()}
            self._build = _builder_of(nest)
        elif _is_leaf(nest, is_in_dataclass):
            leaves.append(nest)
        else:
            self._setting = nest
        self.count: int = len(leaves) - first

    def filled(self, leaves: Iterable[Any]) -> Any:
        """A nest like the first, which takes as many leaves as it needs."""
        return self._filled(iter(leaves))

    def _filled(self, leaves: Iterator[Any]) -> Any:
        if self._parts is None:
            return next(leaves) if self.count else self._setting
        return self._build({key: part._filled(leaves) for key, part in self._parts.items()})

    def matched(self, other: Any, name: str, spreads: Callable[[Any], bool]) -> list[Any]:
        """For each leaf, what stands in its place in `other`. A value for which `spreads` holds may
        stand for a whole container.
        """
        if self.count == 0 or self._parts is None or spreads(other):
            return [other] * self.count
        items = _items_of(other)
        if items is None or items.keys() != self._parts.keys():
            found = f"a {type(other).__name__}" if items is None else f"the items {list(items)}"
            raise ValueError(f"{name} has {found}, but needs the items {list(self._parts)}")
        return [
            leaf
            for key, part in self._parts.items()
            for leaf in part.matched(items[key], f"{name}[{key!r}]", spreads)
        ]


def flattened(nest: Any) -> tuple[list[Any], Nesting]:
    leaves: list[Any] = []
    return leaves, Nesting(nest, leaves)
