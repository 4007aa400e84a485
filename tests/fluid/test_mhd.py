"""Ideal MHD against exact solutions, converged ones, and AthenaK's."""

import functools

import numpy as np
import pytest

from exact import mhd_shock_tube_density, mhd_wave
from harness import natal, reference
from runs import example, run, write_problem

Q = (4 * np.pi) ** -0.5
TUBES = {  # gamma, time, then density, pressure, velocity and field on the left and on the right
    "brio_wu": (2, 0.1, (1, 1, 0, 0, 0, 0.75, 1, 0), (0.125, 0.1, 0, 0, 0, 0.75, -1, 0)),
    "ryu_jones_2a": (
        5 / 3,
        0.2,
        (1.08, 0.95, 1.2, 0.01, 0.5, 2 * Q, 3.6 * Q, 2 * Q),
        (1, 1, 0, 0, 0, 2 * Q, 4 * Q, 2 * Q),
    ),
}


def tube(folder, name, axis=0, cells=256, **fluid):
    gamma, end, left, right = TUBES[name]
    jumps = np.array([f"{'xyz'[axis]} < 0.5 ? {a} : {b}" for a, b in zip(left, right, strict=True)])
    initial = {
        "density": jumps[0],
        "velocity": list(np.roll(jumps[2:5], axis)),
        "magnetic_field": list(np.roll(jumps[5:], axis)),
    }
    gas = run(
        folder,
        mesh={"cells": [4] * axis + [cells], "boundary": ["periodic"] * axis + ["outflow"]},
        fluid=fluid if "sound_speed" in fluid else {"gamma": gamma, **fluid},
        initial=initial if "sound_speed" in fluid else {"pressure": jumps[1], **initial},
        time={"end": end},
    ).last()
    return gas["dens"][np.argsort(gas.position[axis])].reshape(cells, -1).mean(axis=1)


@pytest.fixture(scope="module")
def converged(tmp_path_factory):
    """A tube's density from HLL on 4096 cells, averaged to 256."""

    @functools.cache
    def solve(name, **fluid):
        fine = tube(tmp_path_factory.mktemp("converged"), name, cells=4096, riemann="hll", **fluid)
        return fine.reshape(256, -1).mean(axis=1)

    return solve


@pytest.mark.parametrize("axis", range(3))
def test_ryu_and_joness_tube_matches_the_exact_solution(tmp_path, axis):
    gamma, end, left, right = TUBES["ryu_jones_2a"]
    speeds = ((np.arange(256 * 64) + 0.5) / (256 * 64) - 0.5) / end
    exact = mhd_shock_tube_density(left, right, gamma, speeds).reshape(256, -1).mean(axis=1)
    assert abs(tube(tmp_path, "ryu_jones_2a", axis) - exact).mean() <= 0.005


@pytest.mark.parametrize("axis", range(3))
def test_brio_and_wus_tube_matches_the_converged_solution(tmp_path, converged, axis):
    """Its compound wave is no part of the regular exact solution."""
    assert abs(tube(tmp_path, "brio_wu", axis) - converged("brio_wu")).mean() <= 0.005


@pytest.mark.parametrize("axis", range(3))
@pytest.mark.parametrize("name", TUBES)
def test_tubes_match_the_reference(tmp_path, name, axis):
    expected = np.genfromtxt(reference(f"mhd/{name}.csv"), delimiter=",", names=True)["density"]
    assert abs(tube(tmp_path, name, axis) - expected.reshape(256, 2).mean(axis=1)).mean() <= 0.005


@pytest.mark.parametrize("fluid", [{}, {"sound_speed": 1}])
@pytest.mark.parametrize("name", TUBES)
def test_hlld_is_nearer_than_hll_to_the_solution_that_hll_converges_to(tmp_path, converged, name, fluid):
    fine = converged(name, **fluid)
    hlld, hll = (abs(tube(tmp_path, name, riemann=solver, **fluid) - fine).mean() for solver in ("hlld", "hll"))
    assert hlld < hll < 0.01


@pytest.mark.parametrize("fluid", [{}, {"sound_speed": 1}])
def test_hlld_holds_a_standing_rotational_discontinuity(tmp_path, fluid):
    result = run(
        tmp_path,
        mesh={"cells": [32], "boundary": "outflow"},
        fluid=fluid,
        initial={"density": 1, "velocity": [1, "x < 0.5", "x > 0.5"], "magnetic_field": [1, "x < 0.5", "x > 0.5"]}
        | ({} if fluid else {"pressure": 1}),
        time={"end": 0.3},
    )
    assert abs(result.last()["magy"] - result.first()["magy"]).max() < 1e-10


