"""Ranks share the work by its cost, and give the same bits on several hosts."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from harness import DEVICE, NATAL, ROOT, TIMEOUT, launcher, natal, needs_gpu
from runs import Run, run

EVERYTHING = ROOT / "tests" / "simulation" / "format_1" / "problem.toml"
MORE_PHYSICS = ["radiation.substeps=2", "diffusion.viscosity=1e20", "history.nearest=min(star_distance)"]


@pytest.mark.slow
@pytest.mark.parametrize("more", [[], MORE_PHYSICS], ids=["most physics", "radiation and diffusion"])
def test_moving_blocks_between_ranks_changes_no_bit(tmp_path, more):
    """No two ranks take just the same time, so blocks move if any gain will do."""
    changes = ["mesh.cells=[32,8,8]", "mesh.block=[4,4,4]", "mesh.upper=[1.24e19,3.1e18,3.1e18]", "time.steps=6", *more]
    arguments = ["run", EVERYTHING, *changes, "--device", DEVICE, "--out", tmp_path / "shared"]
    said = natal(*arguments, ranks=3, env={"NATAL_BALANCE_SECONDS": "0"}).stderr
    assert re.search(r"moving blocks between ranks after step \d", said)
    Run(tmp_path / "shared").assert_identical(run(tmp_path, EVERYTHING, *changes))


# NCCL takes ranks that share a card if each seems to have a host of its own.
AS_IF_APART = "NATAL_CUDA_IPC=0 NATAL_NCCL=1 NCCL_HOSTID=rank$OMPI_COMM_WORLD_RANK NCCL_SOCKET_IFNAME=lo"


@needs_gpu
@pytest.mark.parametrize(
    ("settings", "way"),
    [("", "by CUDA IPC"), ("NATAL_CUDA_IPC=0 NATAL_NCCL=0", "through the host"), (AS_IF_APART, "by NCCL")],
    ids=["ipc", "host", "nccl"],
)
def test_each_way_between_gpus_gives_the_bits_of_one_rank(tmp_path, settings, way):
    arguments = [EVERYTHING, "time.steps=3", "--device", "gpu", "--out", tmp_path / "ranks"]
    command = [*launcher(3), "sh", "-c", f'{settings} exec "$@"', "sh", NATAL, "run", *arguments]
    environment = {**os.environ, "NATAL_CUDA_AWARE_MPI": "0"}
    done = subprocess.run(command, capture_output=True, text=True, env=environment, timeout=TIMEOUT)
    assert done.returncode == 0, done.stderr
    if "NCCL is missing" in done.stderr:
        pytest.skip("no NCCL")
    assert re.search(f"messages go .*{way}", done.stderr)
    natal("run", *arguments[:-1], tmp_path / "one")
    Run(tmp_path / "ranks").assert_identical(Run(tmp_path / "one"))


def test_a_bad_interval_is_refused(tmp_path):
    done = natal("run", EVERYTHING, "--out", tmp_path, env={"NATAL_BALANCE_SECONDS": "soon"}, status=2)
    assert "NATAL_BALANCE_SECONDS must be a number" in done.stderr


@pytest.mark.slow
def test_the_scaling_script_finds_the_same_bits_on_two_hosts(tmp_path):
    script = Path(__file__).with_name("two_hosts.sh")
    if subprocess.run([script, "1", "true"], capture_output=True, timeout=TIMEOUT).returncode != 0:
        pytest.skip("cannot make network namespaces")
    hosts = subprocess.run([script, "2", "hostname"], capture_output=True, text=True, timeout=TIMEOUT).stdout
    assert sorted(hosts.split()) == ["first", "second"]
    command = [sys.executable, ROOT / "scripts" / "scaling.py", NATAL, "--launcher", f"{script} {{ranks}}"]
    command += ["--ranks", "3", "--cells", "16", "--steps", "2", "--device", DEVICE]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, timeout=TIMEOUT)
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.search(r"3 +same bits +\d+% +\d+%", done.stdout)
