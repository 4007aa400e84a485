"""Every example and every benchmark of the mesh runs, at a reduced size."""

import json
import os
import re
import subprocess
import tomllib

import numpy as np
import pytest

from harness import DEVICE, NATAL, ON_GPU, ROOT, natal
from runs import Run, run


@pytest.mark.slow
@pytest.mark.parametrize("path", sorted((ROOT / "examples").glob("*.toml")), ids=lambda path: path.stem)
def test_an_example_runs_and_is_drawn(tmp_path, path):
    problem = tomllib.loads(path.read_text())
    cells = problem["mesh"]["cells"]
    smaller = [8 * max(n // 32, 1) for n in cells]
    result = run(tmp_path, path, f"mesh.cells={smaller}", f"mesh.block={[8] * len(cells)}", "time.steps=3")
    gas = result.last()
    has_gas = "pres" in gas.fields
    assert result.history["step"][-1] == 3
    if problem.get("fluid", {}).get("frozen"):
        changing = "HII" if "chemistry" in problem else "pres"
        assert not np.array_equal(gas[changing], result.first()[changing])
    else:
        assert result.history["kinetic_energy" if has_gas else "particle_kinetic_energy"][-1] > 0
    assert all(np.isfinite(values).all() for values in gas.fields.values())
    assert not has_gas or gas.mean(gas["dens"]) * gas.volume.sum() == pytest.approx(
        result.history["mass"][-1], rel=1e-12
    )
    natal("plot", result.folder, "--blocks", "-o", tmp_path / "picture.png")
    assert (tmp_path / "picture.png").read_bytes().startswith(b"\x89PNG")


PAPERS = re.findall(r"^  (\w+)\)", (ROOT / "scripts" / "run-papers").read_text(), re.MULTILINE)


@pytest.mark.slow
@pytest.mark.parametrize("name", PAPERS)
def test_a_papers_run_starts_and_keeps_its_mass(tmp_path, name):
    """The script's natal is cut short, in the stirring too."""
    brief = tmp_path / "brief"
    brief.write_text(f'#!/bin/sh\nexec "{NATAL}" "$@" time.steps=2 --device {DEVICE}\n')
    brief.chmod(0o755)
    levels = int(name.startswith("disc"))  # or its images would be narrower than a cell
    command = [ROOT / "scripts" / "run-papers", brief, name, f"refine.levels={levels}"]
    if name.startswith("cloud"):  # so coarse a mesh has no Jeans length in the whole one, which would be sinks at once
        command.append("constants.cloud_mass=30*Msun")
    subprocess.run(command, cwd=tmp_path, env={**os.environ, "CELLS": "32"}, check=True)
    history = Run(tmp_path / "runs" / name).history
    assert history["step"][-1] == 2 and history["kinetic_energy"][-1] > 0
    mass = history["mass"] + (history["star_mass"] if "star_mass" in history.dtype.names else 0)
    gas_leaves = name.endswith("heated")
    assert mass[-1] == pytest.approx(mass[0], rel=1e-3 if gas_leaves else 1e-6)


def test_the_benchmarks_report_figures():
    names = ["gas", "mhd", "gas-adaptive", "mhd-adaptive", "sizes", "turbulence", "cpu", "messages", "regrid"]
    names += ["chemistry", "rays", "stromgren", "radiation", "stars"]
    names += ["multigrid", "gravity", "particles", "blocks", "high-order", "waves", "diffusion"]
    names += ["workloads", "answers", "collapse", "cluster", "latency"]
    report = json.loads(natal("bench", *names, "--quick", "--json", "--device", DEVICE).stdout)
    figures, kernels = report["figures"], report["kernels"]
    assert {figure["benchmark"] for figure in figures} == set(names)
    assert all(figure["value"] > 0 for figure in figures if figure["unit"] != "% more")
    named = {kernel["name"].split(":")[0] for kernel in kernels}
    assert named >= {"gas stage", "MHD stage", "history's sums", "halos", "multigrid", "particles", "rays", "chemistry"}
    for kernel in kernels:
        assert kernel["seconds"] > 0 and ("share_of_bandwidth" in kernel) == (ON_GPU and kernel["bytes"] > 0), kernel
    # Four steps of 16^3 cells each read five variables three times, and write them twice.
    stage = next(k for k in kernels if (k["benchmark"], k["name"]) == ("gas", "gas stage"))
    assert (stage["calls"], stage["bytes"]) == (8, 4 * 16**3 * 5 * 5 * 8)


def test_a_comparison_flags_the_figures_that_have_lost(tmp_path):
    """The earlier figures are set far from any real ones, so the machine's speed does not matter."""
    command = "bench", "multigrid", "gas", "--quick", "--device", DEVICE
    report, earlier = json.loads(natal(*command, "--json").stdout), tmp_path / "earlier.json"
    for value, status in ((1e-9, 1), (1e30, 1), (None, 0)):
        for figure in report["figures"]:
            figure["value"] = value or (1e30 if figure["unit"] == "ms" else 1e-9)
        earlier.write_text(json.dumps(report))
        lines = natal(*command, "--compare", earlier, status=status).stderr.splitlines()
        slower = {line.split()[2] for line in lines if line.startswith("SLOWER")}
        assert slower == {1e-9: {"multigrid:"}, 1e30: {"gas:"}, None: set()}[value]
    earlier.write_text("{}")
    assert "is not the output of natal bench" in natal(*command, "--compare", earlier, status=2).stderr


def test_a_run_ends_with_where_its_time_went(tmp_path):
    text = natal("run", ROOT / "examples" / "jeans.toml", "time.steps=2", "--out", tmp_path).stderr
    shares = {line.split()[0]: float(line.split()[-1][:-1]) for line in text.splitlines() if line.endswith("%")}
    assert set(shares) == {"gas", "gravity", "output", "safety"}
    assert sum(shares.values()) == pytest.approx(100, abs=0.2)
