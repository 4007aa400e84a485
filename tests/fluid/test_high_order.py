"""What PPM and WENO buy over linear reconstruction, and that they keep it across levels."""

import numpy as np
import pytest

from runs import example, run, write_problem

wide = pytest.mark.parametrize("method", ["ppm", "weno"])


def change(result, *names):
    first, last = result.first(), result.last()
    return np.linalg.norm([first.mean(abs(last[name] - first[name])) for name in names])


def alfven_error(folder, cells, method, refined=False):
    """A circularly polarised wave along (1, 2), after one period."""
    sections = {
        "constants": {"phase": "2 * pi * (x / 2 + y)", "k": "pi * sqrt(5)", "across": "0.1 * sin(phase) / sqrt(5)"},
        "mesh": {"cells": [2 * cells, cells], "upper": [2, 1], "block": [8, 8]},
        "refine": {"levels": int(refined), "when": "abs(x - 1) < 0.2 && abs(y - 0.5) < 0.1"},
        "fluid": {"reconstruction": method},
        "initial": {
            "density": 1,
            "pressure": 0.1,
            "velocity": ["2 * across", "-across", "-0.1 * cos(phase)"],
            "magnetic_field": ["1 / sqrt(5)", "2 / sqrt(5)", "0.1 * cos(phase)"],
            "vector_potential": [0, 0, "0.1 * cos(phase) / k"],
        },
        "time": {"end": "2 / sqrt(5)"},
    }
    result = run(folder, **sections)
    assert result.history["max_div_b"].max() < 1e-12
    return change(result, "magx", "magy", "magz")


@wide
@pytest.mark.parametrize("refined", [False, True], ids=["uniform", "refined"])
def test_an_oblique_alfven_wave_is_far_more_accurate(tmp_path, method, refined):
    error = alfven_error(tmp_path, 32, method, refined)
    assert error < (1.5e-4 if refined else 6e-5)
    assert error < alfven_error(tmp_path, 32, "linear", refined) / 25


def contact_error(folder, cells, method, refined):
    """An oblique wave of density at uniform pressure starts from its exact cell means on both levels."""
    inside = "abs(x - 0.5) < 0.25 && abs(y - 0.5) < 0.25"
    half_cell = f"pi / {cells} / ({inside} ? 2 : 1)" if refined else f"pi / {cells}"
    wave = f"0.2 * sin(2 * pi * (x + y)) * (sin({half_cell}) / ({half_cell}))^2"
    near = 0.25 - 3 / cells
    result = run(
        folder,
        mesh={"cells": [cells, cells], "block": [8, 8]},
        refine={"levels": int(refined), "when": f"abs(x - 0.5) < {near} && abs(y - 0.5) < {near}"},
        fluid={"reconstruction": method},
        initial={"density": f"1 + {wave}", "pressure": 0.3, "velocity": [1.25, 0.75, 0]},
        time={"end": 0.5},
    )
    assert not refined or result.last().mean(result.last().level) == 0.25
    return change(result, "dens")


@wide
def test_a_wave_keeps_third_order_across_subcycled_levels(tmp_path, method):
    coarse, fine = (contact_error(tmp_path, cells, method, True) for cells in (32, 64))
    assert np.log2(coarse / fine) > 2.9
    assert fine < 1.2 * contact_error(tmp_path, 64, method, False)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "cells", "errors"),
    [("shu_osher", 256, {"ppm": 0.85, "weno": 0.65}), ("interacting_blasts", 400, {"ppm": 0.65, "weno": 0.7})],
)
def test_shocks_among_waves_are_nearer_to_a_fine_run(tmp_path, name, cells, errors):
    def density(method, *more):
        gas = run(tmp_path, example(name), f"fluid.reconstruction={method}", *more).last()
        return gas["dens"][gas.order()].reshape(cells, -1).mean(axis=1)

    fine = density("linear", f"mesh.cells=[{12 * cells}]", "fluid.limiter=mc")
    linear = abs(density("linear") - fine).mean()
    for method, share in errors.items():
        assert abs(density(method) - fine).mean() / linear < share


@wide
def test_a_field_loop_decays_less_and_stays_in_its_plane(tmp_path, method):
    def loop(method):
        return run(
            tmp_path, example("field_loop"), "mesh.cells=[64,32]", "time.end=1", f"fluid.reconstruction={method}"
        )

    result = loop(method)
    assert result.drift("magnetic_energy") / loop("linear").drift("magnetic_energy") < 0.5
    assert abs(result.last()["magz"]).max() < 1e-15


@pytest.mark.slow
def test_a_vortex_at_mach_one_hundredth_keeps_more_of_its_energy(tmp_path):
    def loss(method):
        small = "mesh.cells=[32,32]", "time.end=0.3"
        return run(tmp_path, example("gresho"), *small, f"fluid.reconstruction={method}").drift("kinetic_energy")

    linear = loss("linear")
    assert loss("ppm") / linear < 0.07
    assert loss("weno") / linear < 0.2


