"""Gradients by reverse mode."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from kiln import _core
from kiln._core import Array
from kiln._exchange import asarray
from kiln._trees import mapped
from kiln._types import kind_of

__all__ = ["grad", "value_and_grad"]


def _watched(recording: _core.Recording, value: Any) -> Array:
    x = asarray(value)
    if kind_of(x.dtype) not in "fc":
        raise TypeError(f"an argument is {x.dtype}, but only floats have gradients")
    return recording.watch(x)


def _one_number(value: Any) -> Array:
    if not isinstance(value, Array | float):
        raise TypeError(f"the function gave a {type(value).__name__}, but must give an array")
    x = asarray(value)
    if kind_of(x.dtype) != "f" or x.size != 1:
        raise TypeError(
            f"the function gave {x.dtype} of shape {x.shape}, but must give one real float"
        )
    return x


def value_and_grad(
    function: Callable[..., Any], argnums: int | Sequence[int] = 0, *, has_aux: bool = False
) -> Callable[..., tuple[Any, Any]]:
    """Makes a function that gives the value, and its gradient for the arguments at `argnums`.

    Such an argument is an array, or lists, tuples and dicts of them, and its gradient is nested
    alike. With `has_aux`, the function gives a pair, of which only the first is differentiated.
    """
    numbers = list(argnums) if isinstance(argnums, Sequence) else [argnums]

    @functools.wraps(function)
    def differentiated(*args: Any, **kwargs: Any) -> tuple[Any, Any]:
        places = {number % len(args) for number in numbers if -len(args) <= number < len(args)}
        if len(places) != len(numbers):
            raise ValueError(
                f"argnums is {argnums}, but the call has {len(args)} positional arguments"
            )
        given = list(args)
        recording = _core.Recording()
        try:
            for number in numbers:
                given[number] = mapped(lambda x: _watched(recording, x), args[number])
            # The function may change the lists that it is given.
            nests = tuple(mapped(lambda _: None, args[number]) for number in numbers)
            result = function(*given, **kwargs)
            if has_aux and not (isinstance(result, tuple) and len(result) == 2):
                raise TypeError("has_aux is True, so the function must give a pair")
            flat = iter(recording.gradients(_one_number(result[0] if has_aux else result)))
        finally:
            recording.close()
        gradients = mapped(lambda _: next(flat), nests)
        return result, gradients if isinstance(argnums, Sequence) else gradients[0]

    return differentiated


def grad(
    function: Callable[..., Any], argnums: int | Sequence[int] = 0, *, has_aux: bool = False
) -> Callable[..., Any]:
    """As value_and_grad, without the value. With `has_aux` it gives the gradient and the rest."""
    both = value_and_grad(function, argnums, has_aux=has_aux)

    @functools.wraps(function)
    def gradient(*args: Any, **kwargs: Any) -> Any:
        result, gradients = both(*args, **kwargs)
        return (gradients, result[1]) if has_aux else gradients

    return gradient
