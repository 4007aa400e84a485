"""Radiation across levels, ranks and restarts, and what natal says about its keys."""

import re

import numpy as np
import pytest

from harness import DEVICE, natal
from radiating import A_RAD, C, source
from runs import Run, run, write_problem

LIGHT_SPEED = 3e6


def lit_cloud(dimensions, walls):
    """A moving cloud, thin to thick, with both bands. A refined patch sweeps over its source."""
    size = 1e15
    return {
        "mesh": {"cells": [32 if dimensions < 3 else 16] * dimensions, "block": [4] * dimensions}
        | {"upper": [size] * dimensions, "boundary": walls},
        "refine": {
            "levels": 2 if dimensions < 3 else 1,
            "when": "hypot(x - 2e14 - 5e5 * t, y - 4e14 * (y > 0)) + z < dx",
        },
        "initial": {
            "density": "10^(-14 + 2.5 * sin(2 * pi * x / 1e15) * cos(2 * pi * y / 1e15))",
            "temperature": "30 + 10 * cos(2 * pi * (x + z) / 1e15)",
            "velocity": [3e4, -2e4, 1e4],
        },
        "radiation": {"light_speed": LIGHT_SPEED},
        "time": {"steps": 10 if dimensions < 3 else 5},
        "output": {"checkpoint_steps": 3},
    } | source([3.7e14, 4e14, 1e14], luminosity=power(dimensions), ultraviolet_luminosity=power(dimensions))


def power(dimensions):
    return 1e4 * 1e15 ** (dimensions - 1)


@pytest.mark.parametrize(("dimensions", "walls"), [(1, "periodic"), (2, "reflecting"), (3, "periodic")])
def test_energy_is_conserved_across_levels(tmp_path, dimensions, walls):
    done = run(tmp_path, **lit_cloud(dimensions, walls))
    history = done.history
    assert done.last().level.max() > done.last().level.min()
    total = history["energy"] + C / LIGHT_SPEED * (history["radiation_energy"] + history["ultraviolet_energy"])
    assert total[-1] > 1.01 * total[0]
    assert abs((total - 2 * power(dimensions) * history["time"]) / total[0] - 1).max() < 1e-14


@pytest.mark.slow
@pytest.mark.parametrize("precision", ["single", "double"])
def test_ranks_and_restarts_change_no_bit(tmp_path, precision):
    problem = lit_cloud(2, [["outflow", "inflow"], ["reflecting", "diode"]]) | {"run": {"precision": precision}}
    whole = run(tmp_path, **problem)
    whole.assert_identical(run(tmp_path, ranks=3, **problem))
    part = run(tmp_path, **problem | {"time": {"steps": 3}})
    natal("run", part.folder, "time.steps=10", "--device", DEVICE, ranks=2)
    whole.assert_identical(Run(part.folder))


@pytest.mark.parametrize(("opacity", "crossings", "bound"), [(0, 3, 1e-11), (30, 10, 4e-3), (3000, 30, 2e-5)])
def test_a_steady_flux_passes_through_refined_cells(tmp_path, opacity, crossings, bound):
    """E falls along a straight line in a slab that scatters. In a clear one, a beam fills the dark."""
    line = "100 * (20 - 10 * x)^0.25"
    last = run(
        tmp_path,
        mesh={"cells": [32], "block": [4], "boundary": "inflow"},
        refine={"levels": 2, "when": "abs(x - 0.55) < dx"},
        fluid={"frozen": True},
        initial={"density": 1, "temperature": 10}
        | (
            {"radiation_temperature": line, "reduced_flux": [f"1 / ({3 * opacity} * (2 - x))", 0, 0]}
            if opacity
            else {"radiation_temperature": "x < 0 ? 100 : 0", "reduced_flux": [1, 0, 0]}
        ),
        radiation={"opacity": opacity, "planck_opacity": 0, "light_speed": "clight"},
        time={"end": crossings / C},
    ).last()
    exact = A_RAD * 100**4 * (20 - 10 * last.x if opacity else 1)
    assert abs(last["radiation_energy"] / exact - 1)[last.x < 0.9].max() < bound


PLAIN = {
    "mesh": {"cells": [16], "upper": [1e15]},
    "initial": {"density": 1e-18, "temperature": 10, "velocity": [1e5, 0, 0]},
    "radiation": {},
    "time": {"steps": 2},
}


def test_radiation_can_be_added_when_a_run_continues_and_is_exported(tmp_path):
    first = run(tmp_path, **{name: keys for name, keys in PLAIN.items() if name != "radiation"})
    natal("run", first.folder, "time.steps=4", "radiation.opacity=1", "--device", DEVICE)
    assert np.allclose(Run(first.folder).last()["radiation_energy"], A_RAD * 1e4, rtol=1e-6, atol=0)
    cells = np.genfromtxt(natal("export", first.folder).stdout.splitlines(), delimiter=",", names=True)
    assert np.allclose(cells["dust_temperature"], 10) and (cells["radiation_energy"] > 0).all()


def test_the_default_speed_is_reported_and_a_low_one_draws_a_warning(tmp_path):
    problem = write_problem(tmp_path / "problem.toml", **PLAIN)
    done = natal("run", problem, "--out", tmp_path / "default")
    said = done.stdout + done.stderr
    sound = np.sqrt(5 / 3 * 1.380649e-16 * 10 / 1.6735328e-24)
    assert float(re.search(r"radiation.light_speed = ([\d.e+]+)", said)[1]) == pytest.approx(30 * (1e5 + sound), 1e-5)
    assert "warning" not in said
    slow = natal("run", problem, "radiation.light_speed=3e5", "--out", tmp_path / "slow")
    assert slow.stderr.count("warning: radiation.light_speed = 3e+05 is too low") == 1


