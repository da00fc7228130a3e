"""Transforms of functions: derivatives, batching and checkpoints. They compose in any order.

Arguments and results may be nests: arrays in lists, tuples, dicts and dataclasses.
"""

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

from kiln import _core
from kiln._arguments import device_of
from kiln._core import Array
from kiln._exchange import asarray
from kiln._manipulation import moveaxis
from kiln._nests import Nesting, flattened
from kiln._types import kind_of

__all__ = [
    "checkpoint", "custom_vjp", "grad", "hessian", "jacobian", "jvp", "value_and_grad", "vjp",
    "vmap",
]  # fmt: skip

Function = Callable[..., Any]
Argnums = int | Sequence[int]


def _arrays(leaves: list[Any], device: Any = None) -> list[Array]:
    """What is not yet an array joins those that are."""
    if device is None and any(type(x) is not Array for x in leaves):
        device = device_of(*leaves)
    return [x if type(x) is Array else asarray(x, device=device) for x in leaves]


def _floats(nest: Any) -> tuple[list[Array], Nesting]:
    leaves, nesting = flattened(nest)
    arrays = _arrays(leaves)
    for x in arrays:
        if kind_of(x.dtype) not in "fc":
            raise TypeError(f"an argument is {x.dtype}, but only floats have gradients")
    return arrays, nesting


def _like(models: list[Array], nesting: Nesting, nest: Any, name: str) -> list[Array]:
    """Tangents or cotangents, in the types of the arrays that they belong to. None is 0."""
    arrays = []
    for model, leaf in zip(models, nesting.matched(nest, name, lambda x: x is None), strict=True):
        if leaf is None or kind_of(model.dtype) not in "fc":
            arrays.append(_core.constant(model.shape, 0, model.dtype, model.device))
            continue
        x = asarray(leaf, device=model.device)
        if x.shape != model.shape or (x.dtype.kind == "c" and model.dtype.kind != "c"):
            raise ValueError(
                f"{name} has {x.dtype} of shape {x.shape} for {model.dtype} of shape {model.shape}"
            )
        arrays.append(_core.cast(x, model.dtype))
    return arrays


class _Call:
    """A function of one nest as one of a list of arrays, which notes how its result is nested."""

    def __init__(self, function: Function, arguments: Nesting, has_aux: bool = False) -> None:
        self._function, self._arguments, self._has_aux = function, arguments, has_aux

    def __call__(self, arrays: list[Any]) -> list[Array]:
        result = self._function(self._arguments.filled(arrays))
        if self._has_aux:
            if not (isinstance(result, tuple) and len(result) == 2):
                raise TypeError("has_aux is True, so the function must give a pair")
            result, self.aux = result
        leaves, self.results = flattened(result)
        return _arrays(leaves, device_of(*arrays))


def _of_chosen(
    function: Function, argnums: Argnums, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> tuple[Function, Any]:
    """The function of the arguments at `argnums` alone, and those as one nest."""
    is_many = isinstance(argnums, Sequence)
    numbers = list(argnums) if isinstance(argnums, Sequence) else [argnums]
    places = {number % len(args) for number in numbers if -len(args) <= number < len(args)}
    if len(places) != len(numbers):
        raise ValueError(f"argnums is {argnums}, but the call has {len(args)} positional arguments")

    def partial(chosen: Any) -> Any:
        given = list(args)
        for number, value in zip(numbers, chosen if is_many else [chosen], strict=True):
            given[number] = value
        return function(*given, **kwargs)

    return partial, tuple(args[number] for number in numbers) if is_many else args[numbers[0]]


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
    function: Function, argnums: Argnums = 0, *, has_aux: bool = False
) -> Callable[..., tuple[Any, Any]]:
    """Makes a function that gives a pair: what `function` gives, and its gradient.

    Args:
        function: It gives one real float.
        argnums: The position of the argument to differentiate by, which is a nest of floats. The
            gradient is nested alike. Several positions give a tuple of gradients.
        has_aux: Whether `function` gives a pair, of which only the first is differentiated.

    Example:
        >>> def loss(model, x):
        ...     return kiln.sum((model["w"] * x - 1) ** 2)
        >>> value, slopes = kiln.value_and_grad(loss)({"w": 2.0}, kiln.array([1.0, 2.0]))
        >>> print(value, slopes["w"])
        10.0 14.0
    """

    @functools.wraps(function)
    def differentiated(*args: Any, **kwargs: Any) -> tuple[Any, Any]:
        partial, chosen = _of_chosen(function, argnums, args, kwargs)
        arrays, nesting = _floats(chosen)
        result: Any = None

        def objective(watched: list[Array]) -> list[Array]:
            nonlocal result
            result = partial(nesting.filled(watched))
            if has_aux and not (isinstance(result, tuple) and len(result) == 2):
                raise TypeError("has_aux is True, so the function must give a pair")
            return [_one_number(result[0] if has_aux else result)]

        gradients = nesting.filled(_core.gradients(objective, arrays))
        return result, gradients

    return differentiated