@pytest.mark.slow
def test_orszag_tang_energies_match_the_reference(tmp_path):
    expected = np.genfromtxt(reference("mhd/orszag_tang_energies.csv"), delimiter=",", names=True)
    history = run(tmp_path, example("orszag_tang"), "output.snapshots=false").history
    for name in ("kinetic_energy", "magnetic_energy"):
        assert history[name][-1] == pytest.approx(np.interp(0.5, expected["time"], expected[name]), rel=0.02)


def oblique_wave_error(folder, family, cells, fluid):
    """Relative to how much the wave has changed. The box holds one wavelength along each axis."""
    amplitude = 1e-6
    frame = np.array([[1, 2, 2], np.array([-2, 1, 0]) * 3 / 5**0.5, np.array([-2, -4, 5]) / 5**0.5]) / 3
    background = np.array([1, 2**0.5, 0.5])
    speed, density, velocity, field = mhd_wave(family, 1, background)
    potential = np.cross([1, 0, 0], field) / (2 * np.pi)  # its curl, times the sine, is the field times the cosine
    initial = {
        "density": f"1 + {density} * wave",
        "velocity": [f"{v} * wave" for v in velocity @ frame],
        "magnetic_field": list(background @ frame),
        "vector_potential": [f"{-a} * {amplitude} * sin(phase)" for a in potential @ frame],
    }
    gas = run(
        folder,
        constants={"phase": "2 * pi * (x + 2 * y + 2 * z) / 3", "wave": f"{amplitude} * cos(phase)"},
        mesh={"cells": [2 * cells, cells, cells], "upper": [3, 1.5, 1.5]},
        fluid=fluid,
        initial=initial | ({} if "sound_speed" in fluid else {"pressure": f"0.6 + {density} * wave"}),
        time={"end": 0.1},
    ).last()
    wave = amplitude * np.cos(2 * np.pi * ((gas.x + 2 * gas.y + 2 * gas.z) / 3 - speed * gas.time))
    errors = [gas["dens"] - 1 - density * wave]
    for n, axis in enumerate("xyz"):
        errors += [gas["vel" + axis] - (velocity @ frame)[n] * wave]
        errors += [gas["mag" + axis] - (background @ frame)[n] - (field @ frame)[n] * wave]
    return np.linalg.norm([gas.mean(abs(error)) for error in errors]) / (amplitude * 2 * np.pi * speed * gas.time)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("family", "fluid"), [("fast", {}), ("alfven", {}), ("slow", {}), ("slow", {"sound_speed": 1})]
)
def test_oblique_waves_converge_near_second_order(tmp_path, family, fluid):
    coarse, fine = (oblique_wave_error(tmp_path, family, cells, fluid) for cells in (32, 64))
    assert fine < 0.005
    assert np.log2(coarse / fine) > 1.9


@pytest.mark.parametrize("cells", ["[64,32]", "[64,32,4]"])
def test_an_advected_loop_grows_no_field_out_of_its_plane(tmp_path, cells):
    depth = ["mesh.lower=[-1,-0.5,0]", "mesh.upper=[1,0.5,0.25]"] if cells.count(",") == 2 else []
    result = run(tmp_path, example("field_loop"), f"mesh.cells={cells}", *depth, "time.end=0.5")
    assert abs(result.last()["magz"]).max() < 1e-14
    energy = result.history["magnetic_energy"]
    assert 0.7 * energy[0] < energy[-1] < energy[0]


@pytest.mark.parametrize("cells", ["[32,16]", "[32,16,4]"])
def test_a_loop_that_crosses_subcycled_levels_grows_no_field_out_of_its_plane(tmp_path, cells):
    dimensions = cells.count(",") + 1
    depth = ["mesh.lower=[-1,-0.5,0]", "mesh.upper=[1,0.5,0.25]"] if dimensions == 3 else []
    mesh = f"mesh.cells={cells}", f"mesh.block={[4] * dimensions}", *depth
    refine = "refine.levels=2", "refine.when=hypot(x - 0.45, y - 0.2) < 0.03"
    gas = run(tmp_path, example("field_loop"), *mesh, *refine, "time.end=0.3").last()
    assert set(gas.level) == {0, 1, 2}
    assert abs(gas["magz"]).max() < 1e-14


