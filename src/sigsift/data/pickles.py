"""Pickled arrays, read without running anything that the pickle names.

The few names that NumPy writes resolve to stand-ins, which only note an array's bytes and layout.
The unpickler's memo holds those same bytes, so a file takes its arrays' size in memory once, not twice.
"""

import math
import mmap
import pickle
import re
import tarfile
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import IO, Any, ClassVar

import numpy as np

_MAX_TUPLE = 64
_LONG_TEXT = 2**14


class _Dtype:
    def __init__(self, code: str, *flags: object) -> None:
        if not re.fullmatch(r"[biufcSUO]\d{1,3}", code):
            raise ValueError("it holds an array of something other than numbers or text")
        self.value = np.dtype("O" if code[0] == "O" else code)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.value = self.value.newbyteorder(state[1])


class PickledArray:
    """An array that has not been built yet."""

    def __init__(self, *ignored: object) -> None:
        self.axes: tuple[int, ...] | None = None

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.shape, self.dtype, self.fortran, self.data = state[-4:]

    def build(self) -> np.ndarray:
        dtype = self.dtype.value
        if dtype.hasobject:  # text labels, as pandas hands them out
            if not all(isinstance(item, str | bytes | int | float) for item in self.data):
                raise ValueError("it holds an array of Python objects")
            return np.array(self.data).reshape(self.shape)
        flat = np.frombuffer(self.data.encode("latin1") if isinstance(self.data, str) else self.data, dtype)
        if not all(isinstance(size, int) for size in self.shape) or math.prod(self.shape) != flat.size:
            raise ValueError("an array's declared shape does not match its bytes")
        array = flat.reshape(self.shape, order="F" if self.fortran else "C")
        return array if self.axes is None else array.transpose(self.axes)


def _from_buffer(data: bytes, dtype: _Dtype, shape: object, order: str, axes: Any = None) -> PickledArray:
    array = PickledArray()
    array.__setstate__((shape, dtype, order == "F", data))
    array.axes = axes
    return array


def _scalar(dtype: _Dtype, data: bytes) -> object:
    return _from_buffer(data, dtype, (), "C").build().item()


def _encode(text: str, encoding: str) -> str:
    """Before protocol 3, bytes are saved as a call that encodes text as Latin-1. The text serves as well."""
    return text


_STAND_INS: dict[str, Callable[..., object]] = {
    "numpy.ndarray": PickledArray,
    "numpy.dtype": _Dtype,
    "numpy.core.multiarray._reconstruct": PickledArray,
    "numpy.core.multiarray.scalar": _scalar,
    "numpy.core.numeric._frombuffer": _from_buffer,
    "_codecs.encode": _encode,
}


def _weight(value: object) -> int:
    return 1 + sum(map(_weight, value)) if isinstance(value, tuple) else 1


def _small_tuple(load: Callable[[Any], None]) -> Callable[[Any], None]:
    """Hashing a deeply nested tuple would crash or hang the interpreter."""

    def checked(unpickler: Any) -> None:
        load(unpickler)
        if _weight(unpickler.stack[-1]) > _MAX_TUPLE:
            raise ValueError("it holds large tuples where arrays belong")

    return checked


def _off_heap(load: Callable[[Any], None]) -> Callable[[Any], None]:
    """Give a long text, which is an array's bytes, pages of its own.

    Left on the heap between the buffers that decoded them, such texts take nearly twice their size.
    """

    def moved(unpickler: Any) -> None:
        load(unpickler)
        if len(text := unpickler.stack[-1]) > _LONG_TEXT:
            unpickler.stack[-1] = mmap.mmap(-1, len(text))
            unpickler.stack[-1].write(text.encode("latin1"))

    return moved


def _unknown(unpickler: Any) -> None:
    raise ValueError("it is not a pickle")


class _Unpickler(pickle._Unpickler):
    """The unpickler written in Python. The one in C fills as much memory as a damaged memo index asks for."""

    dispatch: ClassVar[dict[int, Callable[[Any], None]]] = dict.fromkeys(range(256), _unknown)
    dispatch.update(pickle._Unpickler.dispatch)
    for _code in pickle.TUPLE + pickle.TUPLE1 + pickle.TUPLE2 + pickle.TUPLE3:
        dispatch[_code] = _small_tuple(dispatch[_code])
    for _code in pickle.STRING + pickle.BINSTRING + pickle.UNICODE + pickle.BINUNICODE:
        dispatch[_code] = _off_heap(dispatch[_code])
    # Unlike a bytearray, bytes do not fill their declared size first.
    dispatch[pickle.BYTEARRAY8[0]] = dispatch[pickle.BINBYTES8[0]]

    def find_class(self, module: str, name: str) -> Any:
        found = _STAND_INS.get(f"{module}.{name}".replace("numpy._core.", "numpy.core."))
        if found is None:
            raise ValueError(f"it names {module[:40]}.{name[:40]}, and only pickles of plain arrays are safe")
        # A fresh wrapper, because a pickle can set attributes on whatever it is handed.
        return lambda *arguments: found(*arguments)


def unpickle(file: IO[bytes]) -> object:
    """Plain data, with a `PickledArray` in the place of each array."""
    try:
        return _Unpickler(file, encoding="latin1").load()
    except (pickle.UnpicklingError, EOFError, LookupError, TypeError, AttributeError, UnicodeError) as error:
        raise ValueError("it is cut short, damaged or not a pickle of arrays") from error


def load_pickle(path: Path) -> object:
    """Unpickle a file, or the first pickle in a tar archive. Nothing is extracted to disk."""
    if not tarfile.is_tarfile(path):
        with path.open("rb") as file:
            return unpickle(file)
    with tarfile.open(path) as archive:
        for member in archive:
            name = PurePosixPath(member.name).name.lower()
            wanted = name.endswith((".pkl", ".pickle", ".dat", ".p", ".01a")) and not name.startswith(".")
            if wanted and member.isfile() and (packed := archive.extractfile(member)):
                return unpickle(packed)
    raise ValueError("the archive holds no .pkl or .dat file")
