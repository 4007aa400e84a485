"""The same bits after a restart and on any number of ranks; the same answer on either device."""

import shutil
import signal
import subprocess
import time

import pytest

from harness import DEVICE, NATAL, natal, needs_gpu
from runs import Run, example, run, write_problem

GAS = {
    "mesh": {"cells": [24, 16, 16], "block": [4, 4, 4], "boundary": ["periodic", "reflecting", ["inflow", "outflow"]]},
    "refine": {"levels": 2, "when": "hypot(hypot(x - 0.3 - 4 * t, y - 0.1), z - 0.5) < dx"},
    "fluid": {"scalars": ["dye"]},
    "initial": {"density": "1 + x * y", "pressure": "r < 0.6 ? 5 : 0.1", "velocity": [1, 0, 0.5], "dye": "z"},
    "gravity": {"acceleration": [0, -1, 0]},
    "time": {"steps": 14},
    "output": {"checkpoint_steps": 5},
}
# Cold enough to need first-order fluxes and floors.
MHD = GAS | {
    "refine": {"levels": 2, "when": GAS["refine"]["when"].replace("4 * t", "20 * t")},
    "initial": GAS["initial"]
    | {
        "pressure": "r < 0.6 ? 20 : 0.002",
        "magnetic_field": [2, 0, 1],
        "vector_potential": [0, 0, "sin(2*pi*x) * sin(pi*y) / 4"],
    },
}
DRIVEN = {
    "gravity": {"G": 1, "tolerance": 1e-12},
    "mesh": {"cells": [32, 32], "block": [8, 8]},
    "refine": {"levels": 2, "when": "gradient(density) > 0.15"},
    "fluid": {"sound_speed": 1, "alfven_limit": 4},
    "initial": {"density": 1, "magnetic_field": [3, 0, 0]},
    "driving": {"mach": 8},
    "time": {"steps": 60},
    "output": {"checkpoint_steps": 25},
}
# Blocks of 16^3 have a kernel of their own on the GPU.
CUBES = {
    "mesh": {"cells": [48, 32, 32]},
    "refine": {"levels": 1, "when": "hypot(hypot(x - 0.26 - 5 * t, y - 0.2), z - 0.2) < 0.03"},
    "initial": MHD["initial"] | {"dye": 1, "vector_potential": [0, 0, "sin(2*pi*x) * sin(2*pi*y) / 4"]},
    "fluid": {"scalars": ["dye"]},
    "time": {"steps": 10},
    "output": {"checkpoint_steps": 4},
}
GAS_CUBES = CUBES | {"initial": GAS["initial"]}
GRAVITY = GAS | {
    "refine": MHD["refine"],
    "initial": GAS["initial"] | {"density": "0.1 + 30 * exp(-40 * ((x - 0.5)^2 + (y - 0.45)^2 + (z - 0.5)^2))"},
    "gravity": {"G": 2, "tolerance": 1e-12},
    "time": {"steps": 11},
}
PROBLEMS = {"gas": GAS, "mhd": MHD, "driven": DRIVEN, "cubes": CUBES, "gas cubes": GAS_CUBES, "gravity": GRAVITY}


@pytest.fixture(scope="module", params=PROBLEMS)
def alone(request, tmp_path_factory):
    result = run(tmp_path_factory.mktemp("alone"), **PROBLEMS[request.param])
    assert len(set(result.history["cells"])) > 1, "the mesh should change"
    assert request.param not in ("mhd", "driven") or result.history["floored_cells"].sum() > 0
    return result


@pytest.mark.slow
@pytest.mark.crowded
@pytest.mark.parametrize("ranks", [2, 3, 4])
def test_any_number_of_ranks_gives_the_same_bits(tmp_path, alone, ranks):
    shared = run(tmp_path, alone.folder / "problem.toml", ranks=ranks)
    shared.assert_identical(alone)
    if ranks == 3:
        run(tmp_path, shared.checkpoints[0], ranks=2).assert_identical(alone)


@pytest.mark.slow
def test_a_restart_continues_bit_for_bit(tmp_path, alone):
    folder = shutil.copytree(alone.folder, tmp_path / "run")
    Run(folder).checkpoints[-1].unlink()
    Run(folder).checkpoints[-1].write_bytes(b"\x89HDF cut short")
    message = natal("run", folder, "--device", DEVICE).stderr
    assert "trying the checkpoint before it" in message
    Run(folder).assert_identical(alone)


@pytest.mark.slow
@needs_gpu
def test_gpu_and_cpu_agree_and_continue_each_others_checkpoints(tmp_path, alone):
    cpu = run(tmp_path, alone.folder / "problem.toml", device="cpu")
    for gpu in (run(tmp_path, source, device="gpu") for source in (alone.folder / "problem.toml", cpu.checkpoints[0])):
        a, b = cpu.last(), gpu.last()
        assert all(abs(a[name] - b[name]).max() <= 1e-10 * max(abs(a[name]).max(), 1) for name in a.fields)