def test_gas_that_flows_into_a_finer_level_gets_no_stripes_in_its_field(tmp_path):
    """With divergence in the ghost cells, the part that alternates along the edge is 8% of the field."""
    gas = run(
        tmp_path,
        mesh={"cells": [64, 64], "block": [8, 8]},
        refine={"levels": 1, "when": "abs(x - 0.5) < 0.2"},
        fluid={"sound_speed": 1},
        initial={
            "density": 1,
            "velocity": ["5 + 2 * sin(2*pi*y)", "2 * sin(2*pi*x)", 0],
            "magnetic_field": [5, 0, 0],
            "vector_potential": [0, 0, "0.1 * sin(2*pi*(x + 2*y))"],
        },
        time={"end": 0.4},
    ).last()
    first = gas.x == gas.x[gas.level == 1].min()
    normal = gas["magx"][first][np.argsort(gas.y[first])]
    assert np.std(np.diff(normal, 4) / 16) < 0.025 * 5


def problem_with(field, cells=(32, 32, 16)):
    return {"mesh": {"cells": cells}, "initial": {"density": 1, "pressure": 1, **field}, "time": {"steps": 1}}


def test_a_smooth_field_is_accepted_and_free_of_divergence_across_levels(tmp_path):
    wave = "sin(2 * pi * (x + 2 * y))"
    problem = problem_with({"magnetic_field": [f"2 * {wave}", f"-{wave}", "cos(2 * pi * x)"]}, (64, 64))
    result = run(tmp_path, **problem, refine={"levels": 2, "when": "hypot(x - 0.5, y - 0.5) < 0.05"})
    assert result.history["max_div_b"].max() < 1e-12
    gas = result.first()
    assert abs(gas["magy"] + np.sin(2 * np.pi * (gas.x + 2 * gas.y))).max() < 0.01


def test_a_potential_need_not_be_periodic_if_its_field_is(tmp_path):
    potential = ["-y + sin(2 * pi * z)", "x + abs(z - 0.4) * 0", "max(0.3 - hypot(x - 0.5, y - 0.5), 0)"]
    problem = problem_with({"vector_potential": potential, "magnetic_field": [0, 0, 1]}, (16, 16, 16))
    problem["mesh"]["block"] = [4, 4, 4]
    result = run(tmp_path, **problem, refine={"levels": 2, "when": "r < 0.1"})
    assert result.history["max_div_b"].max() < 1e-12
    assert abs(result.first()["magz"] - 3).max() < 1e-12


@pytest.mark.parametrize("field", [["x", 0, 0], ["x < 0.5", 0, 0], ["sin(2*pi*x)", "sin(2*pi*y)", 0]])
def test_a_field_with_divergence_is_refused(tmp_path, field):
    path = write_problem(tmp_path / "p.toml", **problem_with({"magnetic_field": field}))
    message = natal("run", path, "--out", tmp_path / "out", status=2).stderr
    assert "p.toml:6: initial.magnetic_field" in message and "vector_potential" in message
    assert not (tmp_path / "out").exists()


def test_an_alfven_wave_enters_through_an_inflow_boundary(tmp_path):
    """A circularly polarised wave is exact at any amplitude. It moves at 3 + 1."""
    phase = "6 * (x - 4 * t)"
    result = run(
        tmp_path,
        mesh={"cells": [128, 8], "boundary": [["inflow", "outflow"], "periodic"]},
        initial={
            "density": 1,
            "pressure": 0.5,
            "velocity": [3, f"-0.3 * sin({phase})", f"-0.3 * cos({phase})"],
            "magnetic_field": [1, f"0.3 * sin({phase})", f"0.3 * cos({phase})"],
        },
        time={"end": 0.4},
    )
    gas = result.last()
    assert gas.mean(abs(gas["magy"] - 0.3 * np.sin(6 * (gas.x - 1.6)))) < 7.5e-4
    assert result.history["max_div_b"].max() < 1e-12


def test_walls_that_the_field_passes_through_leak_nothing(tmp_path):
    result = run(
        tmp_path,
        mesh={"cells": [16, 16], "boundary": "reflecting"},
        initial={"density": 1, "pressure": "1 + x", "velocity": ["y", 0, "x"], "magnetic_field": [1, 0.5, 0.3]},
        time={"end": 0.5},
    )
    assert result.drift("mass") < 1e-12 and result.drift("energy") < 1e-12
    assert result.history["max_div_b"].max() < 1e-12
