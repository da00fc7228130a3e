"""Views that step through an array in ways that slices cannot."""

from collections.abc import Sequence

from numpy.lib.array_utils import normalize_axis_tuple

from kiln import _core
from kiln._arguments import ArrayLike, as_array
from kiln._core import Array
from kiln._manipulation import as_ints, ravel
from kiln._types import Axes

__all__ = ["as_strided", "sliding_window_view"]


def _may_repeat(shape: Sequence[int], strides: Sequence[int]) -> bool:
    span = 0
    for stride, extent in sorted(zip(map(abs, strides), shape, strict=True)):
        if extent > 1 and stride <= span:
            return True
        span += stride * (extent - 1)
    return False


def _view(x: Array, shape: Sequence[int], moves: list[list[int]], is_writable: bool) -> Array:
    """A step along axis n adds moves[n] to the coordinates in `x`."""
    view = _core.affine_view(x, shape, [0] * x.ndim, moves)
    is_writable = is_writable and not _may_repeat(shape, _core.place(view)[1])
    return view if is_writable else _core.broadcast_view(view, shape)


def sliding_window_view(
    x: ArrayLike,
    window_shape: Axes,
    axis: Axes | None = None,
    *,
    subok: bool = False,
    writeable: bool = False,
) -> Array:
    """A view of every place that a window can take along these axes, or along all.

    The window's own axes come last. Windows that overlap are always read-only.
    """
    x, window = as_array(x), as_ints(window_shape)
    every = range(x.ndim)
    axes = every if axis is None else normalize_axis_tuple(axis, x.ndim, allow_duplicate=True)
    if len(window) != len(axes):
        raise ValueError(f"window_shape is {window_shape}, but there are {len(axes)} axes for it")
    places = list(x.shape)
    for each, extent in zip(axes, window, strict=True):
        if not 0 <= extent <= places[each]:
            raise ValueError(f"window_shape is {window_shape}, which does not fit in {x.shape}")
        places[each] -= extent - 1
    moves = [[int(own == each) for own in every] for each in (*every, *axes)]
    return _view(x, (*places, *window), moves, writeable)


def _moves_in(x: Array, shape: Sequence[int], strides: Sequence[int]) -> list[list[int]] | None:
    """Nothing unless each stride is a step between coordinates, and all the steps stay inside."""
    own = _core.place(x)[1]
    axes = [axis for axis in _core.memory_order(x) if x.shape[axis] > 1 and own[axis] != 0]
    moves, reach = [], [0] * x.ndim
    for extent, stride in zip(shape, strides, strict=True):
        move, rest = [0] * x.ndim, stride if extent > 1 else 0
        for axis in axes:
            move[axis] = max(int(rest / own[axis]), 0)
            rest -= move[axis] * own[axis]
            reach[axis] += move[axis] * (extent - 1)
        if rest != 0:
            return None
        moves.append(move)
    return moves if all(far < extent for far, extent in zip(reach, x.shape, strict=True)) else None


def as_strided(
    x: ArrayLike,
    shape: Axes | None = None,
    strides: Axes | None = None,
    subok: bool = False,
    writeable: bool = True,
) -> Array:
    """A view from the first element on, with any shape and any strides in bytes.

    It must show only elements of `x`, and is read-only if it may show one twice.
    """
    x = as_array(x)
    extents = x.shape if shape is None else as_ints(shape)
    steps = _core.place(x)[1] if strides is None else as_ints(strides)
    if len(extents) != len(steps):
        raise ValueError(f"shape {extents} and strides {steps} must be as long")
    if 0 in extents:
        return _core.allocate(extents, x.dtype, x.device)
    # A view of a dense array may run on from one row to the next.
    for source in (x, ravel(x, "K")):
        moves = _moves_in(source, extents, steps) if _core.have_one_base(source, x) else None
        if moves is not None:
            return _view(source, extents, moves, writeable)
    raise ValueError(f"shape {extents} with strides {steps} reaches beyond the elements of x")
