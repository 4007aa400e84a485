"""Supernovae at random, and the momentum of remnants that the mesh does not resolve."""

import numpy as np
import pytest

from harness import natal
from runs import run, write_problem

PC, MYR, SUN, KM, MH = 3.0856776e18, 3.15576e13, 1.98841e33, 1e5, 1.6735328e-24
# Koyama & Inutsuka's (2002) cooling, joined to power laws for hot gas.
COOLING = (
    "T < 1.4e4 ? 2e-26 * (1e7 * exp(-1.184e5 / (T + 1000)) + 0.014 * sqrt(T) * exp(-92 / T))"
    " : T < 1e5 ? 7.5e-23 * (T / 1.4e4)^1.1 : max(6.5e-22 * (T / 1e5)^-0.7, 2.3e-27 * sqrt(T))"
)
STAR = {"density": 1, "bodies": [[20 * SUN, 0, 0, 0, 0, 0, 0]], "supernova_age": 0, "supernova_energy": 1e51}


def cold_gas(dx, cells=16, n=10):
    half = cells * dx * PC / 2
    return {
        "constants": {"nH": "density / (1.4 * mH)", "T": "temperature"},
        "mesh": {"cells": [cells] * 3, "lower": [-half] * 3, "upper": [half] * 3},
        "fluid": {
            "mean_molecular_weight": 1.27,
            "heating": "T < 2e4 ? 2e-26 * nH : 0",
            "cooling": f"nH^2 * ({COOLING})",
        },
        "initial": {"density": n * 1.4 * MH, "temperature": 160},
    }


def outward_momentum(gas):
    """In solar masses times km/s."""
    outward = sum(gas[f"vel{axis}"] * place for axis, place in zip("xyz", gas.position, strict=True)) / gas.r
    return (gas["dens"] * gas.volume * outward).sum() / (SUN * KM)


@pytest.mark.parametrize(
    ("dx", "cells", "cfl", "kinetic", "bound"),
    [
        pytest.param(1.7, 24, 0.3, 0, 0.2, marks=pytest.mark.slow),
        (4, 16, 0.3, 0, 0.06),
        (16, 16, 0.3, 0, 0.002),
        (16, 16, 0.02, 1, 0.002),
        (32, 4, 0.3, 0, 0.035),
    ],
)
def test_a_remnant_ends_with_kim_and_ostrikers_momentum(tmp_path, dx, cells, cfl, kinetic, bound):
    stars = STAR | {"supernova_mass": 10 * SUN, "supernova_kinetic": kinetic}
    time = {"end": 0.3 * MYR, "cfl": cfl}
    gas = run(tmp_path, **cold_gas(dx, cells), gravity={"G": 1e-20}, stars=stars, time=time).last()
    assert outward_momentum(gas) == pytest.approx(2.8e5 * 10**-0.17, rel=bound)


@pytest.mark.parametrize(("n", "isothermal", "precision"), [(1, False, "double"), (100, True, "single")])
def test_a_random_supernova_gives_the_terminal_momentum_of_its_density_across_levels(
    tmp_path, n, isothermal, precision
):
    sections = cold_gas(32, n=n)
    if isothermal:
        sections |= {"constants": {}, "fluid": {"sound_speed": KM}, "initial": {"density": n * 1.4 * MH}}
    sections["mesh"]["block"] = [4] * 3
    sections["initial"]["magnetic_field"] = [0, 0, 1e-6]
    result = run(
        tmp_path,
        **sections,
        refine={"levels": 1, "when": "abs(x + 150 * pc) < dx"},
        supernovae={"rate": "1 / (1000 * yr)", "position": [0, 0, 0]},
        time={"steps": 1},
        run={"precision": precision},
    )
    gas, last = result.last(), result.history[-1]
    assert set(gas.level[abs(gas["velx"]) > 1e2]) == {0, 1}
    assert outward_momentum(gas) == pytest.approx(2.8e5 * n**-0.17, rel=1e-4)
    assert abs(last["momentum_x"]) < (1e-6 if precision == "single" else 1e-13) * 2.8e5 * SUN * KM
    assert last["supernova_energy"] == pytest.approx(last["kinetic_energy"], rel=1e-6)


@pytest.mark.parametrize("override", ["fluid.cooling=0", "supernovae.terminal_momentum=false"])
def test_gas_that_cannot_cool_gets_the_whole_energy_as_heat_and_so_does_any_on_request(tmp_path, override):
    history = run(
        tmp_path, None, override, **cold_gas(16), supernovae={"rate": "1 / (1000 * yr)"}, time={"steps": 1}
    ).history
    assert np.diff(history["energy"])[0] == pytest.approx(1e51, rel=1e-3) and history["kinetic_energy"][1] < 1e30


def test_a_remnant_that_is_nearly_resolved_starts_with_sedovs_share_of_motion(tmp_path):
    history = run(tmp_path, **cold_gas(1), supernovae={"rate": "1 / (1000 * yr)"}, time={"steps": 1}).history
    assert np.diff(history["energy"])[0] == pytest.approx(1e51, rel=1e-6)
    assert history["kinetic_energy"][1] == pytest.approx(0.28e51, rel=1e-9)


QUIET = {"mesh": {"cells": [8] * 3}, "initial": {"density": 1, "pressure": 1e-6}}


def test_the_waits_are_those_of_a_poisson_process(tmp_path):
    history = run(tmp_path, **QUIET, supernovae={"rate": 1000, "energy": 1e-9}, time={"end": 1}).history
    assert np.array_equal(history["supernovae"][:-1], history["step"][:-1])
    waits = np.sort(history["dt"][1:-1])
    assert len(waits) == pytest.approx(1000, abs=3 * 1000**0.5)
    distance = abs(1 - np.exp(-1000 * waits) - np.arange(len(waits)) / len(waits)).max()
    assert distance < 1.63 / len(waits) ** 0.5  # Kolmogorov's test, at 1%


