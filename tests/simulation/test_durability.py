"""Nothing is lost to a kill, a damaged file, a full disk or a newer version."""

import hashlib
import os
import random
import resource
import shutil
import signal
import subprocess
import time

import h5py
import numpy as np
import pytest

from bodies import Bodies
from harness import DEVICE, NATAL, ROOT, launcher, natal
from runs import Run, Snapshot, example, run, write_problem

FORMAT_1 = ROOT / "tests" / "simulation" / "format_1"
BUSY_WRITING = {
    "mesh": {"cells": [32, 32], "block": [8, 8]},
    "refine": {"levels": 1, "when": "gradient(density) > 0.1"},
    "fluid": {"sound_speed": 1},
    "initial": {"density": 1, "magnetic_field": [1, 0, 0]},
    "particles": {"tracers": 50},
    "driving": {"mach": 5},
    "time": {"steps": 400},
    "output": {"checkpoint_steps": 4, "every": 0.01},
}


def kill_session(process):
    """Open MPI gives each rank a process group of its own."""
    subprocess.run(["pkill", "-KILL", "--session", str(process.pid)])
    process.wait()
    while subprocess.run(["pgrep", "--session", str(process.pid), "--runstates", "R,S,D"], capture_output=True).stdout:
        time.sleep(0.005)


@pytest.mark.parametrize("ranks", [1, pytest.param(3, marks=pytest.mark.crowded)])
@pytest.mark.slow
def test_a_run_that_is_killed_fifty_times_ends_with_the_same_bits(tmp_path, ranks):
    problem, folder = write_problem(tmp_path / "p.toml", **BUSY_WRITING), tmp_path / "run"
    chance, in_mid_write = random.Random(ranks), 0
    for kill in range(50):
        start = [folder] if kill > 0 else [problem, "--out", folder]
        command = [*launcher(ranks), NATAL, "run", *start, "--device", DEVICE]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True) as process:
            assert "cells on" in process.stderr.readline()
            # The first kill comes before any checkpoint. Of the others, half wait for a file to be under way.
            while kill == 0 and not (folder / "problem.toml").exists():
                pass
            time.sleep(chance.uniform(0, 0.01) * (kill > 0))
            while kill % 2 and process.poll() is None and not list(folder.glob("*.h5.part")):
                pass
            os.kill(process.pid, signal.SIGKILL)
            kill_session(process)
        in_mid_write += bool(list(folder.glob("*.part")))
        for path in sorted(folder.glob("*.h5"), key=os.path.getmtime)[-2:]:
            assert Snapshot(path)["dens"].min() > 0
    assert in_mid_write >= 5
    natal("run", folder, "--device", DEVICE, ranks=ranks)
    killed, whole = Run(folder), run(tmp_path, problem)
    killed.assert_identical(whole)
    assert {path.name for path in folder.iterdir()} == {path.name for path in whole.folder.iterdir()}


@pytest.mark.parametrize(("place", "ranks"), [(0.001, 1), (0.5, 1), (0.999, 3)])
def test_a_checkpoint_with_one_wrong_bit_is_named_and_the_one_before_is_used(tmp_path, place, ranks):
    whole = run(tmp_path, ranks=ranks, **BUSY_WRITING | {"time": {"steps": 8}})
    folder = shutil.copytree(whole.folder, tmp_path / "run")
    last = Run(folder).checkpoints[-1]
    content = bytearray(last.read_bytes())
    content[int(place * len(content))] ^= 4
    last.write_bytes(content)
    assert "do not match its checksum" in natal("run", last, status=2).stderr
    assert f"{last}: is damaged" in natal("run", folder, "--device", DEVICE, ranks=ranks).stderr
    Run(folder).assert_identical(whole)


def test_a_branch_can_continue_from_its_own_folder_at_once(tmp_path):
    trunk = run(tmp_path, **BUSY_WRITING | {"time": {"steps": 4}})
    branch = run(tmp_path, trunk.checkpoints[0], "time.steps=6", "driving.mach=1")
    expected = (branch.folder / "history.csv").read_text()
    shutil.rmtree(trunk.folder)
    branch.checkpoints[-1].unlink()
    natal("run", branch.folder, "--device", DEVICE)
    assert (branch.folder / "history.csv").read_text() == expected


def test_a_branch_that_overwrites_a_run_leaves_none_of_its_files(tmp_path):
    trunk, other = (run(tmp_path, **BUSY_WRITING | {"time": {"steps": 8}}) for _ in range(2))
    natal("run", trunk.folder, "time.steps=9", "--out", other.folder, "--overwrite", "--device", DEVICE)
    branch = Run(other.folder)
    assert len(branch.snapshots) == 1 and branch.checkpoints[0].samefile(trunk.checkpoints[-1])