def grad(function: Function, argnums: Argnums = 0, *, has_aux: bool = False) -> Function:
    """Makes a function that gives the gradient of `function`, by reverse mode.

    Args:
        function: It gives one real float.
        argnums: The position of the argument to differentiate by, which is a nest of floats. The
            gradient is nested alike. Several positions give a tuple of gradients.
        has_aux: Whether `function` gives a pair, of which only the first is differentiated. The
            result is then the gradient and the second.

    Example:
        >>> print(kiln.grad(lambda x: kiln.sum(x**3))(kiln.array([1.0, 2.0])))
        [ 3. 12.]
    """
    both = value_and_grad(function, argnums, has_aux=has_aux)

    @functools.wraps(function)
    def gradient(*args: Any, **kwargs: Any) -> Any:
        result, gradients = both(*args, **kwargs)
        return (gradients, result[1]) if has_aux else gradients

    return gradient


def vjp(function: Function, *primals: Any, has_aux: bool = False) -> tuple[Any, ...]:
    """Calls a function, and also gives its pullback: the product of a vector and its Jacobian.

    Args:
        function: It gives a nest of arrays.
        *primals: Its arguments, which are nests of floats.
        has_aux: Whether `function` gives a pair, of which only the first is differentiated.

    Returns:
        The result, the pullback and, with `has_aux`, the second of the pair. The pullback takes a
        cotangent that is nested like the result. It gives a tuple with a gradient for each primal:
        that of the sum of the result times the cotangent.

    Example:
        >>> squares, pullback = kiln.vjp(kiln.square, kiln.array([1.0, 2.0]))
        >>> print(squares, *pullback(kiln.array([10.0, 1.0])))
        [1. 4.] [20.  4.]
    """
    arrays, nesting = _floats(primals)
    call = _Call(lambda given: function(*given), nesting, has_aux)
    results, pull_back = _core.vjp(call, arrays)
    models, result_nesting = _blanks(results), call.results

    def pullback(cotangent: Any) -> tuple[Any, ...]:
        return tuple(
            nesting.filled(pull_back(_like(models, result_nesting, cotangent, "cotangent")))
        )

    return result_nesting.filled(results), pullback, *([call.aux] if has_aux else [])


def _blanks(arrays: list[Array]) -> list[Array]:
    """They have the same types and shapes, and no memory."""
    return [_core.constant(x.shape, 0, x.dtype, x.device) for x in arrays]


