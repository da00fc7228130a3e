"""NumPy's assertions, on copies of Kiln's arrays. What is not listed here is NumPy's own."""

from typing import Any

import numpy.testing

from kiln._borrowed import borrowed

__all__ = [
    "assert_allclose", "assert_almost_equal", "assert_approx_equal", "assert_array_almost_equal",
    "assert_array_almost_equal_nulp", "assert_array_equal", "assert_array_less",
    "assert_array_max_ulp", "assert_equal",
]  # fmt: skip


def _assertion(name: str, doc: str) -> Any:
    return borrowed(getattr(numpy.testing, f"assert_{name}"), doc, module=__name__)


assert_allclose = _assertion("allclose", "Fails unless all lie within `rtol` and `atol`.")
assert_almost_equal = _assertion("almost_equal", "Fails unless they agree to `decimal` places.")
assert_approx_equal = _assertion("approx_equal", "Fails unless two numbers' first digits agree.")
assert_array_almost_equal = _assertion("array_almost_equal", "As assert_almost_equal, for arrays.")
assert_array_almost_equal_nulp = _assertion(
    "array_almost_equal_nulp", "Fails if any differ by more than `nulp` spacings."
)
assert_array_equal = _assertion("array_equal", "Fails unless the shapes and elements are equal.")
assert_array_less = _assertion("array_less", "Fails unless each element is below its partner.")
assert_array_max_ulp = _assertion("array_max_ulp", "Fails if any are over `maxulp` floats apart.")
assert_equal = _assertion("equal", "Fails unless two values, or nests of them, are equal.")


def __getattr__(name: str) -> Any:
    if name.startswith("_"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(numpy.testing, name)
