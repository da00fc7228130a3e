"""What Kiln lacks of SciPy's modules runs in SciPy, if that is installed, with a warning."""

from collections.abc import Callable
from typing import Any

from kiln import _absent


def attributes_of(module: str) -> Callable[[str], Any]:
    """The `__getattr__` for one of Kiln's modules that SciPy has too."""

    def attribute(name: str) -> Any:
        message = f"module 'kiln.{module}' has no attribute {name!r}"
        try:
            if not name.startswith("_"):
                return getattr(_absent._OnTheHost(f"scipy.{module}"), name)
        except ImportError:
            message += ", and SciPy is not installed to stand in"
        except AttributeError:
            pass
        raise AttributeError(message)

    return attribute


def run(module: str, name: str, what: str, *args: Any) -> Any:
    """For arguments that Kiln's function of this name does not take. `what` describes them."""
    try:
        function = attributes_of(module)(name)
    except AttributeError:
        raise TypeError(f"{name} needs SciPy for {what}, but that is not installed") from None
    return function(*args)
