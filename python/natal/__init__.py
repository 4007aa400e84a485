"""natal: gas, magnetic fields and stars on an adaptive mesh, on the GPU. See docs/python.md."""

import importlib
from typing import TYPE_CHECKING

from natal._errors import InputError, RunError
from natal._processor import best_folder as _best_folder

if TYPE_CHECKING:
    from natal import analysis, convert, longwave, nbody, stage
    from natal._array import Array
    from natal._simulation import Simulation

__version__ = "1.1.0"
__all__ = ["Array", "InputError", "RunError", "Simulation", "analysis", "convert", "longwave", "nbody", "stage"]

if (_core_folder := str(_best_folder("."))) not in __path__:
    __path__.insert(0, _core_folder)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Each part loads when it is first used, so that the command starts without NumPy."""
        if name not in __all__:
            raise AttributeError(f"module 'natal' has no attribute {name!r}")
        if name.islower():
            return importlib.import_module(f"natal.{name}")
        return getattr(importlib.import_module(f"natal._{name.lower()}"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
