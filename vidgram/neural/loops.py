"""Loops that Numba compiles at their first call.

To import it and load a loop takes half a second, and to compile one that is not in its cache several.
A program that parses one sentence does better without.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Any

from vidgram.base.meeting import meeting_place


class Loop:
    """A decorator. The compiled function releases the interpreter's lock, and `plain` is the one that was written."""

    def __init__(self, plain: Callable[..., Any], **options: Any) -> None:
        self.plain, self._options = plain, options

    def __call__(self, *arguments: Any) -> Any:
        return self._compiled(*arguments)

    @cached_property
    def _compiled(self) -> Callable[..., Any]:
        return compile_cached(self.plain, **self._options)


def compile_cached(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    """Numba's `njit`, with a cache even where neither the package's folder nor the user's home can be written."""
    import numba

    decorate = numba.njit(cache=True, nogil=True, **options)
    # Numba raises this if it finds no folder for its cache.
    with suppress(RuntimeError):
        return decorate(function)
    settings: Any = numba.config
    usual = settings.CACHE_DIR
    try:
        settings.CACHE_DIR = str(meeting_place("numba"))
        return decorate(function)
    except OSError:
        # There is no temporary folder either, so each process compiles for itself.
        return numba.njit(nogil=True, **options)(function)
    finally:
        settings.CACHE_DIR = usual
