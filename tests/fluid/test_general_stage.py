"""The general stage agrees with the fused kernels, and takes wider stencils and other integrators."""

import numpy as np
import pytest

from harness import DEVICE, natal, needs_gpu
from runs import Run, example, run, write_problem

FIELD = {"vector_potential": ["0.1 * sin(2 * pi * y)", "0.1 * cos(2 * pi * z)", "0.1 * sin(2 * pi * x)"]}


def flow(cells, block, field, fluid):
    """It is smooth, so that rounding does not grow."""
    dimensions = len(cells)
    initial = {
        "density": "1 + 0.3 * sin(2 * pi * (x + y + z))",
        "velocity": ["0.9 + sin(2 * pi * y) / 2", "0.7 + cos(2 * pi * (x + z)) / 2", "0.6 + sin(2 * pi * x) / 2"],
    }
    return {
        "mesh": {
            "cells": cells,
            "block": [block] * dimensions,
            "boundary": ["periodic", "reflecting", "periodic"][:dimensions],
        },
        "refine": {"levels": 1, "when": f"abs(x - 0.25 - t) < 0.04{' && abs(y - 0.25) < 0.04' * (dimensions > 1)}"},
        "fluid": {"shock_fix": False, **fluid},
        "initial": initial
        | ({} if "sound_speed" in fluid else {"pressure": "2 + cos(2 * pi * x)"})
        | (FIELD if field else {}),
        "gravity": {"acceleration": [0.3, -0.2, 0.1]},
        "time": {"steps": 6},
    }


def assert_agree(one, other, rounding):
    for name, values in one.last().fields.items():
        assert np.allclose(other.last()[name], values, rtol=0, atol=rounding * max(abs(values).max(), 1)), name
    assert one.history["dt"] == pytest.approx(other.history["dt"], rel=rounding)


@pytest.mark.parametrize("field", [False, True], ids=["gas", "mhd"])
@pytest.mark.parametrize(
    ("cells", "block", "fluid"),
    [
        ([64], 8, {}),
        ([32, 24], 8, {"limiter": "mc", "scalars": ["dye"], "dual_energy": True}),
        ([32, 24], 4, {"sound_speed": 1, "stiffening_density": 1, "riemann": "hll", "integrator": "rk3"}),
        ([16, 16, 8], 8, {"integrator": "rk4", "limiter": "minmod"}),
        ([32, 16, 16], 16, {}),
        ([32, 16, 16], 16, {"scalars": ["dye"], "dual_energy": True}),
        ([64], 8, {"reconstruction": "ppm"}),
        ([36, 24], 12, {"reconstruction": "weno", "sound_speed": 1}),
        ([16, 16, 8], 8, {"reconstruction": "ppm", "scalars": ["dye"], "dual_energy": True}),
        ([32, 16, 16], 16, {"reconstruction": "weno"}),
    ],
)
def test_the_general_stage_equals_the_fused_one_to_rounding(tmp_path, cells, block, fluid, field):
    problem = write_problem(tmp_path / "p.toml", **flow(cells, block, field, fluid))
    assert_agree(run(tmp_path, problem), run(tmp_path, problem, "fluid.fused=false"), 1e-12)


