"""For scripts/sanitize: launches the kernels that are easiest to reach from Python, or that nothing else reaches."""

import argparse
import contextlib

import numpy as np

import natal

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--device")
parser.add_argument("--precision")
options = vars(parser.parse_args())

for network in ("hydrogen", "helium", "molecular"):
    for spectrum in ({"energy_ev": 60}, {"blackbody": 1e5}):
        problem = {
            "mesh": {"cells": [8, 4, 4], "block": [4, 4, 4], "upper": [2e18, 1e18, 1e18]},
            "initial": {"density": 1e-24, "temperature": 100},
            "chemistry": {"network": network},
            "sources": [{"position": [3e17] * 3, "photons_per_second": 1e44, **spectrum}],
            "time": {"steps": 2},
        }
        simulation = natal.Simulation(problem, **options)
        simulation.step()
simulation.field("pressure")[0] = 1e-13
simulation.stored("density")[1] = 2e-24
simulation.step()
simulation.project("density", "z")

# A failure looks for its cell.
runaway = {
    "mesh": {"cells": [8]},
    "fluid": {"heating": "t > 0 ? log(-1) : 0"},
    "initial": {"density": 1, "pressure": 1},
}
with contextlib.suppress(natal.RunError):
    natal.Simulation(runaway | {"time": {"end": 1}}, **options).step()

levels = np.linspace(1e5, 5e3, 12)
air = {"p_lev": levels, "p_lay": (levels[1:] + levels[:-1]) / 2, "co2": 4e-4, "h2o": 1e-3, "lwp": 5.0, "rel": 8.0}
kelvin = np.linspace(250, 290, 37)[:, None]
for angles in (1, 2, 3):
    natal.longwave.fluxes(air, t_lay=kelvin, t_lev=kelvin, angles=angles, by_band=True, **options)
