"""Radiation heats and pushes dust and gas."""

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.optimize import brentq

from radiating import A_RAD, CV, C, source
from runs import run

MASS_PER_HYDROGEN = 1.4 * 1.6735328e-24
ONE_PLACE = {"mesh": {"cells": [4], "upper": [1e6]}}


@pytest.mark.parametrize("light_speed", [C, 0.01 * C])
@pytest.mark.parametrize(("gas", "light"), [(1e2, 1e5), (1e6, 1e2)])
@pytest.mark.parametrize("precision", ["single", "double"])
def test_gas_and_radiation_come_to_equilibrium(tmp_path, light_speed, gas, light, precision):
    density, slowness = 1e-7, C / light_speed
    last = run(
        tmp_path,
        **ONE_PLACE,
        initial={"density": density, "temperature": gas, "radiation_temperature": light},
        radiation={"opacity": 100, "light_speed": light_speed},
        time={"end": 1e7 / light_speed},
        run={"precision": precision},
    ).last()
    total = density * CV * gas + slowness * A_RAD * light**4
    exact = brentq(lambda t: density * CV * t + slowness * A_RAD * t**4 - total, 0, 1e7)
    bound = 1e-11 if precision == "double" else 2e-7
    assert abs(last["temp"] / exact - 1).max() < bound
    assert abs((last["radiation_energy"] / A_RAD) ** 0.25 / exact - 1).max() < bound
    assert abs(last["dust_temperature"] / exact - 1).max() < bound


def test_gas_approaches_equilibrium_at_the_right_rate(tmp_path):
    density, opacity, end = 1e-7, 1, 1e-4
    done = run(
        tmp_path,
        mesh={"cells": [4], "upper": [1e4]},
        initial={"density": density, "temperature": 1e4, "radiation_temperature": 3e5},
        radiation={"opacity": opacity, "light_speed": "clight"},
        time={"end": end},
    )
    total = density * CV * 1e4 + A_RAD * 3e5**4

    def heating(_, heat):
        return C * density * opacity * (total - heat - A_RAD * (heat / (density * CV)) ** 4)

    exact = solve_ivp(heating, (0, end), [density * CV * 1e4], t_eval=done.history["time"], rtol=1e-10).y[0]
    assert abs(done.history["energy"] / 1e4 / exact - 1).max() < 7e-4


def test_absorbed_light_gives_the_gas_its_momentum(tmp_path):
    end = 0.01
    done = run(
        tmp_path,
        mesh={"cells": [4], "upper": [1e6]},
        initial={"density": 1e-7, "temperature": 1e4, "radiation_temperature": 1e4, "reduced_flux": [0.3, -0.4, 0.5]},
        radiation={"opacity": 1e3, "light_speed": "0.01 * clight"},
        time={"end": end},
    )
    energy = A_RAD * 1e4**4
    inertia = 1 + 4 / 3 * energy / (1e-7 * 0.01 * C**2)  # the radiation ends up moving with the gas
    for axis, flux in zip("xyz", (0.3, -0.4, 0.5), strict=True):
        assert done.history[f"momentum_{axis}"][-1] == pytest.approx(1e6 * flux * energy / (0.01 * C) / inertia, 1e-9)
    total = done.history["energy"] + 100 * done.history["radiation_energy"]
    assert abs(total / total[0] - 1).max() < 1e-14


def test_collisions_bring_the_gas_to_the_dusts_temperature(tmp_path):
    """The radiation holds the dust at 30 K. Then dT/dt = k sqrt(T) (30 - T), and sqrt(T / 30) is a tanh."""
    hydrogen = 1e4
    density = hydrogen * MASS_PER_HYDROGEN
    rate = 3.2e-34 * hydrogen**2 / (density * CV) * np.sqrt(30)
    last = run(
        tmp_path,
        mesh={"cells": [4], "upper": [1e19]},
        initial={"density": density, "temperature": 10, "radiation_temperature": 30},
        radiation={"light_speed": 1e7},
        time={"end": 1 / rate},
    ).last()
    assert abs(last["temp"] / (30 * np.tanh(0.5 + np.arctanh(np.sqrt(1 / 3))) ** 2) - 1).max() < 2e-3
    assert abs(last["dust_temperature"] / 30 - 1).max() < 1e-6


def test_chilled_dense_gas_absorbs_by_the_planck_mean_of_the_radiation(tmp_path):
    density, end, planck = 1e-12, 1e4, 0.10158  # at 10 K
    done = run(
        tmp_path,
        mesh={"cells": [4], "upper": [1e13]},
        initial={"density": density, "temperature": 1, "radiation_temperature": 10},
        radiation={"light_speed": 1e6},
        time={"end": end},
    )
    gained = (done.history["energy"][-1] - done.history["energy"][0]) / 1e13
    assert gained == pytest.approx(C * density * planck * A_RAD * (10**4 - 1) * end, rel=2e-3)


