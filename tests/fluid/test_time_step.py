"""The steps that time.axis_cfl gives, and that they leave the answer as it was."""

import numpy as np
import pytest

from exact import riemann_density
from harness import natal
from runs import example, run, write_problem

LONGER = "time.axis_cfl=0.5"


@pytest.mark.parametrize("override", ["fluid.fused=true", "fluid.fused=false", "fluid.density_floor=1e-9"])
@pytest.mark.parametrize(
    ("velocity", "step_over_dx"),
    [
        ([30, 0, 0], 0.5 / 31),
        ([6, 4, 0], 0.3 / ((7 + 5 + 1) / 3)),
        ([4, -4, 4], 0.3 / 5),
        ([3, 1], 0.3 / ((4 + 2) / 2)),
    ],
)
def test_the_step_keeps_the_courant_number_of_each_axis_and_their_mean(tmp_path, override, velocity, step_over_dx):
    problem = write_problem(
        tmp_path / "wind.toml",
        mesh={"cells": [16] * len(velocity)},
        fluid={"sound_speed": 1},
        initial={"density": 1, "velocity": [*velocity, 0][:3]},
        time={"steps": 3, "cfl": 0.3},
    )
    assert run(tmp_path, problem, LONGER, override).history["dt"][1:] == pytest.approx(step_over_dx / 16, rel=1e-9)


def test_a_strong_shock_along_an_axis_is_as_accurate_in_fewer_steps(tmp_path):
    left, right, end = (5.99924, 19.5975, 460.894), (5.99242, -6.19633, 46.0950), 0.035  # Toro's (2009) fifth test
    density, speed, pressure = (f"x < 0.5 ? {a} : {b}" for a, b in zip(left, right, strict=True))
    problem = write_problem(
        tmp_path / "tube.toml",
        mesh={"cells": [256, 4, 4], "boundary": ["outflow", "periodic", "periodic"]},
        fluid={"gamma": 1.4},
        initial={"density": density, "pressure": pressure, "velocity": [speed, 0, 0]},
        time={"end": end},
    )

    def steps_and_error(*overrides):
        result = run(tmp_path, problem, *overrides)
        gas = result.last()
        exact = riemann_density(left, right, 1.4, (gas.x - 0.5) / end)
        return result.history["step"][-1], gas.mean(abs(gas["dens"] - exact))

    (steps, error), (fewer, new_error) = steps_and_error(), steps_and_error(LONGER)
    assert fewer == pytest.approx(0.6 * steps, rel=0.03)
    assert new_error < 1.1 * error


def stirred(folder, *overrides):
    problem = write_problem(
        folder / "stirred.toml",
        mesh={"cells": [32, 32, 32], "block": [8, 8, 8]},
        fluid={"sound_speed": 1},
        initial={"density": 1, "magnetic_field": [0, 0, 0.3]},
        turbulence={"mach": 10},
        time={"end": 0.04},
    )
    return run(folder, problem, *overrides)


def test_supersonic_turbulence_decays_alike_in_fewer_steps(tmp_path):
    usual, longer = stirred(tmp_path).history[-1], stirred(tmp_path, LONGER).history[-1]
    assert longer["step"] < 0.7 * usual["step"]
    for column in ("kinetic_energy", "magnetic_energy"):
        assert longer[column] == pytest.approx(usual[column], rel=0.01)


def test_longer_steps_conserve_on_a_changing_mesh(tmp_path):
    result = stirred(tmp_path, LONGER, "refine.levels=1", "refine.when=density > 12")
    assert len(np.unique(result.history["cells"])) > 3
    result.assert_conserves(energy=False)
    assert result.history["max_div_b"].max() < 1e-12
    assert result.history["floored_cells"].sum() == 0


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [("sod", 0.1, "must be from 0.4 to 1"), ("sod", 1.5, "must be from 0.4 to 1"), ("plummer", 0.5, "needs gas")],
)
def test_a_courant_number_that_cannot_hold_is_refused(tmp_path, name, value, message):
    done = natal("run", example(name), f"time.axis_cfl={value}", "--out", tmp_path / "run", status=2)
    assert "time.axis_cfl" in done.stderr
    assert message in done.stderr
