"""Flows that would lose their density or pressure."""

import numpy as np
import pytest

from harness import DEVICE, natal
from runs import example, run, write_problem


def assert_physical(gas):
    assert all(np.isfinite(values).all() for values in gas.fields.values())
    assert gas["dens"].min() > 0 and gas["pres"].min() > 0


def test_first_order_fluxes_save_a_near_vacuum_and_conserve(tmp_path):
    result = run(
        tmp_path,
        mesh={"cells": [64, 64], "lower": [-1, -1]},
        fluid={"limiter": "mc"},
        initial={"density": 1, "pressure": 1e-3, "velocity": ["8 * sin(pi * x)", "5 * sin(pi * y)", "9 * sign(x)"]},
        time={"end": 0.05},
    )
    assert result.history["repaired_cells"].sum() > 0 and result.history["floored_cells"].sum() == 0
    result.assert_conserves()
    assert_physical(result.last())


@pytest.mark.slow
@pytest.mark.parametrize(("precision", "rounding"), [("double", 1e-12), ("single", 1e-5)])
@pytest.mark.parametrize(("cells", "levels"), [("[64,64]", 2), ("[32,32,32]", 0)])
def test_a_blast_at_plasma_beta_one_thousandth_runs_to_the_end(tmp_path, cells, levels, precision, rounding):
    blast = "initial.magnetic_field=[10,10,0]", "initial.pressure=r < 0.1 ? 1000 : 0.1", "time.end=0.008"
    mesh = f"mesh.cells={cells}", f"refine.levels={levels}"
    result = run(tmp_path, example("blast"), *blast, *mesh, "fluid.riemann=hlld", "--precision", precision)
    assert result.history["time"][-1] == 0.008
    assert result.history["repaired_cells"].sum() > 0
    assert result.history["max_div_b"].max() < rounding
    result.assert_conserves(rounding, energy=False)
    assert result.drift("energy") < 1e-6  # what the floors add
    assert_physical(result.last())


def low_beta_blast(cells):
    """At a plasma beta of 1e-5. The blast has the energy of 1,000 in a fifth of the box's width."""
    dimensions = len(cells)
    return {
        "mesh": {"cells": cells, "block": [8] * dimensions, "lower": [-0.5] * dimensions, "upper": [0.5] * dimensions},
        "refine": {"levels": 1, "when": "r < 0.05" if dimensions == 2 else "x > 0.4 && y > 0.4 && z > 0.4"},
        "initial": {"density": 1, "pressure": "r < 0.1 ? 1000 : 0.05", "magnetic_field": [80, 50, 33]},
        "time": {"end": 0.004},
    }


@pytest.mark.slow
@pytest.mark.parametrize("cells", [[48, 48], [24, 24, 24]])
def test_a_blast_at_a_low_plasma_beta_makes_no_energy(tmp_path, cells):
    result = run(tmp_path, **low_beta_blast(cells))
    first = result.first()
    assert np.ptp(result.history["energy"]) < 1e-3 * first.mean(1.5 * first["pres"])
    assert result.history["max_div_b"].max() < 1e-12
    assert_physical(result.last())


def test_the_poynting_flux_of_the_faces_loses_such_cells(tmp_path):
    assert run(tmp_path, **low_beta_blast([48, 48]), fluid={"poynting_flux": "faces"}).history["floored_cells"].any()


def test_the_turn_to_the_edges_survives_a_restart_on_other_ranks(tmp_path):
    problem = write_problem(tmp_path / "blast.toml", **low_beta_blast([48, 48]))
    part = run(tmp_path, problem, "time.steps=9", ranks=2)
    natal("run", part.folder, "time.steps=100000", "--device", DEVICE)
    type(part)(part.folder).assert_identical(run(tmp_path, problem))


def test_the_alfven_limit_holds_and_its_mass_is_reported(tmp_path):
    result = run(tmp_path, example("orszag_tang"), "mesh.cells=[32,32]", "fluid.alfven_limit=0.9", "time.end=0.3")
    gas, history = result.last(), result.history
    assert np.sqrt((gas["magx"] ** 2 + gas["magy"] ** 2) / gas["dens"]).max() < 0.9 * (1 + 1e-12)
    assert history["added_mass"][-1] > 1e-4
    assert abs(history["mass"] - history["mass"][0] - history["added_mass"]).max() < 1e-13