def jvp(
    function: Function, primals: Sequence[Any], tangents: Sequence[Any], *, has_aux: bool = False
) -> tuple[Any, ...]:
    """Calls a function, and finds how fast its result changes along one direction.

    Args:
        function: It gives a nest of arrays.
        primals: A tuple or list of its arguments, which are nests of floats.
        tangents: The direction in which they move, nested and shaped like them. None is 0.
        has_aux: Whether `function` gives a pair, of which only the first is differentiated.

    Returns:
        The result, its rate of change and, with `has_aux`, the second of the pair.

    Example:
        >>> print(*kiln.jvp(lambda x, y: x * y, (3.0, 5.0), (1.0, 0.0)))
        15.0 5.0
    """
    for name, given in (("primals", primals), ("tangents", tangents)):
        if not isinstance(given, tuple | list):
            raise TypeError(f"{name} is a {type(given).__name__}, but must be a tuple or a list")
    arrays, nesting = _floats(tuple(primals))
    call = _Call(lambda given: function(*given), nesting, has_aux)
    both = _core.jvp(call, arrays, _like(arrays, nesting, tangents, "tangents"))
    return *map(call.results.filled, both), *([call.aux] if has_aux else [])


def jacobian(function: Function, argnums: Argnums = 0, *, has_aux: bool = False) -> Function:
    """Makes a function that gives the derivative of every result by every chosen argument.

    The derivatives are nested like the result and, within that, like the arguments. Each array has
    the axes of its result and then those of its argument.

    Args:
        function: It gives a nest of arrays.
        argnums: The position of the argument to differentiate by, or several positions.
        has_aux: Whether `function` gives a pair, of which only the first is differentiated. The
            result is then the derivatives and the second.

    Example:
        >>> print(kiln.jacobian(lambda x: x * x[0])(kiln.array([2.0, 3.0])))
        [[4. 0.]
         [3. 2.]]
    """

    @functools.wraps(function)
    def derivatives(*args: Any, **kwargs: Any) -> Any:
        partial, chosen = _of_chosen(function, argnums, args, kwargs)
        arrays, nesting = _floats(chosen)
        call = _Call(partial, nesting, has_aux)
        blocks = iter(_core.jacobian(call, arrays))
        nest = call.results.filled(nesting.filled(blocks) for _ in range(call.results.count))
        return (nest, call.aux) if has_aux else nest

    return derivatives


def hessian(function: Function, argnums: Argnums = 0, *, has_aux: bool = False) -> Function:
    """Makes a function that gives the second derivatives: the Jacobian of the Jacobian.

    Args:
        function: If it gives one number for one vector, they are a square matrix.
        argnums: The position of the argument to differentiate by, or several positions.
        has_aux: As for `jacobian`.

    Example:
        >>> print(kiln.hessian(lambda x: x[0] ** 2 * x[1])(kiln.array([2.0, 3.0])))
        [[6. 4.]
         [4. 0.]]
    """
    return jacobian(jacobian(function, argnums, has_aux=has_aux), argnums, has_aux=has_aux)


def _is_axis(value: Any) -> bool:
    return value is None or hasattr(value, "__index__")


def _checked_axis(axis: Any, rank: int, name: str) -> int:
    if axis is None or not _is_axis(axis):
        raise TypeError(f"{name} has {axis!r} for an array, where it needs an int")
    if not -rank <= axis < rank:
        raise ValueError(f"{name} has {axis} for an array of {rank} axes")
    return operator.index(axis)


