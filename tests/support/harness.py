"""Runs the natal command as a user would. NATAL names the program, and NATAL_DEVICE the device to test."""

import contextlib
import functools
import os
import signal
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
NATAL = str(Path(os.environ.get("NATAL", ROOT / "build" / "natal")).resolve())
DEVICE = os.environ.get("NATAL_DEVICE", "auto")
TIMEOUT = float(os.environ.get("NATAL_TIMEOUT", 600))


def launcher(ranks):
    return ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", str(ranks)] if ranks > 1 else []


def natal(*arguments, status=0, ranks=1, cwd=None, env=None, timeout=TIMEOUT):
    """Runs natal, checks its exit status, and returns the finished process."""
    command = [*launcher(ranks), NATAL, *map(str, arguments)]
    done = subprocess.run(
        command, capture_output=True, text=True, cwd=cwd, env={**os.environ, **(env or {})}, timeout=timeout
    )
    assert done.returncode == status, done.stderr
    return done


@contextlib.contextmanager
def running(command, **options):
    """A process whose errors can be read. If the test fails or runs out of time, it is ended and not waited for."""
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options) as process:
        try:
            yield process
        except BaseException:
            process.terminate()
            raise


def ask_to_stop(process, ranks):
    """Several ranks get SIGUSR1 directly, as from a batch system, since not every mpirun passes it on."""
    if ranks == 1:
        process.send_signal(signal.SIGUSR1)
    else:
        subprocess.run(["pkill", "-USR1", "--parent", str(process.pid)], check=True)


def reference(name):
    """A file of outside reference data, which is kept beside the repository; skips the test if it is absent."""
    path = ROOT.parent / "shared" / "reference" / name
    if not path.exists():
        pytest.skip(f"no reference data: {name}")
    return path


@functools.cache
def has_gpu():
    """Whether natal would use one. A card is of no use to a build without CUDA."""
    probe = [NATAL, "nbody", "--random", "2", "--end", "0", "--device", "gpu"]
    return os.path.exists(NATAL) and subprocess.run(probe, capture_output=True, timeout=TIMEOUT).returncode != 2


ON_GPU = DEVICE != "cpu" and has_gpu()
needs_gpu = pytest.mark.skipif(not has_gpu(), reason="no GPU")
