"""Self-gravity against exact solutions and conservation laws."""

import numpy as np
import pytest
from scipy.optimize import brentq

from harness import natal
from runs import example, run

BOX = {"lower": [-0.5] * 3, "upper": [0.5] * 3}


def sine_error(folder, cells, **sections):
    phase = " + ".join("xyz"[: len(cells)])
    gas = run(
        folder,
        mesh={"cells": cells, "block": [4] * len(cells)},
        initial={"density": f"2 + sin(2 * pi * ({phase}))", "pressure": 1},
        gravity={"G": 3, "tolerance": 1e-9},
        time={"steps": 0},
        **sections,
    ).last()
    amplitude = 4 * np.pi * 3 / (len(cells) * 4 * np.pi**2)
    return abs(gas["gpot"] / amplitude + np.sin(2 * np.pi * (gas.x + gas.y + gas.z))).max()


@pytest.mark.parametrize(
    "sections", [{}, {"refine": {"levels": 1, "when": "abs(x - 0.375) < 0.06 && y < 0.2 && z < 0.2"}}]
)
@pytest.mark.parametrize("dimensions", [1, 2, 3])
def test_a_sine_waves_potential_converges_at_second_order(tmp_path, dimensions, sections):
    coarse, fine = (sine_error(tmp_path, [cells] * dimensions, **sections) for cells in (32, 64))
    assert fine < 2e-3 and np.log2(coarse / fine) > 1.8


@pytest.mark.parametrize("cells", [16, 10])
def test_uniform_gas_has_no_potential(tmp_path, cells):
    gas = run(tmp_path, example("jeans"), f"mesh.cells={[cells] * 3}", "initial.density=1.6735", "time.steps=3").last()
    assert abs(gas["gpot"]).max() < 1e-14


def ball(centre, radius):
    distance = "sqrt(" + " + ".join(f"({axis} - {at})^2" for axis, at in zip("xyz", centre, strict=True)) + ")"
    return f"max(0, min(1, 0.5 + ({radius} - {distance}) * 64))"  # its edge is spread over a root cell


def ball_potential(gas, centre, radius):
    r = np.sqrt(sum((p - at) ** 2 for p, at in zip(gas.position, centre, strict=True)))
    return -4 / 3 * np.pi * radius**3 * np.where(r < radius, (3 - (r / radius) ** 2) / (2 * radius), 1 / r)


@pytest.mark.parametrize(
    ("centres", "sections"),
    [
        ([(0, 0, 0)], {}),
        ([(0.25, -0.1, 0.2)], {}),
        ([(0.25, -0.1, 0.2)], {"refine": {"levels": 2, "when": "hypot(hypot(x - 0.4, y + 0.2), z - 0.3) < 0.03"}}),
        ([(0.15, 0.1, 0.1), (-0.15, -0.15, -0.05)], {}),
        ([(0.28, 0.28, 0.28), (-0.28, -0.28, -0.28)], {}),
    ],
)
def test_isolated_spheres_have_their_potential_everywhere(tmp_path, centres, sections):
    gas = run(
        tmp_path,
        mesh={"cells": [64] * 3, "block": [8] * 3, **BOX},
        initial={"density": " + ".join(["1e-9"] + [ball(centre, 0.2) for centre in centres]), "pressure": 1},
        gravity={"G": 1, "boundary": "isolated"},
        time={"steps": 0},
        **sections,
    ).last()
    assert abs(gas["gpot"] / sum(ball_potential(gas, centre, 0.2) for centre in centres) - 1).max() < 0.0045


def test_an_isolated_box_full_of_gas_has_its_potential(tmp_path):
    """The potential of a rectangular prism (MacMillan 1930)."""
    size = (1, 2, 0.75)
    gas = run(
        tmp_path,
        mesh={"cells": [20, 40, 15], "upper": size, "boundary": "outflow"},
        initial={"density": 1, "pressure": 1},
        gravity={"G": 1},
        time={"steps": 0},
    ).last()
    exact = 0
    for corner in np.ndindex(2, 2, 2):
        d = [abs(end * length - p) for end, length, p in zip(corner, size, gas.position, strict=True)]
        r = np.sqrt(sum(x**2 for x in d))
        for a, b, c in (d, d[1:] + d[:1], d[2:] + d[:2]):
            exact -= b * c * np.arctanh(a / r) - a**2 / 2 * np.arctan(b * c / (a * r))
    assert abs(gas["gpot"] / exact - 1).max() < 0.005


