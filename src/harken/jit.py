"""The one way that harken compiles a function."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def jit(function: Function) -> Function:
    """Compile on first use, keep the machine code on disk, and run without the GIL.

    Sums may be reordered so that they vectorise; infinities keep their meaning.
    """
    options: dict[str, Any] = {"nogil": True, "fastmath": {"reassoc", "contract", "nsz"}}
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:
        # Numba refuses to cache where neither the package nor the home folder can be written.
        return cast(Function, numba.njit(**options)(function))