def test_the_default_speed_allows_for_turbulence(tmp_path):
    problem = write_problem(tmp_path / "problem.toml", **PLAIN, turbulence={"mach": 50})
    done = natal("run", problem, "mesh.cells=[16,16]", "mesh.upper=[1e15,1e15]", "--out", tmp_path / "out")
    speed = float(re.search(r"radiation.light_speed = ([\d.e+]+)", done.stdout + done.stderr)[1])
    gas = Run(tmp_path / "out").first()
    assert 0.5 < speed / (30 * np.hypot(gas["velx"], gas["vely"]).max()) < 2 and "warning" not in done.stderr


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ("radiation.opacity=-1", "radiation.opacity cannot be negative"),
        ("radiation.opacity=5-temperature", "radiation.opacity is negative or not finite at"),
        ("radiation.opacity=1 radiation.planck_opacity=log(-x)", "radiation.planck_opacity is negative or not finite"),
        ("radiation.planck_opacity=1", "must both be expressions"),
        ("initial.pressure=1", "initial.pressure leaves the units open, but [radiation] needs a problem in cgs"),
        ("gravity.G=1", 'gravity.G must be "G", since [radiation] needs a problem in cgs'),
        ("fluid.sound_speed=1", "fluid.sound_speed makes the gas isothermal"),
        ("radiation.light_speed=2*clight", "radiation.light_speed cannot be above clight"),
        ("radiation.light_speed=0", "radiation.light_speed must be"),
        ("initial.radiation_temperature=-5", "initial.radiation_temperature is negative"),
        ("initial.reduced_flux=[1,1,0]", "initial.reduced_flux must have a length of 1 at most"),
        ("radiation.outside_temperature=5", "radiation.outside_temperature has no effect"),
        ("radiation.ultraviolet=1", "radiation.ultraviolet has no way in"),
        ("radiation.ultraviolet_opacity=1", "radiation.ultraviolet_opacity"),
        ("radiation.opacity=1 radiation.dust_to_gas=2", "radiation.dust_to_gas needs"),
        ("radiation.substeps=0", "radiation.substeps must be"),
        ("initial.temperature=x<5e14?10:100", "initial.radiation_temperature is required"),
        ("initial.temperature=6000", "initial.radiation_temperature is required"),
        ("chemistry.temperatures=[10,1e4]", "chemistry.temperatures cannot go with [radiation]"),
    ],
)
def test_bad_input_is_refused_by_name(tmp_path, changes, message):
    problem = write_problem(tmp_path / "problem.toml", **PLAIN)
    assert message in natal("run", problem, *changes.split(), "--out", tmp_path / "out", status=2).stderr


def test_an_opacity_that_turns_negative_stops_the_run(tmp_path):
    problem = write_problem(tmp_path / "problem.toml", **PLAIN)
    done = natal("run", problem, "radiation.opacity=1-t", "--out", tmp_path / "out", status=1)
    assert "radiation.opacity is negative or not finite at" in done.stderr


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("initial.radiation_temperature=10-t", "initial.radiation_temperature is negative or not finite beyond"),
        ("initial.radiation_temperature=sqrt(100-t)", "initial.radiation_temperature is negative or not finite beyond"),
        ("initial.reduced_flux=[t,0,0]", "initial.reduced_flux is longer than 1 or not finite beyond"),
    ],
)
def test_inflowing_radiation_that_turns_bad_stops_the_run(tmp_path, change, message):
    problem = write_problem(tmp_path / "problem.toml", **PLAIN)
    assert message in natal("run", problem, "mesh.boundary=inflow", change, "--out", tmp_path / "out", status=1).stderr


def test_a_spectrum_needs_ionising_photons(tmp_path):
    problem = write_problem(tmp_path / "problem.toml", **PLAIN, **source([0, 0, 0], luminosity=1, blackbody=4e4))
    assert "blackbody is for the rays" in natal("check", problem, status=2).stderr


def test_a_luminosity_needs_radiation(tmp_path):
    sections = {name: keys for name, keys in PLAIN.items() if name != "radiation"} | source([0, 0, 0], luminosity=1)
    done = natal("check", write_problem(tmp_path / "problem.toml", **sections), status=2)
    assert "luminosity has no effect without a [radiation] section" in done.stderr


@pytest.mark.parametrize("starlight", [True, False])
def test_a_protostar_shines_with_its_own_luminosity_unless_it_is_left_out(tmp_path, starlight):
    """The gas is too thin to feed the star or to hold energy, so the light is all that the box gains."""
    done = run(
        tmp_path,
        mesh={"cells": [16, 16, 16], "upper": [1e17] * 3},
        initial={"density": 1e-24, "temperature": 10},
        gravity={"G": "G"},
        stars={"density": 1, "protostars": True, "bodies": [["Msun", 4e16, 5e16, 6e16, 0, 0, 0]]},
        radiation={"light_speed": LIGHT_SPEED, "starlight": starlight},
        time={"end": 1e10},
        output={"every": 2.5e9},
    )
    stars, history = np.genfromtxt(done.folder / "stars.csv", delimiter=",", names=True), done.history
    gained = C / LIGHT_SPEED * (history["radiation_energy"][-1] - history["radiation_energy"][0])
    assert stars["luminosity"][-1] > 1e33
    assert gained / (stars["luminosity"][:-1] * history["dt"][1:]).sum() == pytest.approx(int(starlight), abs=1e-6)