@pytest.mark.slow
def test_a_shear_layer_rolls_up_as_on_a_finer_mesh_and_its_dye_stays_in_bounds(tmp_path):
    def dye(method, cells):
        options = f"mesh.cells=[{cells},{2 * cells}]", "refine.levels=0", "time.end=1.5", "fluid.limiter=van_leer"
        gas = run(tmp_path, example("kelvin_helmholtz"), *options, f"fluid.reconstruction={method}").last()
        assert 0 <= gas["dye"].min() and gas["dye"].max() <= 1
        return gas["dye"][gas.order()].reshape(64, cells // 32, 32, -1).mean(axis=(1, 3))

    fine = dye("weno", 64)
    linear = abs(dye("linear", 32) - fine).mean()
    assert abs(dye("ppm", 32) - fine).mean() / linear < 0.8
    assert abs(dye("weno", 32) - fine).mean() / linear < 0.8


@pytest.mark.slow
def test_turbulence_keeps_its_power_to_smaller_scales(tmp_path):
    def power(method, cells):
        gas = run(
            tmp_path,
            mesh={"cells": [cells] * 3, "block": [16] * 3},
            fluid={"sound_speed": 1, "reconstruction": method},
            initial={"density": 1},
            turbulence={"mach": 1, "wavenumbers": [1, 2]},
            time={"end": 0.4},
            run={"precision": "single"},
        ).last()
        velocity = np.array([gas[f"vel{axis}"][gas.order()].reshape([cells] * 3) for axis in "xyz"])
        modes = (abs(np.fft.fftn(velocity, axes=(1, 2, 3), norm="forward")) ** 2).sum(axis=0)
        k = np.linalg.norm(np.meshgrid(*[np.fft.fftfreq(cells, 1 / cells)] * 3), axis=0)
        return np.bincount(np.rint(k).astype(int).ravel(), modes.ravel())[1:16]

    fine = power("weno", 64)
    shares = {method: power(method, 32) / fine for method in ("linear", "ppm", "weno")}
    halved_at = {method: 1 + np.argmax(share < 0.5) for method, share in shares.items()}
    assert min(halved_at["ppm"], halved_at["weno"]) >= 1.8 * halved_at["linear"] > 3


@wide
def test_the_double_mach_reflection_has_its_shocks_in_place_without_a_floor(tmp_path, method):
    """The incident shock is where Rankine and Hugoniot put it. The Mach stem is a normal shock on the wall."""
    result = run(tmp_path, example("double_mach"), "mesh.cells=[144,48]", f"fluid.reconstruction={method}")
    gas, top = result.last(), 1 - 8.5 / 48
    front = {y: gas.x[np.isclose(gas.y, y) & (gas["dens"] > 4.7)].max() for y in (top, 0.5 / 48)}
    assert front[top] == pytest.approx((top + 4) / np.sqrt(3), abs=1 / 48)
    behind = np.isclose(gas.y, 0.5 / 48) & (abs(gas.x - front[0.5 / 48] + 0.07) < 0.03)
    assert gas["pres"][behind].mean() == pytest.approx((7 * (front[0.5 / 48] / 0.2) ** 2 - 1) / 6, rel=0.1)
    assert result.history["floored_cells"].sum() == 0


@wide
def test_the_entropy_keeps_a_cold_fast_contact_at_one_pressure(tmp_path, method):
    gas = run(
        tmp_path,
        mesh={"cells": [64]},
        fluid={"reconstruction": method, "dual_energy": True},
        initial={"density": "abs(x - 0.5) < 0.2 ? 100 : 1 + x * (1 - x)", "pressure": 1e-6, "velocity": [10, 0, 0]},
        time={"end": 0.1},
    ).last()
    assert np.ptp(gas["pres"]) < 1e-9 * 1e-6


@pytest.mark.parametrize(("method", "precision"), [("ppm", "double"), ("weno", "double"), ("weno", "single")])
def test_a_blast_stays_its_own_mirror_image(tmp_path, method, precision):
    problem = write_problem(
        tmp_path / "p.toml",
        mesh={"cells": [32, 32], "lower": [-1, -1], "block": [8, 8]},
        refine={"levels": 1, "when": "gradient(pressure) > 1"},
        fluid={"reconstruction": method},
        initial={"density": 1, "pressure": "r < 0.15 ? 1e3 : 1e-2"},
        time={"steps": 30},
        run={"precision": precision},
    )
    result = run(tmp_path, problem)
    gas, rounding = result.last(), 1e-11 if precision == "double" else 1e-4
    assert abs(gas["dens"][gas.order()] - gas["dens"][gas.order((-1, 1, 1))]).max() < rounding
    result.assert_conserves(rounding / 10)