@pytest.mark.parametrize(("limit", "warnings"), [(0.9, 1), (1.2, 0)])
def test_a_floor_that_adds_a_twentieth_of_the_mass_gets_one_warning(tmp_path, limit, warnings):
    settings = "mesh.cells=[32,32]", f"fluid.alfven_limit={limit}", "time.end=0.3"
    said = natal("run", example("orszag_tang"), *settings, "--out", tmp_path / "run", "--device", DEVICE).stderr
    history = np.genfromtxt(tmp_path / "run" / "history.csv", delimiter=",", names=True)
    assert history["added_mass"][-1] > 0
    assert said.count("raise fluid.alfven_limit") == warnings == (history["added_mass"] > history["mass"] / 20).any()


def test_floors_hold(tmp_path):
    tube = "initial.density=1", "initial.pressure=0.4", "initial.velocity=[3*sign(x-0.5),0,0]", "time.end=0.1"
    gas = run(tmp_path, example("sod"), *tube, "fluid.density_floor=0.05", "fluid.pressure_floor=0.02").last()
    assert gas["dens"].min() == pytest.approx(0.05) and gas["pres"].min() >= 0.02 * (1 - 1e-6)


def test_a_step_that_is_too_long_is_retried(tmp_path):
    """The inflow starts far faster than the step allows for."""
    result = run(
        tmp_path,
        mesh={"cells": [64], "boundary": [["inflow", "outflow"]]},
        fluid={"sound_speed": 1},
        initial={"density": 1, "velocity": ["x < 0 ? 300 : 0", 0, 0]},
        time={"steps": 20},
    )
    assert result.history["dt"][1] < 0.4 / 64 / 2
    assert_physical(result.last())


def test_a_run_beyond_repair_names_the_place_level_and_time(tmp_path):
    path = write_problem(
        tmp_path / "p.toml",
        mesh={"cells": [32], "boundary": "inflow"},
        initial={"density": 1, "pressure": 1, "velocity": ["x > 1 && t > 0.05 ? sqrt(-1) : 0", 0, 0]},
        time={"end": 1},
    )
    message = natal("run", path, "--out", tmp_path / "out", "--device", DEVICE, status=1).stderr
    assert "at (0.9" in message and "on level 0" in message and "t = 0.0" in message
    assert (tmp_path / "out" / "natal_hdf5_plt_cnt_0000.h5").exists()
    assert "nan" not in (tmp_path / "out" / "history.csv").read_text()


@pytest.mark.parametrize("fluid", [{"gamma": 1.1}, {"gamma": 1.1, "dual_energy": True}, {"gamma": 5 / 3}])
def test_a_front_that_enters_a_void_takes_no_more_steps_with_the_mc_limiter(tmp_path, fluid):
    ball = "(hypot(x - 0.5, y - 0.5) < 0.2)"
    velocity = ["3 - 10 * sin(2 * pi * (x - 0.5))", "5 * sin(2 * pi * x)", 0]
    sections = {
        "mesh": {"cells": [64, 64]},
        "initial": {"density": f"1e-7 + {ball}", "pressure": f"1e-7 + 10 * {ball}", "velocity": velocity},
        "time": {"end": 0.05, "steps": 1000},
    }
    mc, van_leer = (run(tmp_path, fluid=fluid | {"limiter": name}, **sections).history for name in ("mc", "van_leer"))
    assert mc["time"][-1] == 0.05 and len(mc) < 1.2 * len(van_leer)


@pytest.mark.parametrize("seed", [0, 43, 46])
def test_dual_energy_makes_no_energy_where_clouds_in_a_hot_wind_cross_a_refinement_edge(tmp_path, seed):
    """Flux correction overdraws the thin cells beside a cloud. Their entropy must not pay that debt."""
    random = np.random.default_rng(seed)
    clouds = []
    for _ in range(12):
        x, y = random.random(2)[0], 0.5 + 0.08 * random.normal()
        radius, density = 0.02 + 0.05 * random.random(), 10 ** random.uniform(3, 7)
        clouds.append(f"((x - {x:.4f})^2 + (y - {y:.4f})^2 < {radius**2:g} ? {density:g} : 0)")
    wind, drift = 1.5 * random.normal(size=3), random.normal(size=3) * 10 ** random.uniform(-2, -0.3)
    history = run(
        tmp_path,
        constants={"cloud": "+".join(clouds)},
        mesh={"cells": [16, 16], "block": [8, 8]},
        refine={"levels": 1, "when": "y > 0.2 && y < 0.3"},
        fluid={"dual_energy": True},
        initial={
            "density": "1 + cloud",
            "pressure": f"cloud > 0 ? {10 ** random.uniform(-3, 0):g} : 1",
            "velocity": [f"cloud > 0 ? {slow:.3f} : {fast:.3f}" for fast, slow in zip(wind, drift, strict=True)],
        },
        time={"steps": 600},
    ).history
    assert np.diff(history["energy"]).max() < 1e-3 * history["energy"][0]
    assert history["dt"][1:].min() > 0.15 * np.median(history["dt"])