def test_the_places_follow_their_expressions_and_those_beyond_a_wall_are_left_out(tmp_path):
    result = run(
        tmp_path,
        mesh={"cells": [16, 16, 64], "upper": [1, 1, 4], "boundary": ["periodic", "periodic", "outflow"]},
        initial=QUIET["initial"],
        supernovae={
            "rate": 1e3,
            "energy": 1e-15,
            "mass": 1e-6,
            "position": ["3.5", "u1", "mod(n, 2) ? -1 : 2 + 0.3 * g1"],
        },
        time={"steps": 200},
    )
    gas = result.last()
    assert result.history["supernovae"][-1] == pytest.approx(100, abs=2)  # two may share a step
    mean = lambda values: np.average(values, weights=gas["ejecta"])  # noqa: E731
    sphere = 0.25**2 / 5
    assert mean((gas.x - 0.5) ** 2) == pytest.approx(sphere, rel=0.03)
    assert mean(gas.z) == pytest.approx(2, abs=0.09)
    assert (mean((gas.z - 2) ** 2) - sphere) ** 0.5 == pytest.approx(0.3, abs=0.06)


@pytest.mark.slow
def test_supernovae_on_a_refined_magnetised_mesh_conserve_and_change_no_bit_with_ranks_or_a_restart(tmp_path):
    sections = {
        "mesh": {"cells": [16] * 3, "block": [4] * 3},
        "refine": {"levels": 1, "when": "abs(x - 0.3) < dx && abs(y - 0.3) < dx"},
        "initial": {"density": "1 + 0.5 * sin(2 * pi * y)", "pressure": 0.1, "magnetic_field": [0.3, 0, 0.2]},
        "supernovae": {"rate": 200, "energy": 0.1, "mass": 0.01, "kinetic": 0.3},
        "time": {"steps": 14},
        "output": {"checkpoint_steps": 6},
    }
    one = run(tmp_path, **sections)
    history = one.history
    assert 2 < history["supernovae"][6] < history["supernovae"][-1]
    assert np.allclose(history["supernova_energy"], 0.1 * history["supernovae"], rtol=1e-13)
    assert np.ptp(history["mass"] - history["supernova_mass"]) < 1e-15
    assert np.ptp(history["energy"] - history["supernova_energy"]) < 1e-15
    assert max(abs(history[f"momentum_{axis}"]).max() for axis in "xyz") < 1e-15
    one.assert_identical(run(tmp_path, ranks=3, **sections))
    one.assert_identical(run(tmp_path, one.checkpoints[0], ranks=2))


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("supernovae.rate=-1", "supernovae.rate must be"),
        ("supernovae.kinetic=2", "supernovae.kinetic must be from 0 to 1"),
        ("supernovae.position=[x,0,0]", "supernovae.position has a fault"),
        ("supernovae.position=[0,0,1+u1]", "supernovae.position is outside the domain"),
        ("mesh.cells=[8,8]", "must have three entries with [supernovae]"),
        ("fluid.frozen=true", "exclude each other"),
        ("supernovae.energy=1e51", "supernovae.energy is for a problem in cgs"),
    ],
)
def test_bad_supernovae_are_refused(tmp_path, override, message):
    problem = write_problem(tmp_path / "p.toml", **QUIET, supernovae={"rate": 1, "energy": 1}, time={"end": 1})
    assert message in natal("check", problem, "mesh.boundary=outflow", override, status=2).stderr


def test_a_rate_without_its_unit_stops_the_run_at_once(tmp_path):
    problem = write_problem(tmp_path / "p.toml", **cold_gas(16), supernovae={"rate": 10}, time={"end": MYR})
    assert "supernovae.rate is 10" in natal("run", problem, "--out", tmp_path / "run", status=1).stderr


@pytest.mark.parametrize(("wall", "x"), [("periodic", 0.2), ("outflow", -5.5), ("reflecting", -6.5)])
def test_a_star_that_throws_out_nearly_all_its_mass_stays_in_its_place(tmp_path, wall, x):
    sections = cold_gas(1)
    sections["mesh"]["boundary"] = wall
    stars = STAR | {"bodies": [[100 * SUN, x * PC, 0.1 * PC, -0.3 * PC, 0, 0, 0]], "supernova_mass": 98.6 * SUN}
    result = run(tmp_path, **sections, gravity={"G": 1e-20}, stars=stars, time={"steps": 2})
    star = np.genfromtxt(result.folder / "stars.csv", delimiter=",", names=True)[-1]
    assert star["step"] == 2 and star["m"] == pytest.approx(1.4 * SUN, rel=1e-6)
    assert [star[axis] / PC for axis in "xyz"] == pytest.approx([x, 0.1, -0.3], abs=1e-6)


def test_a_supernova_in_a_corner_pushes_all_its_gas_outward(tmp_path):
    gas = run(
        tmp_path,
        mesh={"cells": [16] * 3, "upper": [128 * PC] * 3, "boundary": "reflecting"},
        fluid={"sound_speed": KM},
        initial={"density": 14 * MH},
        supernovae={"rate": "1 / (1000 * yr)", "position": [0, 0, 0]},
        time={"steps": 1},
    ).last()
    assert min(gas[f"vel{axis}"].min() for axis in "xyz") > -1
    assert outward_momentum(gas) == pytest.approx(2.8e5 * 10**-0.17, rel=1e-4)