def vmap(function: Function, in_axes: Any = 0, out_axes: Any = 0) -> Function:
    """Makes a function of one example take a batch of them, with the launches of one.

    Args:
        function: It takes and gives nests of arrays.
        in_axes: The axis along which the examples lie, or a tuple with one for each positional
            argument. An entry may be nested like its argument. None marks what the examples share,
            as they do keyword arguments and Python's numbers.
        out_axes: The same for the results, without None.

    Example:
        >>> rows = kiln.array([[1.0, 2.0], [3.0, 4.0]])
        >>> print(kiln.vmap(kiln.dot, in_axes=(0, None))(rows, kiln.array([10.0, 1.0])))
        [12. 34.]
    """

    @functools.wraps(function)
    def mapped(*args: Any, **kwargs: Any) -> Any:
        leaves, nesting = flattened(args)
        axes = nesting.matched(in_axes, "in_axes", _is_axis)
        places = [
            place
            for place, (leaf, axis) in enumerate(zip(leaves, axes, strict=True))
            if axis is not None and not isinstance(leaf, int | float | complex)
        ]
        if not places:
            raise ValueError(f"in_axes is {in_axes!r}, which leaves no array to map over")
        stacks = [
            moveaxis(x, _checked_axis(axes[place], x.ndim, "in_axes"), 0)
            for place, x in zip(places, _arrays([leaves[place] for place in places]), strict=True)
        ]
        call = _Call(lambda given: function(*given, **kwargs), nesting)

        def of_examples(examples: list[Array]) -> list[Array]:
            own = dict(zip(places, examples, strict=True))
            return call([own.get(place, leaf) for place, leaf in enumerate(leaves)])

        results = _core.vmap(of_examples, stacks)
        return call.results.filled(
            x if axis == 0 else moveaxis(x, 0, _checked_axis(axis, x.ndim, "out_axes"))
            for x, axis in zip(
                results, call.results.matched(out_axes, "out_axes", _is_axis), strict=True
            )
        )

    return mapped


def checkpoint(function: Function) -> Function:
    """The same function, whose gradient takes less memory and more time.

    The arrays that it makes are not kept for the gradient, but computed again from those that it
    reads.

    Args:
        function: It is called only once, and its random arrays come out the same the second time.

    Example:
        >>> layer = kiln.checkpoint(lambda x: x * x + 1)
        >>> print(kiln.grad(lambda x: layer(layer(x)))(1.0))
        8.0
    """

    @functools.wraps(function)
    def checkpointed(*args: Any, **kwargs: Any) -> Any:
        result: Any = None

        def whole(_: list[Array]) -> list[Array]:
            nonlocal result
            result = function(*args, **kwargs)
            return [leaf for leaf in flattened(result)[0] if type(leaf) is Array]

        _core.checkpoint(whole)
        return result

    return checkpointed


def custom_vjp(function: Function, rule: Function) -> Function:
    """The same function, with a derivative of your own.

    Args:
        function: It gets constants, so it may do what has no derivative.
        rule: `rule(cotangent, result, *args, **kwargs)` gives the gradient of a lone positional
            argument, or else a tuple with one for each. None is 0. If it is made of operations
            that have derivatives, forward mode and higher derivatives follow from it.

    Example:
        >>> straight_through = kiln.custom_vjp(kiln.round, lambda cotangent, result, x: cotangent)
        >>> print(*kiln.value_and_grad(lambda x: 3 * straight_through(x))(1.7))
        6.0 3.0
    """

    @functools.wraps(function)
    def with_rule(*args: Any, **kwargs: Any) -> Any:
        leaves, nesting = flattened(args)
        places = [place for place, leaf in enumerate(leaves) if type(leaf) is Array]
        others = [None if type(leaf) is Array else leaf for leaf in leaves]
        call = _Call(lambda given: function(*given, **kwargs), nesting)

        def among_others(arrays: list[Array]) -> list[Any]:
            own = dict(zip(places, arrays, strict=True))
            return [own.get(place, leaf) for place, leaf in enumerate(others)]

        def pull(arrays: list[Array]) -> list[Array | None]:
            rest = iter(arrays)
            cotangent, result = call.results.filled(rest), call.results.filled(rest)
            given = rule(cotangent, result, *nesting.filled(among_others(list(rest))), **kwargs)
            parts = nesting.matched(
                (given,) if len(nesting.filled(others)) == 1 else given,
                "the rule's result",
                lambda x: x is None,
            )
            return [None if parts[place] is None else asarray(parts[place]) for place in places]

        arrays = [leaves[place] for place in places]
        results = _core.call_with_rule(lambda own: call(among_others(own)), pull, arrays)
        return call.results.filled(results)

    return with_rule
