"""The light of the interstellar network, across levels, ranks and restarts."""

import numpy as np
import pytest
from interstellar import HARD, MASS, SOFT
from scipy.special import erf

from harness import DEVICE, natal
from primordial import PC
from radiating import A_RAD, C
from runs import Run, example, run


def behind(column):
    return SOFT * np.exp(-1e-21 * column) + HARD * np.exp(-2e-21 * column)


def lit(folder, mesh, density, *overrides, **chemistry):
    sections = {"initial": {"density": f"{MASS} * ({density})", "temperature": 50}, "time": {"steps": 1, "end": "Myr"}}
    chemistry["network"] = "interstellar"
    return run(folder, None, *overrides, mesh=mesh, chemistry=chemistry, **sections)


@pytest.mark.parametrize(
    ("walls", "bound"),
    [
        (["outflow"] * 3, 0.03),
        (["periodic", "reflecting", "diode"], 0.025),
        ([["reflecting", "outflow"], ["outflow", "reflecting"]], 0.04),
    ],
)
def test_columns_cross_levels_and_mirrors(tmp_path, walls, bound):
    """A Gaussian cloud off the centre, whose columns are error functions."""
    axes = range(len(walls))
    centre, width, peak = np.array([0.4, 0.55, 0.45]) * PC, 0.2 * PC, 2000
    squared = " + ".join(f"({'xyz'[axis]} - {centre[axis]})^2" for axis in axes)
    mesh = {
        "cells": [32, 16, 16] if len(walls) == 3 else [64, 64],
        "block": [8, 4, 4][: len(walls)],
        "upper": [PC for _ in axes],
    }
    refine = "refine.levels=2", f"refine.when={squared} < (0.06 * pc)^2"
    gas = lit(tmp_path, mesh | {"boundary": walls}, f"{peak} * exp(-({squared}) / {width}^2)", *refine).first()
    offsets = [(gas.position[axis] - centre[axis]) / width for axis in axes]
    fields = []
    for axis in axes:
        ends = walls[axis] if isinstance(walls[axis], list) else [walls[axis]] * 2
        if set(ends) <= {"periodic", "reflecting"}:
            continue
        scale = peak * width * np.sqrt(np.pi) / 2 * np.exp(offsets[axis] ** 2 - sum(x**2 for x in offsets))
        low, here, high = erf(-centre[axis] / width), erf(offsets[axis]), erf((PC - centre[axis]) / width)
        for end, direct in zip(ends, (here - low, high - here), strict=True):
            fields.append(behind(scale * (direct + (end == "reflecting") * (high - low))))
    assert gas.level.max() == 2 and gas.level.min() == 0 and gas["ultraviolet"].min() < 0.4
    assert abs(gas["ultraviolet"] / np.mean(fields, axis=0) - 1).max() < bound


def test_a_periodic_box_is_shielded_over_a_local_length(tmp_path):
    gas = lit(
        tmp_path, {"cells": [16]}, "10^(4 * x)", ultraviolet=3, shielding_length="2 * pc", metallicity=0.5
    ).first()
    n = gas["dens"] / MASS
    assert gas["ultraviolet"] == pytest.approx(3 * behind(0.5 * n * 2 * PC * (n / 100) ** -0.7), rel=1e-6)


def test_the_band_of_radiation_drives_the_chemistry(tmp_path):
    mesh = {"cells": [32], "upper": [PC], "boundary": "outflow"}
    radiation = "radiation.ultraviolet=2", "radiation.light_speed=1e-3*clight", "initial.radiation_temperature=6"
    result = lit(tmp_path, mesh, "2000", *radiation, "fluid.frozen=true", "time.steps=60", metallicity=0.5)
    gas = result.last()
    assert gas["ultraviolet"] == pytest.approx(gas["ultraviolet_energy"] / 8.948e-14, rel=1e-7)
    assert gas["CII"][0] > 0.5 > gas["CII"][16]


def test_dense_gas_follows_the_dust_of_radiation(tmp_path):
    """On its own the network would cool it to 6 K. Its lines keep it a little below the dust, which feeds them."""
    radiation = "radiation.light_speed=1e-4*clight", "initial.radiation_temperature=25", "initial.H2I=1"
    mesh = {"cells": [16], "upper": [0.01 * PC], "boundary": "outflow"}
    gas = lit(tmp_path, mesh, "1e7", *radiation, "fluid.frozen=true", "time.steps=100", ultraviolet=0).last()
    dust, temperature, density = gas["dust_temperature"], gas["temp"], gas["dens"]
    assert 0.8 * 25 < temperature.min() and temperature.max() < 0.99 * 25
    to_gas = 3.2e-34 * (density / MASS) ** 2 * np.sqrt(temperature) * (dust - temperature)
    opacity = to_gas / (C * density * (gas["radiation_energy"] - A_RAD * dust**4))
    assert 0.4 < opacity.min() and opacity.max() < 0.8  # Planck's mean is 0.10 at 10 K, and goes about as T^2


@pytest.mark.slow
@pytest.mark.parametrize("more", [(), ("run.precision=single", "chemistry.shielding=local")])
def test_ranks_and_restarts_change_no_bit(tmp_path, more):
    small = (
        "mesh.cells=[8,8,8]",
        "mesh.block=[4,4,4]",
        "turbulence.wavenumbers=[1,2]",
        "refine.levels=1",
        "refine.when=x < -12 * pc + t * 4e6 && y < -12 * pc",
    )
    problem = example("molecular_cloud"), *small, *more
    whole = run(tmp_path, *problem, "time.steps=6")
    assert len(set(whole.history["cells"])) > 1
    part = run(tmp_path, *problem, "time.steps=3", ranks=3)
    natal("run", part.folder, "time.steps=6", "--device", DEVICE, ranks=2)
    whole.assert_identical(Run(part.folder))