@pytest.mark.slow
@needs_gpu
def test_a_march_through_stacks_of_cubes_gives_the_cpus_answer_and_the_same_bits_however_they_are_cut(tmp_path):
    """With more tiles than multiprocessors, the GPU marches from one block into the next."""
    problem = CUBES | {
        "mesh": {"cells": [80, 64, 112], "boundary": ["periodic", "periodic", "reflecting"]},
        "refine": {"levels": 1, "when": "hypot(hypot(x - 0.3 - 20 * t, y - 0.4), z - 0.3) < 0.15"},
        "initial": CUBES["initial"] | {"dye": "z"},
    }
    gpu = run(tmp_path, device="gpu", **problem)
    assert gpu.history["repaired_cells"].sum() > 0
    run(tmp_path, device="gpu", ranks=3, **problem).assert_identical(gpu)
    a, b = run(tmp_path, device="cpu", **problem).last(), gpu.last()
    assert all(abs(a[name] - b[name]).max() <= 1e-10 * max(abs(a[name]).max(), 1) for name in a.fields)


@pytest.mark.slow
def test_the_number_of_threads_changes_no_bit(tmp_path, alone):
    natal("run", alone.folder / "problem.toml", "--out", tmp_path, "--device", DEVICE, env={"OMP_NUM_THREADS": "3"})
    Run(tmp_path).assert_identical(alone)


def test_a_restart_may_raise_the_levels(tmp_path):
    first = run(tmp_path, example("sod"), "time.end=0.1", "mesh.boundary=reflecting")
    natal("run", first.folder, "time.end=0.2", "refine.levels=2", "refine.when=gradient(density) > 0.02")
    both = Run(first.folder)
    assert both.last().level.max() == 2 and both.last().time == 0.2
    assert list(both.history["step"]) == list(range(len(both.history)))
    assert both.drift("mass") < 1e-13


def test_more_ranks_than_blocks_works(tmp_path):
    small = example("brio_wu"), "mesh.cells=[16]", "refine.levels=1", "refine.when=t > 0.02"
    run(tmp_path, *small, ranks=4).assert_identical(run(tmp_path, *small))


@pytest.mark.parametrize(
    ("override", "status", "text"),
    [
        ("fluid.gama=2", 2, 'did you mean "gamma"'),
        ("initial.density=x > 0.9 ? -1 : 1", 2, "initial.density must be positive"),
        ("initial.velocity=[x > 1 && t > 0.01 ? log(-1) : 0, 0, 0]", 1, "beyond repair at (0.99"),
    ],
)
def test_an_error_on_one_rank_ends_all_with_one_message(tmp_path, override, status, text):
    arguments = example("sod"), "mesh.boundary=inflow", override, "--out", tmp_path / "run", "--device", DEVICE
    assert natal("run", *arguments, status=status, ranks=3, timeout=60).stderr.count(text) == 1


def test_a_failure_that_only_one_rank_sees_ends_all(tmp_path):
    """The last rank cannot write its slices, because the launcher gives it a limit on the size of files."""
    wrapper = 'if [ "$OMPI_COMM_WORLD_RANK" = 2 ]; then trap "" XFSZ; ulimit -f 8192; fi; exec "$@"'
    command = [
        NATAL,
        "run",
        example("blast"),
        "mesh.cells=[64,64,64]",
        "refine.levels=0",
        "--out",
        tmp_path,
        "--device",
        DEVICE,
    ]
    launch = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "3", "bash", "-c", wrapper, "-"]
    done = subprocess.run([*launch, *command], capture_output=True, text=True, timeout=120)
    assert done.returncode == 1
    assert done.stderr.count("cannot write: File too large (on rank 2)") == 1
    assert not list(tmp_path.glob("*.h5"))


def test_a_signal_leaves_a_checkpoint_that_continues_to_the_same_bits(tmp_path):
    problem = write_problem(tmp_path / "p.toml", **DRIVEN | {"time": {"end": 1e3}, "output": {}})
    folder = tmp_path / "run"
    with subprocess.Popen(
        [NATAL, "run", problem, "--out", folder, "--device", DEVICE], stderr=subprocess.PIPE, text=True
    ) as process:
        while process.poll() is None and not list(folder.glob("*.h5")):
            time.sleep(0.01)
        busy = natal("run", problem, "--out", folder, "--overwrite", status=2).stderr
        process.send_signal(signal.SIGTERM)
        assert "stopped" in process.communicate(timeout=60)[1] and process.returncode == 0
    assert "another run" in busy
    steps = f"time.steps={len(Run(folder).history) + 5}"
    natal("run", folder, steps, "--device", DEVICE)
    Run(folder).assert_identical(run(tmp_path, problem, steps))