@pytest.mark.parametrize(("precision", "rounding"), [("double", 1e-12), ("single", 1e-4)])
@pytest.mark.parametrize(
    ("reconstruction", "network"), [("linear", None), ("weno", None), ("linear", "hydrogen"), ("linear", "molecular")]
)
def test_the_two_stages_carry_scalars_species_and_entropy_alike(tmp_path, reconstruction, network, precision, rounding):
    """The gas is so thin that its species stay as they are.

    In double precision it is so cold that the entropy gives its pressure. In single, rounding would sway that choice.
    """
    scalars = [f"s{n}" for n in range(5)]
    sections = flow(
        [32, 16, 16], 16, False, {"scalars": scalars, "dual_energy": True, "reconstruction": reconstruction}
    )
    waves = [f"sin(2 * pi * (x + {n % 2 + 1} * y - z) + {n})" for n in range(6)]
    peaks = "(abs(x - 0.7) < 0.02 ? 2 : 1)"  # they spread at once, so no cell stays on a scalar's bounds
    initial, heat = sections["initial"], 1e-28 if precision == "double" else 1e-24
    initial |= {name: f"3 + {wave} * {peaks}" for name, wave in zip(scalars, waves, strict=False)}
    initial |= {"density": f"1e-24 * ({initial['density']})", "pressure": f"{heat} * (2 + {waves[5]})"}
    if network:
        sections["chemistry"] = {"network": network, "cooling": False}
        species = ["HII", "H2I", "HM", "H2II", "HeII"][: 1 if network == "hydrogen" else 5]
        initial |= {name: f"0.1 + {wave} * {peaks} / 40" for name, wave in zip(species, waves, strict=False)}
    problem = write_problem(tmp_path / "p.toml", **sections, run={"precision": precision})
    fused, general = run(tmp_path, problem).last(), run(tmp_path, problem, "fluid.fused=false").last()
    for name, values in fused.fields.items():
        assert np.allclose(general[name], values, rtol=0, atol=rounding * abs(values).max()), name


@pytest.mark.parametrize("field", [[], ["initial.magnetic_field=[30,20,10]"]], ids=["gas", "mhd"])
def test_the_two_stages_make_the_same_repairs(tmp_path, field):
    problem = write_problem(
        tmp_path / "p.toml",
        mesh={"cells": [32, 32], "block": [8, 8], "lower": [-1, -1]},
        refine={"levels": 1, "when": "r < 0.2"},
        fluid={"limiter": "mc"},
        initial={
            "density": 1,
            "pressure": "r < 0.3 ? 100 : 1e-2",
            "velocity": ["9 * sin(pi * x)", "7 * sin(pi * y)", "30 * sign(x - 0.6)"],
        },
        time={"steps": 4},
    )
    fused, general = run(tmp_path, problem, *field), run(tmp_path, problem, *field, "fluid.fused=false")
    assert fused.history["repaired_cells"].sum() == general.history["repaired_cells"].sum() > 0
    assert_agree(fused, general, 1e-10)


@needs_gpu
@pytest.mark.parametrize("kib", [48, 64, 99, 163])
@pytest.mark.parametrize(("precision", "rounding"), [("double", 1e-12), ("single", 1e-4)])
@pytest.mark.parametrize("field", [False, True], ids=["gas", "mhd"])
def test_a_card_with_less_shared_memory_gives_the_same_result(tmp_path, monkeypatch, kib, precision, rounding, field):
    sections = flow([32, 32, 48], 16, field, {"scalars": ["dye"]} | ({"poynting_flux": "edges"} if field else {}))
    problem = write_problem(tmp_path / "p.toml", **sections, run={"precision": precision})
    full = run(tmp_path, problem)
    monkeypatch.setenv("NATAL_SHARED_MEMORY_KIB", str(kib))
    small = run(tmp_path, problem)
    assert_agree(full, small, rounding)
    assert small.history["max_div_b"].max() < rounding


def contact_error(folder, cells, **fluid):
    """A density wave at uniform pressure, against its exact cell means."""
    mean = f"1 + 0.2 * sin(2 * pi * x) * sin(pi / {cells}) * {cells} / pi"
    result = run(
        folder,
        mesh={"cells": [cells]},
        fluid=fluid,
        initial={"density": mean, "pressure": 0.1, "velocity": [1, 0, 0]},
        time={"end": 1, "cfl": 0.4},
    )
    return abs(result.last()["dens"] - result.first()["dens"]).mean()