@pytest.mark.parametrize(
    ("limit", "size", "message"),
    [
        (resource.RLIMIT_FSIZE, 20e6, "File too large"),
        (resource.RLIMIT_DATA, 200e6, "out of host memory"),
    ],
    ids=["disk", "memory"],
)
def test_a_mesh_that_outgrows_the_machine_stops_with_its_last_checkpoint_whole(tmp_path, limit, size, message):
    growing = "mesh.cells=[32,32,32]", "refine.levels=2", "refine.when=t > 0", "output.checkpoint_steps=2", "time.end=1"
    done = subprocess.run(
        [NATAL, "run", example("blast"), *growing, "time.steps=10", "--out", tmp_path, "--device", "cpu"],
        preexec_fn=lambda: resource.setrlimit(limit, (int(size), int(size))),
        env={**os.environ, "OMP_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1 and message in done.stderr
    last = Run(tmp_path).checkpoints[-1]
    assert "# start" in natal("check", last).stdout and not list(tmp_path.glob("*.part"))


@pytest.mark.skipif(not os.environ.get("NATAL_FILL_GPU"), reason="takes all of a GPU's memory; set NATAL_FILL_GPU=1")
def test_a_mesh_that_outgrows_the_gpu_stops_with_its_last_checkpoint_whole(tmp_path):
    growing = "mesh.cells=[32,32,32]", "refine.levels=6", "refine.when=t > 0", "initial.magnetic_field=[1,0,0]"
    folder = run(tmp_path, example("blast"), *growing, "time.end=1", "time.steps=4", device="gpu").folder
    said = natal("run", folder, "time.steps=30", "--device", "gpu", status=1).stderr
    assert "out of GPU memory" in said and not list(folder.glob("*.part"))
    print(said)
    natal("run", folder, "time.steps=6", "refine.levels=1", "--device", "gpu")
    assert list(Run(folder).history["step"]) == list(range(7))


def test_only_the_newest_checkpoints_are_kept(tmp_path):
    result = run(tmp_path, None, "time.steps=20", "output.checkpoints_kept=2", ranks=2, **BUSY_WRITING)
    assert [path.name[-7:-3] for path in result.checkpoints] == ["0003", "0004"]
    run(tmp_path, result.checkpoints[0]).assert_identical(result)
    natal("run", result.folder, "time.steps=22", "--device", DEVICE)
    assert [path.name[-7:-3] for path in Run(result.folder).checkpoints] == ["0004", "0005"]


@pytest.mark.parametrize("minutes, count", [(1e-9, 3), (1e3, 1)])
def test_the_clock_asks_for_checkpoints_between_those_of_the_steps(tmp_path, minutes, count):
    result = run(tmp_path, None, "time.steps=3", f"output.checkpoint_minutes={minutes}", **BUSY_WRITING)
    assert len(result.checkpoints) == count


def test_files_of_format_version_1_open_whole(tmp_path):
    checkpoint, snapshot = FORMAT_1 / "natal_hdf5_chk_0000.h5", FORMAT_1 / "natal_hdf5_plt_cnt_0001.h5"
    stored = Snapshot(snapshot)
    cells = np.genfromtxt(natal("export", snapshot).stdout.splitlines(), delimiter=",", names=True)
    assert np.array_equal(cells["density"], stored["dens"]) and np.array_equal(cells["HeII"], stored["HeII"])
    assert len(Bodies(snapshot).id) == 13

    # A step of no length to speak of shows what was restored.
    later = run(tmp_path, checkpoint, "time.steps=7", f"time.end={stored.time * (1 + 1e-14)!r}")
    assert later.history["step"][-1] == 7
    for name, values in stored.fields.items():
        assert np.allclose(later.last()[name], values, rtol=0, atol=1e-10 * abs(values).max()), name
    now, then = Bodies(later.folder), Bodies(snapshot)
    assert np.allclose(now.rows[:, :5], then.rows[:, :5], rtol=1e-10, atol=0)
    assert np.allclose(now.velocity[then.mass > 0], then.velocity[then.mass > 0], rtol=1e-9, atol=0)
    with h5py.File(checkpoint) as old, h5py.File(later.checkpoints[-1]) as new:
        assert old["natal/format version"][0] == 1 and new["natal/format version"][0] == 2


def test_the_files_of_format_version_1_are_those_that_were_released():
    digests = [hashlib.sha256(path.read_bytes()).hexdigest()[:16] for path in sorted(FORMAT_1.glob("*.h5"))]
    assert digests == ["399be0a7b8d53e72", "cea2d33c18083b5d"]


def test_a_checkpoint_of_a_later_format_is_refused(tmp_path):
    later = shutil.copy(FORMAT_1 / "natal_hdf5_chk_0000.h5", tmp_path)
    with h5py.File(later, "r+") as file:
        file["natal/format version"][0] = 1000
    assert "needs a newer natal" in natal("run", later, status=2).stderr