@pytest.mark.parametrize(
    "refine", [[], ["refine.levels=2", "refine.when=abs(x - 0.3) < 0.05"]], ids=["uniform", "adaptive"]
)
@pytest.mark.parametrize(
    "gas", [[], ["fluid.gamma=2", "initial.pressure=0.5 + 1e-4 * cos(2 * pi * x)"]], ids=["isothermal", "ideal"]
)
def test_jeans_waves_oscillate_and_grow_as_theory_has_it(tmp_path, gas, refine):
    def amplitude(number, end):
        last = run(
            tmp_path, example("jeans"), f"constants.jeans_number={number}", f"time.end={end}", *gas, *refine
        ).last()
        return 2e4 * last.mean((last["dens"] - 1) * np.cos(2 * np.pi * last.x))

    assert amplitude(2, 0.3) == pytest.approx(np.cosh(2 * np.pi * 3**0.5 * 0.3), rel=6e-4)
    period = 1 / (1 - 0.5**2) ** 0.5
    assert amplitude(0.5, period) == pytest.approx(1, abs=5e-4)
    assert abs(amplitude(0.5, 1.25 * period)) < 0.005  # a phase within 0.07%


def test_barotropic_gas_has_its_pressure_and_its_sound_speed(tmp_path):
    speed = (1 + 1.4 * 4**0.4) ** 0.5
    for cells, field in (([128], {}), ([128], {"magnetic_field": [1, 0, 0]}), ([128, 16, 16], {})):
        gas = run(
            tmp_path,
            mesh={"cells": cells},
            fluid={"sound_speed": 1, "stiffening_density": 0.5, "stiff_gamma": 1.4},
            initial={
                "density": "2 + 2e-5 * sin(2 * pi * x)",
                "velocity": [f"{speed}e-5 * sin(2 * pi * x)", 0, 0],
                **field,
            },
            time={"end": 0.4},
        ).last()
        assert np.allclose(gas["pres"], gas["dens"] * (1 + (2 * gas["dens"]) ** 0.4), rtol=1e-13)
        assert gas.mean(abs((gas["dens"] - 2) / 2e-5 - np.sin(2 * np.pi * (gas.x - speed * 0.4)))) < 3e-3


@pytest.mark.slow
def test_a_cold_sphere_collapses_on_the_free_fall_curve(tmp_path):
    """At 0.8 of the free-fall time, when it is 6.8 times as dense."""
    result = run(
        tmp_path,
        mesh={"cells": [32] * 3, "block": [4] * 3, "boundary": "outflow", **BOX},
        refine={"levels": 1, "when": "density > 0.01"},
        fluid={"sound_speed": 0.003},
        initial={"density": f"1e-6 + {ball((0, 0, 0), 0.35)}"},
        gravity={"G": 3 * np.pi / 32},
        time={"end": 0.8},
    )
    angle = brentq(lambda a: 2 / np.pi * (a + np.sin(2 * a) / 2) - 0.8, 0, np.pi / 2)
    gas = result.last()
    assert gas["dens"][gas.r < 0.08].mean() == pytest.approx(np.cos(angle) ** -6, rel=0.012)


def total_energy(history):
    return history["energy"] + history["potential_energy"]


@pytest.mark.slow
def test_evrards_collapse_keeps_its_energy(tmp_path):
    small = "mesh.cells=[32,32,32]", "mesh.block=[8,8,8]", "refine.levels=2", "refine.when=density * dx^3 > 5e-4"
    history = run(tmp_path, example("evrard"), *small).history
    assert history["potential_energy"][0] == pytest.approx(-2 / 3, rel=0.02)
    assert history["potential_energy"].min() < -1.5
    assert abs(total_energy(history) / total_energy(history)[0] - 1).max() < 0.004