@pytest.mark.parametrize(
    ("temperature", "rosseland"),
    [(10, 0.02166), (200, 4.082), (350, 5.908), (550, 2.599), (750, 1.988), (1500, 1e-4 * 2.752)],
)
def test_dust_stops_a_flux_by_semenovs_rosseland_mean(tmp_path, temperature, rosseland):
    """The values are those of the authors' polynomials. At 1500 K a trace is left of the grains of 1029 K."""
    density, end = 1e-12, 1
    done = run(
        tmp_path,
        mesh={"cells": [4], "upper": [1e9]},
        initial={
            "density": density,
            "temperature": temperature,
            "radiation_temperature": temperature,
            "reduced_flux": [0.1, 0, 0],
        },
        radiation={"light_speed": 3e7, "dust_to_gas": 2},
        time={"end": end},
    )
    force = done.history["momentum_x"][-1] / 1e9 / end
    assert force / (2 * density * 0.1 * A_RAD * temperature**4) == pytest.approx(rosseland, rel=1e-3)


def octant(cells, size, outer):
    return {"cells": [cells] * 3, "upper": [size] * 3, "boundary": [["reflecting", outer]] * 3}


@pytest.mark.slow
def test_thin_dust_around_a_star_cools_as_the_root_of_the_distance(tmp_path):
    size, luminosity = 1e16, 4e35
    last = run(
        tmp_path,
        mesh=octant(24, size, "outflow"),
        fluid={"frozen": True},
        initial={"density": 1e-20, "temperature": 3},
        radiation={"light_speed": 1e8},
        time={"end": 2.2 * size / 1e8},
        **source([0, 0, 0], luminosity=luminosity),
    ).last()
    exact = (luminosity / (4 * np.pi * last.r**2 * C * A_RAD)) ** 0.25
    assert abs(last["dust_temperature"] / exact - 1)[(last.r > size / 4) & (last.r < size)].max() < 0.05


@pytest.mark.slow
def test_thick_dust_around_a_star_has_the_profile_of_diffusion(tmp_path):
    """The walls have the exact solution, and the inside starts cold."""
    size, luminosity, depth = 1e16, 4e35, 12
    fourth_power = 3 * depth / size * luminosity / (4 * np.pi * C * A_RAD)
    last = run(
        tmp_path,
        mesh=octant(12, size, "inflow"),
        fluid={"frozen": True},
        initial={
            "density": 1e-20,
            "temperature": 10,
            "radiation_temperature": f"max(x, max(y, z)) > {size} ? ({fourth_power} / r)^0.25 : 10",
        },
        radiation={"opacity": f"{depth / size} / density", "light_speed": 1e9},
        time={"end": 35 * size / 1e9},
        **source([0, 0, 0], luminosity=luminosity),
    ).last()
    assert abs(last["dust_temperature"] / (fourth_power / last.r) ** 0.25 - 1)[last.r > size / 4].max() < 0.015


def test_dust_absorbs_the_ultraviolet_and_emits_it_in_the_infrared(tmp_path):
    size, luminosity, hydrogen = 4e18, 2e-2, 3e3
    last = run(
        tmp_path,
        mesh={"cells": [128], "upper": [size], "boundary": [["reflecting", "outflow"]]},
        fluid={"frozen": True},
        initial={"density": hydrogen * MASS_PER_HYDROGEN, "temperature": 10, "radiation_temperature": 0},
        radiation={"light_speed": 1e9},
        time={"end": 6 * size / 1e9},
        **source([0, 0, 0], ultraviolet_luminosity=luminosity),
    ).last()
    absorbed = 1e-21 / MASS_PER_HYDROGEN * last["ultraviolet_energy"]
    assert C * (absorbed * last["dens"] * last.volume).sum() == pytest.approx(luminosity / 2, rel=5e-6)

    dust = last["dust_temperature"]
    planck = np.polyval([-6.6497e-11, 4.2737e-8, -1.08372e-5, 1.307326e-3, -1.91557e-3, 4.2306e-4], dust)
    emitted = planck * (A_RAD * dust**4 - last["radiation_energy"])
    assert abs(emitted / absorbed - 1)[last.x < size / 4].max() < 2e-5


def test_the_ultraviolet_outside_fills_a_clear_box_in_draines_unit(tmp_path):
    last = run(
        tmp_path,
        mesh={"cells": [16], "boundary": "outflow"},
        fluid={"frozen": True},
        initial={"density": 1e-20, "temperature": 10},
        radiation={"light_speed": "clight", "ultraviolet": 2, "ultraviolet_opacity": 0, "outside_temperature": 20},
        time={"end": 30 / C},
    ).last()
    assert abs(last["ultraviolet_energy"] / (2 * 8.94e-14) - 1).max() < 1e-11
    assert abs(last["radiation_energy"] / (A_RAD * 20**4) - 1).max() < 1e-11


@pytest.mark.slow
def test_the_step_follows_the_force_of_a_bright_source(tmp_path):
    """Without that limit one step gives the gas three times the kinetic energy, and moves none of it."""
    sections = {
        "mesh": {"cells": [8] * 3, "upper": ["200 * au"] * 3, "boundary": [["reflecting", "outflow"]] * 3},
        "fluid": {"mean_molecular_weight": 2.33},
        "initial": {"density": 1e-15, "temperature": 20},
        "time": {"end": 3e9},
        **source([0, 0, 0], luminosity=4e38),
    }
    usual, careful = (run(tmp_path, radiation={"substeps": most}, **sections) for most in (100, 1))
    assert usual.last()["dens"].min() < 0.2e-15
    assert usual.history["kinetic_energy"][-1] == pytest.approx(careful.history["kinetic_energy"][-1], rel=0.1)
