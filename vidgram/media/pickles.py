"""Reading other people's pickles without running their code: plain data and NumPy arrays only."""

import collections
import pickle
import re
from typing import IO, Any

import numpy as np

from vidgram.base.errors import InputError


class _Type:
    """Stands in for a dtype. A real one lets a pickle declare raw bytes to be pointers to objects."""

    def __init__(self, code: str, *_: Any) -> None:
        if not re.fullmatch(r"[biufSU]\d+", code):
            raise pickle.UnpicklingError(f"it holds an array of type {code}")
        self.dtype = np.dtype(code)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.dtype = self.dtype.newbyteorder(state[1])


class _Array(np.ndarray):
    def __setstate__(self, state: Any) -> None:
        version, shape, kind, fortran, content = state
        super().__setstate__((version, shape, kind.dtype, fortran, content))


def _from_buffer(content: bytes, kind: _Type, shape: tuple[int, ...], order: Any) -> np.ndarray:
    return np.frombuffer(content, kind.dtype).reshape(shape, order=order).view(_Array)


def _scalar(kind: _Type, content: bytes | str) -> Any:
    content = content.encode("latin1") if isinstance(content, str) else content
    return np.frombuffer(content, kind.dtype)[0].item() if content else kind.dtype.type().item()


_ADMITTED: dict[str, Any] = {
    **{f"builtins.{kind.__name__}": kind for kind in (list, dict, set, frozenset, bytes)},
    "collections.OrderedDict": collections.OrderedDict,
    "collections.defaultdict": collections.defaultdict,
    "_codecs.encode": lambda text, _: text.encode("latin1"),
    "numpy.dtype": _Type,
    "numpy.ndarray": None,  # Only ever an argument of _reconstruct.
    "numpy.core.multiarray._reconstruct": lambda *_: _Array(0),
    "numpy.core.multiarray.scalar": _scalar,
    "numpy.core.numeric._frombuffer": _from_buffer,
}


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        key = f"{module}.{name}".replace("numpy._core.", "numpy.core.").replace("__builtin__.", "builtins.")
        if key not in _ADMITTED:
            raise pickle.UnpicklingError(f"it asks for {module}.{name}")
        return _ADMITTED[key]


def read_pickle(stream: IO[bytes], place: str) -> Any:
    """Containers, text, numbers, and arrays of text or numbers. `place` names the file in errors."""
    try:
        # Python 2 wrote the bytes of arrays as text, which only Latin-1 gives back unchanged.
        return _Unpickler(stream, encoding="latin1").load()
    except (pickle.PickleError, EOFError, ValueError, TypeError, AttributeError, LookupError, MemoryError) as error:
        raise InputError(f"{place} is not a pickle of plain data and arrays, or is damaged: {error}.") from error
