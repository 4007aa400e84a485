"""Species and the entropy in gas that moves."""

import pytest

from runs import example, run


def test_species_keep_their_sum_and_their_mass_across_levels(tmp_path):
    """The gas is too thin to react. Its dye has no part in the chemistry, so it shows what the advection alone does."""
    blob = "exp(-60 * ((x - 0.5)^2 + (y - 0.5)^2))"
    result = run(
        tmp_path,
        mesh={"cells": [16, 16], "block": [4, 4]},
        refine={"levels": 2, "when": "gradient(density) > 0.05"},
        fluid={"scalars": ["dye"]},
        initial={
            "density": f"1e-30 * (1 + 5 * {blob})",
            "pressure": 1e-20,
            "velocity": [2e5, 1e5, 0],
            "HII": f"0.6 * {blob}",
            "dye": f"0.6 * {blob}",
            "H2I": "0.2 + 0.2 * sin(2 * pi * x)",
            "HeII": "y < 0.5 ? 0.3 : 0",
            "HeIII": "x < 0.5 ? 0.7 : 0.1",
        },
        chemistry={"network": "molecular", "cooling": False},
        time={"end": 1.5e-6},
    )
    first, last = result.first(), result.last()
    assert len(set(result.history["cells"])) > 2 and last.level.max() == 2
    for name in "HI", "HII", "H2I", "HeI", "HeII", "HeIII":
        assert last.mean(last["dens"] * last[name]) == pytest.approx(first.mean(first["dens"] * first[name]), rel=1e-6)
    assert last["HeI"] + last["HeII"] + last["HeIII"] == pytest.approx(1, abs=1e-13)
    assert last["HI"] + last["HII"] + last["H2I"] == pytest.approx(1, abs=1e-13)
    assert last.mean(abs(last["HII"] - last["dye"])) < 0.02 * last.mean(last["dye"])


def adiabat_error(tmp_path, *overrides):
    """A smooth wave at Mach 800 that squeezes the gas, but has yet to shock. Its entropy must stay the same."""
    start = {"density": 1, "pressure": 1e-6, "velocity": ["1 + 0.3 * sin(2 * pi * x)", 0, 0]}
    result = run(tmp_path, None, *overrides, mesh={"cells": [128]}, initial=start, time={"end": 0.25})
    gas = result.last()
    assert gas["dens"].max() > 1.8
    return abs(gas["pres"] / (1e-6 * gas["dens"] ** (5 / 3)) - 1).max(), result.history["repaired_cells"].sum()


@pytest.mark.parametrize("more", [(), ("run.precision=single",), ("initial.magnetic_field=[0.1,0.1,0]",)])
def test_cold_fast_gas_keeps_its_temperature_by_dual_energy(tmp_path, more):
    error, repaired = adiabat_error(tmp_path, "fluid.dual_energy=true", *more)
    assert error < 1e-3 and repaired == 0
    assert adiabat_error(tmp_path, *more)[0] > 1


def test_a_cold_cloud_keeps_its_pressure_across_levels(tmp_path):
    gas = run(
        tmp_path,
        mesh={"cells": [32, 32], "block": [8, 8]},
        refine={"levels": 1, "when": "gradient(density) > 0.1"},
        fluid={"dual_energy": True},
        initial={"density": "hypot(x - 0.5, y - 0.5) < 0.15 ? 100 : 1", "pressure": 1e-5, "velocity": [1, 0.5, 0]},
        time={"end": 0.3},
    ).last()
    assert gas["pres"] == pytest.approx(1e-5, rel=1e-4)


def test_new_blocks_keep_the_entropy_and_the_energy_of_strongly_magnetised_gas(tmp_path):
    """Its heat is 5% of its energy, too much to count as cold. The root grid errs by 3% in the entropy."""
    result = run(
        tmp_path,
        mesh={"cells": [32, 32], "block": [8, 8]},
        refine={"levels": 1, "when": "t > 0.02"},
        fluid={"dual_energy": True},
        initial={
            "density": 1,
            "pressure": 0.02,
            "magnetic_field": ["1 + 0.2 * sin(2 * pi * y)", "0.2 * sin(4 * pi * x)", 0],
            "velocity": ["0.3 * sin(2 * pi * y)", "0.3 * sin(4 * pi * x)", 0],
        },
        time={"steps": 5},
    )
    gas = result.last()
    assert gas.level.min() == 1
    assert gas["pres"] / gas["dens"] ** (5 / 3) == pytest.approx(0.02, rel=0.04)
    result.assert_conserves()


@pytest.mark.parametrize("frame", [0, 10])
def test_shocks_heat_with_dual_energy_in_any_frame(tmp_path, frame):
    """Noh's streams, after the frame has gone twice round the mesh. Between the shocks the pressure is 4/3."""
    gas = run(
        tmp_path,
        mesh={"cells": [512], "lower": [-1]},
        fluid={"dual_energy": True},
        initial={"density": 1, "pressure": 1e-6, "velocity": [f"{frame} - sign(x) * min(1, 4 - 4 * abs(x))", 0, 0]},
        time={"end": 0.4},
    ).last()
    assert gas["pres"][abs(gas.x) < 0.1] == pytest.approx(4 / 3, rel=0.03)
    assert gas["pres"][abs(abs(gas.x) - 0.22) < 0.02] == pytest.approx(1e-6, rel=0.01)


def test_warm_gas_is_the_same_with_dual_energy(tmp_path):
    plain, dual = (run(tmp_path, example("sod"), f"fluid.dual_energy={on}").last() for on in ("false", "true"))
    assert dual["pres"] == pytest.approx(plain["pres"], rel=1e-10)