@pytest.mark.parametrize(
    ("reconstruction", "integrator", "order"), [("weno", "rk4", 4.8), ("ppm", "rk4", 3.9), ("ppm", "rk3", 2.9)]
)
def test_wide_stencils_and_more_stages_raise_the_order(tmp_path, reconstruction, integrator, order):
    coarse, fine = (contact_error(tmp_path, n, reconstruction=reconstruction, integrator=integrator) for n in (32, 64))
    assert np.log2(coarse / fine) > order


WIDE = [("ppm", "rk3"), ("weno", "rk4")]


@pytest.mark.parametrize(("reconstruction", "integrator"), WIDE)
def test_a_wide_stencil_conserves_across_levels_walls_ranks_and_a_restart(tmp_path, reconstruction, integrator):
    problem = write_problem(
        tmp_path / "p.toml",
        mesh={"cells": [32, 32], "block": [8, 8], "boundary": ["periodic", "reflecting"]},
        refine={"levels": 2, "when": "gradient(pressure) > 1"},
        fluid={"reconstruction": reconstruction, "integrator": integrator, "scalars": ["dye"]},
        initial={
            "density": 1,
            "pressure": "hypot(x - 0.1, y - 0.1) < 0.07 ? 300 : 0.01",
            "magnetic_field": [2, 0, 1],
            "dye": "x",
        },
        time={"steps": 12},
    )
    whole, part = run(tmp_path, problem), run(tmp_path, problem, "time.steps=5", ranks=2)
    history = whole.history
    assert history["repaired_cells"].sum() > 0 and history["max_div_b"].max() < 1e-13
    for name in ("mass", "energy"):
        assert np.ptp(history[name]) < 1e-13 * history[name][0]
    natal("run", part.folder, "time.steps=12", "--device", DEVICE)
    Run(part.folder).assert_identical(whole)


@pytest.mark.parametrize("integrator", ["rk3", "rk4"])
def test_self_gravity_conserves_momentum_and_energy_with_any_integrator(tmp_path, integrator):
    history = run(
        tmp_path,
        mesh={"cells": [32, 32]},
        fluid={"integrator": integrator},
        initial={
            "density": "1 + 5 * exp(-((x - 0.4)^2 + 2 * (y - 0.6)^2) / 0.02)",
            "pressure": 0.5,
            "velocity": ["sin(2 * pi * y)", 0.3, 0],
        },
        gravity={"G": 2, "tolerance": 1e-14},
        time={"end": 0.1},
    ).history
    assert np.ptp(history["momentum_x"]) < 1e-13 and np.ptp(history["energy"] + history["potential_energy"]) < 1e-12


@pytest.mark.parametrize("integrator", ["rk3", "rk4"])
def test_a_loop_that_crosses_levels_stays_in_its_plane_with_any_integrator(tmp_path, integrator):
    mesh = (
        "mesh.cells=[32,16]",
        "mesh.block=[8,8]",
        "refine.levels=1",
        "refine.when=abs(x - 0.25) < 0.1 && abs(y) < 0.1",
    )
    gas = run(
        tmp_path,
        example("field_loop"),
        *mesh,
        "initial.velocity=[2,1,1]",
        "time.end=0.2",
        f"fluid.integrator={integrator}",
    ).last()
    assert abs(gas["magz"]).max() < 1e-14


def test_single_precision_keeps_its_mass_over_many_steps_of_thirds(tmp_path):
    sections = flow([32], 16, False, {"integrator": "rk3"}) | {"refine": {}, "gravity": {}, "time": {"steps": 3000}}
    mass = run(tmp_path, **sections, run={"precision": "single"}).history["mass"]
    assert np.ptp(mass) < 1e-5 * mass[0]


def test_a_wide_stencil_refuses_blocks_that_are_too_small():
    said = natal("check", example("sod"), "fluid.reconstruction=weno", "mesh.block=[4]", status=2).stderr
    assert "fluid.reconstruction needs blocks of 8 or more cells" in said
