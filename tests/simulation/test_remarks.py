"""What a run tells its user about defaults and about its time."""

import re

import numpy as np
import pytest

from harness import DEVICE, natal
from runs import write_problem

CLOUD = {
    "mesh": {"cells": [16, 16, 16]},
    "refine": {"levels": 2, "when": "0"},
    "fluid": {"sound_speed": 3},
    "initial": {"density": 1},
    "gravity": {"G": 2},
    "stars": {},
    "time": {"steps": 1},
}


def shown(text, key):
    return float(re.search(f"by default, {key} = ([^,]+),", text)[1])


def test_the_default_density_of_star_formation_is_shown_and_follows_the_mesh(tmp_path):
    problem, folder = write_problem(tmp_path / "p.toml", **CLOUD), tmp_path / "run"
    density = np.pi * 3**2 / (2 * (4 / 64) ** 2)
    said = natal("run", problem, "--out", folder, "--device", DEVICE).stderr
    for text in said, natal("check", problem).stdout, (folder / "problem.toml").read_text():
        assert shown(text, "stars.density") == pytest.approx(density, rel=1e-5)
    assert shown(natal("check", folder, "refine.levels=3").stdout, "stars.density") == pytest.approx(4 * density, 1e-5)
    assert "by default" not in natal("check", problem, "stars.density=5").stdout


@pytest.mark.parametrize(("cells", "gravity", "slow"), [(63, True, True), (64, True, False), (63, False, False)])
def test_a_mesh_that_makes_gravity_slow_gets_a_notice(tmp_path, cells, gravity, slow):
    sections = {name: CLOUD[name] for name in ["fluid", "initial", "time"] + ["gravity"] * gravity}
    said = natal("check", write_problem(tmp_path / "p.toml", mesh={"cells": [cells] * 3}, **sections)).stdout
    assert ("self-gravity will be slow" in said) == ("mesh.cells = [64, 64, 64] with blocks" in said) == slow


@pytest.mark.parametrize("wall", ["reflecting", "outflow"])
def test_gravity_beside_a_mirror_gets_a_notice(tmp_path, wall):
    sections = {name: CLOUD[name] for name in ["fluid", "initial", "time", "gravity"]}
    problem = write_problem(tmp_path / "p.toml", mesh={"cells": [16] * 3, "boundary": wall}, **sections)
    assert ("self-gravity has no image" in natal("check", problem).stdout) == (wall == "reflecting")


@pytest.mark.parametrize(("mass", "limit", "warnings"), [(1.1, 5, 1), (0.9, 5, 0), (1.1, 0, 0)])
def test_a_sink_that_could_feed_on_the_alfven_limit_gets_one_warning(tmp_path, mass, limit, warnings):
    """From a mass of 1, the speed of escape at four cells is 4."""
    changes = {
        "refine": {"levels": 0},
        "fluid": {"sound_speed": 3, "alfven_limit": limit},
        "initial": {"density": 1e-3, "magnetic_field": [0, 0, 1e-3]},
        "stars": {"bodies": [[0.1, 0.1, 0.1, 0.1, 0, 0, 0], [mass, 0.5, 0.5, 0.5, 0, 0, 0]]},
        "time": {"steps": 3},
    }
    problem = write_problem(tmp_path / "p.toml", **CLOUD | changes)
    said = natal("run", problem, "--out", tmp_path / "run", "--device", DEVICE).stderr
    assert said.count("gas falls into sink 1 at 4.2,") == said.count("warning") == warnings
