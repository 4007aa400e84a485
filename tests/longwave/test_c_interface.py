"""libnatal_longwave.so, called as a C program would. It needs no netCDF."""

import ctypes
from pathlib import Path

import h5py
import numpy as np
import pytest

from harness import DEVICE, NATAL, reference

GASES = (
    "water_vapor carbon_dioxide ozone nitrous_oxide carbon_monoxide methane oxygen nitrogen carbon_tetrachloride "
    "cfc11 cfc12 hcfc22 hfc143a hfc125 hfc23 hfc32 hfc134a cf4"
).split()


class Array(ctypes.Structure):
    _fields_ = [("data", ctypes.c_void_p), ("column_stride", ctypes.c_int64), ("layer_stride", ctypes.c_int64)]


class Options(ctypes.Structure):
    _fields_ = [("device", ctypes.c_char_p), ("numbers", ctypes.c_int * 3), ("tables", ctypes.c_char_p)]


class Columns(ctypes.Structure):
    _fields_ = [("sizes", ctypes.c_int * 2), ("arrays", Array * 30), ("seed", ctypes.c_uint32)]


@pytest.fixture(scope="module")
def library():
    loaded = ctypes.CDLL(Path(NATAL).parent / "libnatal_longwave.so")
    loaded.natal_longwave_error.restype = ctypes.c_char_p
    return loaded


def view(values):
    return Array(values.ctypes.data, *(stride // values.itemsize for stride in values.strides))


@pytest.mark.parametrize(("real", "tolerance"), [("f8", 0.02), ("f4", 0.05)])
def test_all_rfmip_columns_meet_the_published_fluxes(library, real, tolerance):
    solver = ctypes.c_void_p()
    options = Options(DEVICE.encode(), (np.dtype(real).itemsize, 0, 0))
    assert library.natal_longwave_create(ctypes.byref(options), ctypes.byref(solver)) == 0
    fluxes = np.full((2, 18, 100, 61), np.nan, real)
    with h5py.File(reference("longwave/rfmip_atmospheres.nc")) as file:
        for n in range(18):
            inputs = [file["pres_layer"][:], np.maximum(file["pres_level"], 1.00518357), file["temp_layer"][n]]
            inputs += [file["temp_level"][n], file["surface_temperature"][n][:, None]]
            inputs += [file["surface_emissivity"][:][:, None]]
            for gas in (file[name if name in file else name + "_GM"] for name in GASES):
                inputs.append(gas[n] * float(gas.attrs["units"]))
            inputs = [np.broadcast_to(np.asarray(x, real), (100, 61 if np.size(x) == 6100 else 60)) for x in inputs]
            columns = Columns((100, 60), tuple(map(view, inputs)))
            outputs = (Array * 35)(*map(view, fluxes[:, n]))
            assert library.natal_longwave_compute(solver, ctypes.byref(columns), outputs, None) == 0
    library.natal_longwave_destroy(solver)
    for ours, name, variable in zip(fluxes, ["up", "down"], ["rlu", "rld"], strict=True):
        with h5py.File(reference(f"longwave/rfmip_flux_{name}.nc")) as file:
            error = np.abs(ours - file[variable][:]).max()
        print(f"largest error {name}: {error:.1e} W/m2")
        assert error < tolerance


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (Options(b"gpus"), b'did you mean "gpu"'),
        (Options(b"gpu:x"), b"names no GPU"),
        (Options(b"cpu", (2, 0, 0)), b"real_bytes must be 4 or 8"),
        (Options(b"cpu", (4, 100, 0)), b"256 and 128 g-points"),
        (Options(b"cpu", (4, 0, 0), b"nowhere"), b"nowhere/g256.h5"),
    ],
)
def test_bad_options_give_a_status_and_a_reason(library, options, message):
    solver = ctypes.c_void_p()
    assert library.natal_longwave_create(ctypes.byref(options), ctypes.byref(solver)) == 2
    assert message in library.natal_longwave_error() and not solver
    assert library.natal_longwave_compute(solver, None, None, None) == 2