def test_a_periodic_uniform_mesh_conserves_momentum_and_energy(tmp_path):
    result = run(
        tmp_path,
        mesh={"cells": [32, 16, 16], "upper": [2, 1, 1]},
        initial={
            "density": "1 + 4 * exp(-20 * ((x - 0.7)^2 + (y - 0.4)^2)) + x * z",
            "pressure": 1,
            "magnetic_field": [0, 1, 0],
        },
        gravity={"G": 1, "tolerance": 1e-13},
        time={"end": 0.3},
    )
    history = result.history
    assert abs(history["potential_energy"][-1] - history["potential_energy"][0]) > 0.1
    result.assert_conserves(energy=False)
    assert abs(total_energy(history) / total_energy(history)[0] - 1).max() < 1e-12


def test_a_clump_that_crosses_a_refinement_edge_keeps_its_speed(tmp_path):
    result = run(
        tmp_path,
        mesh={"cells": [32, 16, 16], "block": [4] * 3, "upper": [2, 1, 1]},
        refine={"levels": 1, "when": "abs(x - 1.25) < 0.1"},
        fluid={"sound_speed": 1},
        initial={
            "density": "0.1 + 30 * exp(-((x - 0.6)^2 + (y - 0.5)^2 + (z - 0.5)^2) / 0.15^2)",
            "velocity": [2, 0, 0],
        },
        gravity={"G": 0.6},
        time={"end": 0.3},
    )
    assert result.drift("momentum_x", result.history["mass"][0]) < 1e-12


@pytest.mark.parametrize("when", ["1", "level < 2 || abs(x - 0.5) < 0.1", "abs(x - 0.5) < 0.42"])
def test_levels_that_fill_a_periodic_box_keep_a_steady_potential(tmp_path, when):
    history = run(
        tmp_path,
        mesh={"cells": [32], "block": [4]},
        refine={"levels": 3, "when": when},
        initial={"density": "1 + 2 * exp(-((x - 0.5) / 0.1)^2)", "pressure": 1},
        gravity={"G": 0.3},
        time={"steps": 300},
    ).history
    assert np.ptp(total_energy(history)) < 1e-4 * abs(history["potential_energy"][0])


def test_refinement_follows_the_jeans_length(tmp_path):
    gas = run(
        tmp_path, example("jeans"), "mesh.cells=[64]", "refine.levels=5", "refine.when=jeans_length < 24 * dx"
    ).last()
    assert gas.level.max() >= 2 and gas.level.min() == 0
    assert (0.5 / np.sqrt(gas["dens"]) / gas.volume).min() > 0.8 * 24


def test_the_jeans_length_of_cold_magnetised_gas_comes_from_its_entropy(tmp_path):
    """It is 46 cells long. Under finer cells the total energy has no heat left, and would make it 0."""
    gas = run(
        tmp_path,
        mesh={"cells": [64, 64], "block": [8, 8]},
        refine={"levels": 1, "when": "jeans_length < 4 * dx || abs(x - 0.5) < 0.05 && t == 0"},
        fluid={"dual_energy": True},
        initial={
            "density": 1,
            "pressure": 1e-5,
            "velocity": ["0.2 * sin(4 * pi * y)", "0.2 * sin(4 * pi * x)", 0],
            "magnetic_field": [1, 0.5, 0],
        },
        gravity={"G": 1e-4},
        time={"end": 0.1},
    ).last()
    assert gas.level.max() == 0


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["mesh.cells=[16,16]"], "needs three dimensions"),
        (["mesh.cells=[4,64,4]"], "at most 8 times as long"),
        (["gravity.boundary=periodic"], "is periodic, but mesh.boundary is not"),
    ],
)
def test_gravity_that_cannot_be_solved_is_refused(overrides, message):
    assert message in natal("check", example("evrard"), "refine.levels=0", *overrides, status=2).stderr
