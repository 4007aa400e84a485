"""Direct N-body gravity. See docs/nbody.md."""

import ctypes
import weakref
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from natal._errors import InputError
from natal._library import Library, real_bytes

__all__ = ["System", "accelerations"]

_library = Library("nbody", "nbody")
_Values = NDArray[np.float64]
_Device = Literal["auto", "cpu", "gpu"]
_Precision = Literal["double", "single"]


class _Options(ctypes.Structure):
    _fields_ = [
        ("device", ctypes.c_char_p),
        ("real_bytes", ctypes.c_int),
        ("G", ctypes.c_double),
        ("softening", ctypes.c_double),
        ("integrator", ctypes.c_char_p),
        ("dt", ctypes.c_double),
        ("accuracy", ctypes.c_double),
    ]


def _options(G: float, softening: float, device: str, precision: str) -> _Options:
    if not G > 0:
        raise InputError("G must be positive")
    return _Options(device.encode(), real_bytes(precision), G, softening)


def _bodies(mass: ArrayLike, *vectors: ArrayLike) -> list[_Values]:
    arrays = [np.ascontiguousarray(vector, float) for vector in vectors]
    count = len(arrays[0])
    if any(array.shape != (count, 3) for array in arrays) or np.shape(mass) not in ((), (count,)):
        raise InputError("N bodies need positions and velocities of the shape (N, 3), and one mass or N")
    return [np.full(count, mass, float), *arrays]


def accelerations(
    mass: ArrayLike,
    position: ArrayLike,
    *,
    G: float = 1,
    softening: float = 0,
    device: _Device = "auto",
    precision: _Precision = "double",
) -> _Values:
    """Of each body, by all the others."""
    masses, positions = _bodies(mass, position)
    result, options = np.empty_like(positions), _options(G, softening, device, precision)
    _library.call("accelerations", options, ctypes.c_int64(len(masses)), masses.ctypes, positions.ctypes, result.ctypes)
    return result


class System:
    """Bodies that start at time 0. The integrator is by default leapfrog with a `dt`, and Hermite's without."""

    def __init__(
        self,
        mass: ArrayLike,
        position: ArrayLike,
        velocity: ArrayLike,
        *,
        G: float = 1,
        softening: float = 0,
        integrator: Literal["hermite", "leapfrog", "euler"] | None = None,
        dt: float | None = None,
        accuracy: float | None = None,
        device: _Device = "auto",
        precision: _Precision = "double",
    ) -> None:
        bodies, options = _bodies(mass, position, velocity), _options(G, softening, device, precision)
        options.integrator, options.dt, options.accuracy = (integrator or "").encode(), dt or 0, accuracy or 0
        self.mass, self._time = bodies[0], ctypes.c_double(0)
        self.mass.flags.writeable = False
        self._handle = ctypes.c_void_p()
        count = ctypes.c_int64(len(self.mass))
        _library.call("create", options, count, *(array.ctypes for array in bodies), ctypes.byref(self._handle))
        weakref.finalize(self, _library.function("destroy"), self._handle)

    @property
    def time(self) -> float:
        return self._time.value

    def run(self, until: float) -> "System":
        """Ctrl-C leaves the bodies at `time`, from where another call goes on."""
        end, seconds = ctypes.c_double(until), ctypes.c_double(0.2)
        while self.time != until:
            _library.call("advance_for", self._handle, end, seconds, ctypes.byref(self._time))
        return self

    def _state(self) -> _Values:
        state = np.empty((2, len(self.mass), 3))
        _library.call("state", self._handle, state[0].ctypes, state[1].ctypes)
        state.flags.writeable = False  # it is a copy
        return state

    @property
    def position(self) -> _Values:
        return np.asarray(self._state()[0])

    @property
    def velocity(self) -> _Values:
        return np.asarray(self._state()[1])

    def energy(self) -> float:
        """Kinetic plus potential."""
        energy = ctypes.c_double()
        _library.call("energy", self._handle, ctypes.byref(energy))
        return energy.value
