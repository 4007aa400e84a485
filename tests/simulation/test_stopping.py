"""A run shows progress, names its files and stops when asked, even within a root step that would take days."""

import re
import time

import numpy as np
import pytest

from harness import DEVICE, NATAL, ON_GPU, TIMEOUT, ask_to_stop, launcher, natal, running
from runs import Run, run, write_problem

# Levels are added ever faster, so a few short root steps are followed by one of 1e8 substeps.
DEEPENING = {
    "mesh": {"cells": [16], "block": [8]},
    "refine": {"levels": 26, "when": "t > 0 && abs(x - 0.5) < dx"},
    "initial": {"density": 1, "pressure": "1 + sin(2 * pi * x) / 2"},
    "time": {"end": 10},
}


def assert_stopped_at_a_whole_step(tmp_path, said):
    stopped = Run(tmp_path / "run")
    step = int(stopped.history["step"][-1])
    assert step > 0 and f"abandoning step {step + 1}," in said and f"stopped at step {step}," in said
    saved, expected = stopped.state(), run(tmp_path, tmp_path / "p.toml", f"time.steps={step}").state()
    assert saved.keys() == expected.keys()
    assert all(np.array_equal(values, expected[level]) for level, values in saved.items())
    return step


@pytest.mark.slow
@pytest.mark.parametrize("ranks", [1, 2])
def test_a_step_that_cannot_fit_into_the_wall_time_is_abandoned(tmp_path, ranks):
    problem = write_problem(tmp_path / "p.toml", **DEEPENING)
    minutes = (
        0.25 if ON_GPU else 0.05
    )  # a busy GPU takes seconds over the short steps, and would not start the long one
    arguments = problem, "--wall-time", minutes, "--out", tmp_path / "run", "--device", DEVICE
    assert_stopped_at_a_whole_step(tmp_path, natal("run", *arguments, ranks=ranks).stderr)


def test_a_wall_time_that_is_already_over_starts_no_step(tmp_path):
    problem, folder = write_problem(tmp_path / "p.toml", **DEEPENING), tmp_path / "run"
    said = natal("run", problem, "--wall-time", 1e-9, "--out", folder, "--device", DEVICE).stderr
    assert "not one root step fitted" in said and "abandoning" not in said and len(Run(folder).checkpoints) == 1
    natal("run", folder, "time.steps=3", "--device", DEVICE)
    Run(folder).assert_identical(run(tmp_path, problem, "time.steps=3"))


@pytest.mark.slow
@pytest.mark.parametrize("ranks", [1, 2])
def test_within_a_long_step_progress_shows_files_are_named_and_a_signal_is_obeyed(tmp_path, ranks):
    problem, folder = write_problem(tmp_path / "p.toml", **DEEPENING), tmp_path / "run"
    command = [*launcher(ranks), NATAL, "run", problem, "output.checkpoint_steps=1", "--out", folder]
    with running([*command, "--device", DEVICE]) as process:
        try:
            progress = next(filter(None, (re.search(r"step (\d+) \+ \d+%", line) for line in process.stderr)))
            newest, give_up = folder / f"natal_hdf5_chk_{int(progress[1]) - 1:04}.h5", time.monotonic() + TIMEOUT
            while not newest.exists() and time.monotonic() < give_up:
                time.sleep(0.01)
            assert newest.exists()
        finally:
            ask_to_stop(process, ranks)
        said = process.stderr.read()
    assert process.returncode == 0 and said.count("signal received: stopping with a checkpoint") == 1
    assert said.index("signal received") < said.index("abandoning")
    assert assert_stopped_at_a_whole_step(tmp_path, said) == int(progress[1])
