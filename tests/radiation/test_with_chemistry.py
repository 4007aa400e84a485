"""Gas that both the interstellar network and the radiation's dust heat and cool."""

import numpy as np
import pytest

from radiating import C
from runs import run

MASS_PER_HYDROGEN, YEAR = 1.4 * 1.6735328e-24, 3.15576e7


def in_a_bath(folder, n, dust, step, steps):
    """Uniform gas in radiation that holds far more heat. The cells' width sets the step."""
    return run(
        folder,
        mesh={"cells": [4], "upper": [4 * step * YEAR * 1e6 / 0.4 / 2]},
        fluid={"frozen": True},
        initial={"density": n * MASS_PER_HYDROGEN, "temperature": 20, "radiation_temperature": dust, "H2I": 1},
        chemistry={"network": "interstellar", "shielding": "none", "ultraviolet": 0},
        radiation={"light_speed": 1e6, "substeps": 2},
        time={"steps": steps, "end": 1e30, "cfl": 0.4},
    )


@pytest.mark.parametrize(("n", "dust", "years"), [(1e5, 50, 1e4), (1e7, 50, 300), (1e6, 200, 1e3)])
def test_lines_and_dust_balance_at_the_same_temperature_in_long_and_short_steps(tmp_path, n, dust, years):
    """`years` is about the time in which the gas settles."""
    short, long = in_a_bath(tmp_path, n, dust, years / 100, 1500), in_a_bath(tmp_path, n, dust, 30 * years, 20)
    assert long.history["dt"][-1] == pytest.approx(30 * years * YEAR)
    assert abs(short.last()["temp"][0] / dust - 1) > 0.1
    assert long.last()["temp"] == pytest.approx(short.last()["temp"], rel=0.005)


def test_thick_gas_passes_its_heat_to_the_dust_and_loses_none(tmp_path):
    """With so few metals its lines carry nothing off."""
    sections = {
        "mesh": {"cells": [4], "upper": [2e12]},
        "initial": {"density": 1e14 * MASS_PER_HYDROGEN, "temperature": 30, "H2I": 1},
        "chemistry": {"network": "interstellar", "metallicity": 1e-4, "cosmic_rays": 0},
        "time": {"steps": 3},
    }
    dust = {"light_speed": 3e5, "dust_to_gas": 1}
    history = run(tmp_path, None, "initial.radiation_temperature=10", radiation=dust, **sections).history
    gained = C / 3e5 * np.ptp(history["radiation_energy"])
    assert gained > 1e-3 * history["energy"][0] and np.ptp(history["energy"]) == pytest.approx(gained, rel=1e-3)


def test_hot_gas_cools_no_faster_for_the_dust(tmp_path):
    sections = {
        "mesh": {"cells": [4], "upper": ["10 * pc"]},
        "initial": {"density": MASS_PER_HYDROGEN, "temperature": 1e8, "HII": 1},
        "chemistry": {"network": "interstellar"},
        "time": {"end": "0.1 * Myr"},
    }
    alone = run(tmp_path, **sections)
    dusty = run(tmp_path, None, "initial.radiation_temperature=6", radiation={"light_speed": 3e8}, **sections)
    assert np.ptp(dusty.history["energy"]) == pytest.approx(np.ptp(alone.history["energy"]), rel=1e-3)
