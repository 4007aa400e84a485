"""libnatal_staging.so for NumPy, as the examples use it. NATAL_STAGING names the library if it is not in build/."""

import ctypes
import os
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

LIBRARY = os.environ.get("NATAL_STAGING", Path(__file__).resolve().parents[2] / "build" / "libnatal_staging.so")
TYPES = [np.dtype(code) for code in "i1 u1 i2 u2 i4 u4 i8 u8 f2 f4 f8 c8 c16 b1".split()]
MODES = ["auto", "local", "remote"]
Index = ctypes.c_int64 * 5


class Box(ctypes.Structure):
    _fields_ = [
        ("axes", ctypes.c_int),
        ("type", ctypes.c_int),
        ("order", ctypes.c_int),
        ("lower", Index),
        ("upper", Index),
    ]


class Options(ctypes.Structure):
    _fields_ = [
        ("contact", ctypes.c_char_p),
        ("mode", ctypes.c_int),
        ("put_wait", ctypes.c_double),
        ("serve", ctypes.c_int),
        ("block_when_full", ctypes.c_int),
        ("memory", ctypes.c_int64),
        ("listen", ctypes.c_char_p),
    ]


class Dropped(RuntimeError):
    """The version went to make room for later ones."""


class Space:
    def __init__(self, contact: Path, mode: str = "auto", wait: float = 600) -> None:
        """`wait` is the time limit of every call, and for the contact file to appear."""
        deadline = time.monotonic() + wait
        while not contact.exists() and time.monotonic() < deadline:
            time.sleep(0.01)
        self.wait = ctypes.c_double(wait)
        self.library = ctypes.CDLL(str(LIBRARY))
        self.library.natal_stage_error.restype = ctypes.c_char_p
        self.handle = ctypes.c_void_p()
        options = Options(bytes(contact), MODES.index(mode), wait)
        self.check(self.library.natal_stage_connect(ctypes.byref(options), ctypes.byref(self.handle)))

    def __enter__(self) -> "Space":
        return self

    def __exit__(self, *_: object) -> None:
        self.check(self.library.natal_stage_close(self.handle))

    def check(self, status: int) -> None:
        if status:
            raise [RuntimeError, ValueError, TimeoutError, Dropped][status - 1](
                self.library.natal_stage_error().decode()
            )

    def call(self, verb: str, name: str, version: int, *rest: object) -> None:
        self.check(
            getattr(self.library, f"natal_stage_{verb}")(self.handle, name.encode(), ctypes.c_int64(version), *rest)
        )

    @staticmethod
    def box_of(array: NDArray[Any], at: Sequence[int] | None) -> Box:
        if not array.flags.forc:
            raise ValueError("the array must be contiguous")
        lower = np.zeros(array.ndim, int) if at is None else np.asarray(at)
        order = 0 if array.flags.c_contiguous else 1
        return Box(array.ndim, TYPES.index(array.dtype), order, Index(*lower), Index(*(lower + array.shape)))

    def put(self, name: str, version: int, array: NDArray[Any], at: Sequence[int] | None = None) -> None:
        self.call("put", name, version, ctypes.byref(self.box_of(array, at)), array.ctypes, None)

    def get_into(self, name: str, version: int, array: NDArray[Any], at: Sequence[int] | None = None) -> None:
        self.call("get", name, version, ctypes.byref(self.box_of(array, at)), array.ctypes, self.wait, None)

    def get(self, name: str, version: int, box: Sequence[Sequence[int]] | None = None) -> NDArray[Any]:
        """`box` is a lower and an upper corner; by default, all that has been put."""
        whole = Box()
        self.call("inquire", name, version, self.wait, ctypes.byref(whole))
        lower, upper = (corner[: whole.axes] for corner in ((whole.lower, whole.upper) if box is None else box))
        array = np.empty(np.subtract(upper, lower), TYPES[whole.type], order="F" if whole.order else "C")
        self.get_into(name, version, array, lower)
        return array

    def next(self, name: str, first: int) -> int:
        version = ctypes.c_int64()
        self.call("next", name, first, self.wait, ctypes.byref(version))
        return version.value

    def remove(self, name: str, version: int) -> None:
        self.call("remove", name, version)


@dataclass
class Step:
    """What `natal run --stage` says of one step. The triples are x, y and z."""

    number: int
    time: float
    levels: int
    cells: list[int]
    lower: list[float]
    upper: list[float]


def steps_of_run(space: Space) -> Iterator[Step]:
    """The steps that are still in the space, in order, as they come and until the run ends."""
    number = -1
    while True:
        number = space.next("run", number + 1)
        try:
            run = space.get("run", number).tolist()
        except Dropped:
            continue
        if run[1] == 0:
            return
        yield Step(number, run[0], int(run[1]), [int(n) for n in run[3:6]], run[6:9], run[9:12])
