"""fluid.conserve_angular_momentum."""

import numpy as np
import pytest

from harness import DEVICE, natal
from runs import Run, example, run, write_problem

CONSERVE = "fluid.conserve_angular_momentum=true"


def spinning_lump(cells, fluid, field):
    """It is lopsided, and nothing reaches the walls."""
    lump = "exp(-(((x - 0.02)^2 + 2 * (y + 0.03)^2 + 3 * z^2 + x * y) / 0.02)^2)"
    initial = {
        "density": f"1 + 30 * {lump}",
        "velocity": [f"{speed} * {lump}" for speed in ("(4 * z - 9 * y)", "(9 * x - 6 * z)", "(6 * y - 4 * x)")],
    }
    if "sound_speed" not in fluid:
        initial["pressure"] = f"1 + 5 * {lump}"
    if field:
        initial["vector_potential"] = [f"{part} * {lump}" for part in (0.02, 0.05, 0.1)]
    dimensions = len(cells)
    mesh = {"cells": cells, "block": [8] * dimensions, "lower": [-0.6] * dimensions, "upper": [0.6] * dimensions}
    return {"mesh": mesh, "fluid": fluid, "initial": initial, "time": {"steps": 3}}


@pytest.mark.parametrize("field", [False, True], ids=["gas", "mhd"])
@pytest.mark.parametrize(
    ("cells", "fluid"), [([48, 40, 32], {}), ([64, 48], {"sound_speed": 1}), ([64, 64], {"reconstruction": "weno"})]
)
def test_a_lump_keeps_its_angular_momentum_to_rounding(tmp_path, cells, fluid, field):
    problem = write_problem(tmp_path / "p.toml", **spinning_lump(cells, fluid, field))
    plain, conserving = run(tmp_path, problem), run(tmp_path, problem, CONSERVE)
    for axis in "xyz" if len(cells) == 3 else "z":
        assert plain.drift(f"angular_momentum_{axis}") > 1e-6
        assert conserving.drift(f"angular_momentum_{axis}") < 1e-11
    conserving.assert_conserves(energy="sound_speed" not in fluid)


def test_a_core_five_cells_in_radius_does_not_spin_itself_up(tmp_path):
    problem = write_problem(
        tmp_path / "p.toml",
        mesh={"cells": [24] * 3, "lower": ["-19.2 * au"] * 3, "upper": ["19.2 * au"] * 3, "boundary": "diode"},
        fluid={"sound_speed": "0.19 * km", "stiffening_density": 1e-13},
        initial={
            "density": "1e-15 + 7e-11 * exp(-(r / (4.5 * au))^2)",
            "velocity": ["-2e-10 * y * (r < 10 * au)", "2e-10 * x * (r < 10 * au)", 0],
        },
        gravity={"G": "G", "tolerance": 1e-4},
        time={"end": "50 * yr"},
    )
    assert run(tmp_path, problem).drift("angular_momentum_z") > 0.2
    assert run(tmp_path, problem, CONSERVE).drift("angular_momentum_z") < 1e-3


def test_a_carried_shear_wave_converges_at_second_order(tmp_path):
    """Its velocity is across its wave vector, so it is an exact solution, and is back after a time of 1."""

    def error(cells):
        wave = "0.1 * sin(2 * pi * (x + 2 * y))"
        result = run(
            tmp_path,
            mesh={"cells": [cells, cells]},
            fluid={"conserve_angular_momentum": True},
            initial={"density": 1, "pressure": 1, "velocity": [f"1 + 2 * {wave}", f"-{wave}", 0]},
            time={"end": 1},
        )
        return abs(result.last()["vely"] - result.first()["vely"]).mean()

    assert np.log2(error(48) / error(96)) > 1.8


@pytest.mark.parametrize("field", [[], ["initial.magnetic_field=[2,0,1]"]], ids=["gas", "mhd"])
def test_a_blast_with_repairs_conserves_across_levels_walls_ranks_and_a_restart(tmp_path, field):
    problem = write_problem(
        tmp_path / "p.toml",
        mesh={"cells": [32, 32], "block": [8, 8], "boundary": ["periodic", "reflecting"]},
        refine={"levels": 2, "when": "gradient(pressure) > 1"},
        fluid={"conserve_angular_momentum": True, "limiter": "mc"},
        initial={
            "density": 1,
            "pressure": "hypot(x - 0.1, y - 0.1) < 0.07 ? 300 : 0.01",
            "velocity": ["9 * sin(2 * pi * x)", 0, "30 * sign(x - 0.6)"],
        },
        time={"steps": 12},
    )
    whole, part = run(tmp_path, problem, *field), run(tmp_path, problem, *field, "time.steps=5", ranks=2)
    assert whole.history["repaired_cells"].sum() > 0 and whole.history["max_div_b"].max() < 1e-13
    assert whole.drift("mass") < 1e-13 and whole.drift("momentum_x", scale=1) < 1e-12
    natal("run", part.folder, "time.steps=12", "--device", DEVICE)
    Run(part.folder).assert_identical(whole)


def test_one_dimension_is_refused():
    said = natal("check", example("sod"), CONSERVE, status=2).stderr
    assert "fluid.conserve_angular_momentum needs two or three dimensions" in said
